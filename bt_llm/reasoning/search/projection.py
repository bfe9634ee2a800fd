"""A proof that a task has no plan, from a few of its facts alone.

One gripper cannot hold two things, wherever the other things are. So pretend that every other
condition is met, and try all the states that are left. If none is a goal, no real state is.
"""

from collections.abc import Collection, Iterator

from bt_llm.language.conditions.facts import POSITION, Comparison
from bt_llm.reasoning.search.effort import Effort
from bt_llm.reasoning.search.operators import Operator
from bt_llm.reasoning.search.states import (
    ALWAYS,
    UNLIMITED,
    Function,
    State,
    Test,
    mentioned_bits,
    mentioned_slots,
    whole_facts,
)
from bt_llm.reasoning.search.task import Task
from bt_llm.reasoning.state.formulas import IsKnown, Literal, conjuncts, literals

NO_ORDER = "no order of steps makes all of it true at once"
_MAX_TRIES = 50_000  # of an operator in a state, for one set of facts


def obstacle(task: Task, fuels: Collection[int], effort: Effort) -> str | None:
    """Return why the task's operators cannot reach its goal, if a small set of facts shows it."""
    has_processes = any(each.processes for each in task.operators)
    if has_processes or any(isinstance(each, IsKnown) for each in task.relevance.wanted):
        return None
    proofs = (_dead_states(task, *pattern, effort) for pattern in _patterns(task, fuels))
    if not (states := next(filter(None, proofs), None)):
        return None
    for action in (operator.action for operator in task.operators):
        for need in conjuncts(action.precondition):
            is_a_number = isinstance(need, Literal) and isinstance(need.fact, Comparison)
            if is_a_number and not any(task.code.test(need).holds(*each) for each in states):
                return f"{action} needs {need}, which nothing can bring about"
    return NO_ORDER


def _patterns(task: Task, fuels: Collection[int]) -> Iterator[tuple[int, set[int]]]:
    """Yield the bits and the slots to keep: the goal's, its things', and those like them."""
    code = task.code
    named = {fact for part in task.parts.values() for fact, _ in literals(part)}
    things = {thing for fact in named for thing in fact.args}
    predicates = {fact.predicate for fact in named}
    of_the_things = {fact for fact in code.facts if things.issuperset(fact.args)}
    slots = set(code.slots.values()) - {*fuels, code.slots.get(POSITION, -1)}
    for facts, kept in (
        (named, set()),
        (of_the_things, set()),
        (of_the_things, slots),
        ({fact for fact in code.facts if fact.predicate in predicates}, slots),
    ):
        yield whole_facts(sum(code.bit(Literal(fact, True)) for fact in facts)), kept


def _dead_states(task: Task, bits: int, slots: set[int], effort: Effort) -> list[State] | None:
    """Return all the states of these bits and slots, if there are few and none is a goal."""
    # A condition that decides what an action does may be better false, so it cannot be granted.
    while True:
        operators = [each for each in task.operators if _changes(each, bits, slots)]
        tests = [test for each in operators for test in _deciding_tests(each, task, bits, slots)]
        more = bits
        for test in tests:
            read = mentioned_bits(test)
            more |= whole_facts((read | read >> 1) & task.code.positive)
        if more == bits:
            break
        bits = more
    if not all(mentioned_slots(test) <= slots for test in tests):
        return None
    granted = whole_facts(task.code.positive) & ~bits
    numbers = tuple(x if slot in slots else UNLIMITED for slot, x in enumerate(task.start[1]))
    states = [(task.start[0] | granted, numbers)]
    seen = set(states)
    for count, state in enumerate(states):
        effort.check()
        if task.goal.holds(*state) or count * len(operators) > _MAX_TRIES:
            return None
        for after in filter(None, (operator.after(state) for operator in operators)):
            if (new := (after[0] | granted, after[1])) not in seen:
                seen.add(new)
                states.append(new)
    return states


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
