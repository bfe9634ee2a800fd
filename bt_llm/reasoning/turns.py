"""Whose turn it is in an `each` or a `choose`, for the gate and a run alike."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from bt_llm.language import trees
from bt_llm.language.conditions import Condition, substitute
from bt_llm.language.names import written
from bt_llm.reasoning.belief import Belief
from bt_llm.reasoning.expansion import Expander
from bt_llm.reasoning.failures import Failure
from bt_llm.reasoning.formulas import Formula
from bt_llm.reasoning.scene import Scene


def next_thing(
    node: trees.Over, taken: frozenset[str], scene: Scene, value: Callable[[Formula], bool | None]
) -> tuple[str | None, str | None]:
    """The first thing that passes the filter. If there is none, one of which that is unknown."""
    unsure = None
    for thing in scene.vocabulary.members[node.kind]:
        if thing not in taken:
            passes = value(scene.formula(substitute(node.filter, {node.variable: thing})))
            if passes:
                return thing, None
            unsure = thing if passes is None and unsure is None else unsure
    return None, unsure


def ending(node: trees.Over, unsure: str | None, last: Failure | None) -> Failure | None:
    """Once no thing is left. A thing that may or may not pass the filter is not done."""
    if unsure is not None:
        test = substitute(node.filter, {node.variable: unsure})
        return Failure("unknown", f"the robot does not know whether {test}", unknown=True)
    if isinstance(node, trees.Choose):
        return last or Failure("no_way", f"there is no {written(node.kind)} to choose")
    return None


def left_undone(child: trees.Node, scene: Scene, expander: Expander, belief: Belief) -> str | None:
    """A goal of the child that would be within reach, but for the task's rules."""
    if rules := expander.limits.keep:
        free = expander.within(replace(expander.limits, keep=()))
        for goal in _goals(child):
            formula = scene.formula(goal)
            if not expander.may_reach(formula, belief) and free.may_reach(formula, belief):
                return f"{goal}, to keep {' and '.join(map(str, rules))}"
    return None


def _goals(node: trees.Node) -> Iterator[Condition]:
    if isinstance(node, trees.Achieve):
        yield node.condition
    elif isinstance(node, trees.Sequence | trees.Guard | trees.Timeout | trees.Loop):
        for child in node.children:
            yield from _goals(child)
