"""Whose turn it is in an `each` or a `choose`, for the gate and a run alike."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from bt_llm.language import trees
from bt_llm.language.conditions import (
    Binder,
    Condition,
    Member,
    Not,
    Quantified,
    Variable,
    substitute,
)
from bt_llm.language.names import format_name
from bt_llm.reasoning.expansion.expander import Expander
from bt_llm.reasoning.expansion.limits import Limits
from bt_llm.reasoning.state.belief import Belief
from bt_llm.reasoning.state.failures import Failure
from bt_llm.reasoning.state.formulas import Formula
from bt_llm.reasoning.state.scene import Scene


def next_thing(
    node: trees.Iteration,
    taken: frozenset[str],
    scene: Scene,
    value: Callable[[Formula], bool | None],
) -> tuple[str | None, str | None]:
    """Return (the next thing to pass the filter, None), or else (None, one that might pass)."""
    unsure = None
    for thing in scene.vocabulary.members[node.kind]:
        if thing not in taken:
            passes = value(scene.formula(substitute(node.filter, {node.variable: thing})))
            if passes:
                return thing, None
            unsure = thing if passes is None and unsure is None else unsure
    return None, unsure


def none_is_left(node: trees.Iteration, taken: frozenset[str]) -> Condition:
    """Return the condition that no thing but those taken passes the filter."""
    is_new = Not(Member(Variable(node.variable), tuple(sorted(taken))))
    binder = Binder(node.variable, node.kind, (is_new,) if taken else ())
    return Not(Quantified("any", node.filter, (binder,)))


def ending(node: trees.Iteration, unsure: str | None, last: Failure | None) -> Failure | None:
    """Return the node's result once no thing is left. It fails if an `unsure` one might pass."""
    if unsure is not None:
        test = substitute(node.filter, {node.variable: unsure})
        return Failure("unknown", f"the robot does not know whether {test}", unknown=True)
    if isinstance(node, trees.Choose):
        return last or Failure("no_way", f"there is no {format_name(node.kind)} to choose")
    return None


def with_earlier(failure: Failure, earlier: Failure | None) -> Failure:
    """Return the failure of a `choose` so far, marked unknown if that of any turn was."""
    return failure._replace(unknown=True) if earlier and earlier.unknown else failure


def forbidden_goal(
    child: trees.Node, scene: Scene, expander: Expander, belief: Belief
) -> Condition | None:
    """Return a goal of the child that only the task's rules put out of reach."""
    if rules := expander.limits.keep:
        free = Limits(skills=expander.limits.skills)
        bound, unbound = expander.within(replace(free, keep=rules)), expander.within(free)
        for goal in _goals(child):
            formula = scene.formula(goal)
            if not bound.may_reach(formula, belief) and unbound.may_reach(formula, belief):
                return goal
    return None


def _goals(node: trees.Node) -> Iterator[Condition]:
    """Yield the goals without which the node cannot succeed."""
    if isinstance(node, trees.Achieve):
        yield node.condition
    elif isinstance(node, trees.Interrupt | trees.Finally):
        yield from _goals(node.children[0])
    elif not isinstance(node, trees.Fallback | trees.Invert | trees.Branch):
        needs_all = not isinstance(node, trees.Parallel) or node.need == len(node.children)
        for child in node.children if needs_all else ():
            yield from _goals(child)
