"""A proof that a task has no plan, from a few of its facts alone.

One gripper cannot hold two things, wherever the other things are. So pretend that every other
condition is met, and try all the states that are left. If none is a goal, no real state is.
"""

from collections.abc import Collection, Iterator

from bt_llm.language.conditions.facts import POSITION
from bt_llm.reasoning.search.effort import Effort
from bt_llm.reasoning.search.operators import Operator
from bt_llm.reasoning.search.states import (
    ALWAYS,
    UNLIMITED,
    Function,
    Test,
    mentioned_bits,
    mentioned_slots,
)
from bt_llm.reasoning.search.task import Task
from bt_llm.reasoning.state.formulas import IsKnown, Literal, literals

_MAX_TRIES = 50_000  # of an operator in a state, for one set of facts


def is_impossible(task: Task, fuels: Collection[int], effort: Effort) -> bool:
    """Return whether a small set of facts shows that the task's operators cannot reach its goal."""
    if any(each.processes for each in task.operators) or any(
        isinstance(each, IsKnown) for each in task.relevance.wanted
    ):
        return False
    return any(_has_no_plan(task, *pattern, effort) for pattern in _patterns(task, fuels))


def _patterns(task: Task, fuels: Collection[int]) -> Iterator[tuple[int, set[int]]]:
    """Yield the bits and the slots to keep: the goal's, its things', and those like them."""
    code = task.code
    named = {fact for part in task.parts.values() for fact, _ in literals(part)}
    things = {thing for fact in named for thing in fact.args}
    predicates = {fact.predicate for fact in named}
    slots = set(code.slots.values()) - {*fuels, code.slots.get(POSITION, -1)}
    for facts, kept in (
        (named, set()),
        ({fact for fact in code.facts if things.issuperset(fact.args)}, set()),
        ({fact for fact in code.facts if fact.predicate in predicates}, slots),
    ):
        yield 7 * sum(code.bit(Literal(fact, True)) for fact in facts), kept


def _has_no_plan(task: Task, bits: int, slots: set[int], effort: Effort) -> bool:
    # A condition that decides what an action does may be better false, so it cannot be granted.
    while True:
        operators = [each for each in task.operators if _changes(each, bits, slots)]
        tests = [test for each in operators for test in _deciding_tests(each, task, bits, slots)]
        more = bits
        for test in tests:
            more |= _whole_facts(mentioned_bits(test), task)
        if more == bits:
            break
        bits = more
    if not all(mentioned_slots(test) <= slots for test in tests):
        return False
    granted = 7 * task.code.positive & ~bits
    numbers = tuple(x if slot in slots else UNLIMITED for slot, x in enumerate(task.start[1]))
    states = [(task.start[0] | granted, numbers)]
    seen = set(states)
    for count, state in enumerate(states):
        effort.check()
        if task.goal.holds(*state) or count * len(operators) > _MAX_TRIES:
            return False
        for after in filter(None, (operator.after(state) for operator in operators)):
            if (new := (after[0] | granted, after[1])) not in seen:
                seen.add(new)
                states.append(new)
    return True


def _changes(operator: Operator, bits: int, slots: set[int]) -> bool:
    effects = operator.effects
    return any((each.made | each.cleared) & bits for each in effects.changes) or any(
        each.slot in slots for each in effects.assignments
    )


def _deciding_tests(operator: Operator, task: Task, bits: int, slots: set[int]) -> Iterator[Test]:
    """Yield the conditions of its effects, and the rules that are free since they are broken."""
    effects = operator.effects
    yield from (
        x.when for x in effects.changes if (x.made | x.cleared) & bits and x.when is not ALWAYS
    )
    for each in (each for each in effects.assignments if each.slot in slots):
        yield from (each.when, each.value) if isinstance(each.value, Function) else (each.when,)
    yield from (holds for holds, _ in operator.rules if not holds.holds(*task.start))


def _whole_facts(bits: int, task: Task) -> int:
    return 7 * ((bits | bits >> 1 | bits >> 2) & task.code.positive)
