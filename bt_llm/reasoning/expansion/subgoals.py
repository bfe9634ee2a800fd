"""From a plan to a tree: each action under the subgoal that it serves.

The steps that lead up to an action go under its subgoal too. Work that goes on by itself gets a
`parallel` with the steps that need not wait for it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple

from bt_llm.language import trees
from bt_llm.language.conditions import Condition
from bt_llm.language.conditions.facts import Comparison, Fact, is_plain_fact, subjects_of
from bt_llm.language.trees import Node
from bt_llm.reasoning.checkpoints import checkpoint
from bt_llm.reasoning.search.achievers import Subgoal
from bt_llm.reasoning.state.actions import Action, Wait
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.concurrency import Concurrency
from bt_llm.reasoning.state.formulas import (
    AtLeast,
    Formula,
    IsKnown,
    Literal,
    Process,
    condition_of,
    knowing,
    literals,
)

_MAX_NESTING = 8  # subgoals within subgoals; any more are put side by side
_MAX_PARALLELS = 8  # within each other


class _Step(NamedTuple):
    action: Action
    goal: Subgoal | None
    serves: int | None  # the index of the first action that needs its goal; past the last, the goal
    start: Belief  # before it and all that is under it
    before: tuple["_Step", ...] = ()
    depth: int = 0


def as_tree(
    actions: Sequence[Action],
    belief: Belief,
    goal: Formula,
    concurrency: Concurrency,
    *,
    under: Condition | None = None,
) -> Node:
    """Return the tree for a plan. If it goes `under` an `achieve`, that goal is not repeated."""
    steps = _with_subgoals(actions, belief, goal)
    nodes = list(_nodes(steps, range(len(steps)), concurrency, _MAX_PARALLELS))
    if len(nodes) == 1 and isinstance(nodes[0], trees.Achieve) and nodes[0].condition == under:
        return replace(nodes[0].children[0], name=nodes[0].name)
    return _in_sequence(nodes)


def _with_subgoals(actions: Sequence[Action], belief: Belief, goal: Formula) -> list[_Step]:
    """Give each action the subgoal that it makes true for a later action, or for the goal."""
    beliefs = list(accumulate(actions, lambda now, x: x.after_success(now), initial=belief))
    changes = [
        one.differences(other) | one.sensed ^ other.sensed for one, other in pairwise(beliefs)
    ]
    changing = frozenset[Fact]().union(*changes)
    needed = dict.fromkeys(_grounds(goal, beliefs[-1], changing), len(actions))
    steps, waits = [], dict[Process, int]()
    for index, action in reversed(list(enumerate(actions))):
        checkpoint()
        before, after = beliefs[index : index + 2]
        made = {x: needed.pop(x) for x in list(needed) if not before.holds(x)}
        own = [x for x in action.outcomes if is_plain_fact(x.fact) and not before.holds(x)]
        ranked = sorted(made, key=lambda x: (made[x] < len(actions), not x.value, x not in own))
        subgoal = next(filter(after.holds, [*ranked, *own]), None)
        serves = made.get(subgoal) if subgoal else None
        if isinstance(action, Wait):
            waits[action.process] = index
        elif action.processes and serves is None:
            serves = min(waits.get(each, len(actions)) for each in action.processes)
        steps.append(_Step(action, subgoal, serves, before))
        for formula in (action.needs, *(case.when for case in (*action.effects, *action.senses))):
            needed |= dict.fromkeys(_grounds(formula, before, changing), index)
    return steps[::-1]


def _grounds(formula: Formula, belief: Belief, changing: frozenset[Fact]) -> Iterator[Subgoal]:
    """Yield the subgoals that make a formula hold, of those that change and a tree can state."""
    if not belief.holds(formula):
        return
    if isinstance(formula, AtLeast):
        wanted, unwanted, others = formula.split
        yield from (Literal(fact, True) for fact in sorted(wanted & changing & belief.true))
        false = (unwanted & changing) - belief.true - belief.unknown
        yield from (Literal(fact, False) for fact in sorted(false))
        for part in others:
            yield from _grounds(part, belief, changing)
    elif isinstance(formula, IsKnown):
        facts = (key for fact, _ in literals(formula) for key in subjects_of(fact))
        yield from filter(belief.holds, map(knowing, facts) if formula.value else ())
    elif is_plain_fact(fact := formula.fact) or (isinstance(fact, Comparison) and fact.is_simple):
        yield formula


def _nodes(
    steps: Sequence[_Step], span: range, concurrency: Concurrency, parallels: int
) -> Iterator[Node]:
    """Yield the nodes for a span of the steps."""
    nested: list[_Step] = []
    index = span.start
    while index < span.stop:
        step, end = steps[index], index + 1
        if parallels and concurrency.goes_on_by_itself(step.action):
            while end < span.stop and not concurrency.clash(step.action, steps[end].action):
                end += 1
        if end == index + 1:
            nested.append(_with_preceding(step, index, nested))
        else:
            yield from map(_node, nested)
            nested = []
            meanwhile = _nodes(steps, range(index + 1, end), concurrency, parallels - 1)
            children = _node(step), _in_sequence(list(meanwhile))
            yield trees.Parallel(children=children, need=2, by="engine")
        index = end
    yield from map(_node, nested)


def _with_preceding(step: _Step, index: int, preceding: list[_Step]) -> _Step:
    """Move under a step the last of the preceding ones, as far as they serve it or nothing."""
    while step.goal and preceding and preceding[-1].serves in (index, None):
        if preceding[-1].start.holds(step.goal):  # they would be skipped
            break
        inner = preceding.pop()
        goes_on = inner.action.skill is step.action.skill or (
            inner.action.destination and step.action.destination
        )
        taken: tuple[_Step, ...] = (inner,)
        if goes_on or inner.depth >= _MAX_NESTING:
            taken = *inner.before, inner._replace(before=(), depth=0)
        depth = max(step.depth, *(1 + each.depth for each in taken))
        step = step._replace(start=inner.start, before=taken + step.before, depth=depth)
    return step


def _node(step: _Step) -> Node:
    action = step.action
    leaf: Node = trees.Do(skill=action.skill.name, args=action.args, by="engine")
    if isinstance(action, Wait):
        leaf = trees.Wait(condition=condition_of(step.goal or _sign_of(action)), by="engine")
    how = _in_sequence([*map(_node, step.before), leaf])
    if step.goal is None:
        return how
    condition = condition_of(step.goal)
    return trees.Achieve(condition=condition, children=(how,), name=action.description, by="engine")


def _sign_of(wait: Wait) -> Formula:
    """Return what shows that a process is over, where it only sets readings."""
    fact, value = wait.process.effects[0]
    return knowing(fact.left) if isinstance(fact, Comparison) else Literal(fact, value)


def _in_sequence(nodes: Sequence[Node]) -> Node:
    return nodes[0] if len(nodes) == 1 else trees.Sequence(children=tuple(nodes), by="engine")
