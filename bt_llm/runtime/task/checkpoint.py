"""How far a task has got, in a form from which another run can go on."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from py_trees.common import Status

from bt_llm.language import trees
from bt_llm.language.conditions import (
    Condition,
    Constant,
    Member,
    Not,
    Variable,
    conjunction,
    parts_of,
)
from bt_llm.language.trees import Node, Tree
from bt_llm.reasoning.state.formulas import condition_of
from bt_llm.reasoning.state.scene import Scene
from bt_llm.runtime.execution.call import Call
from bt_llm.runtime.nodes.base import NodeBehaviour
from bt_llm.runtime.nodes.leaves import DoBehaviour
from bt_llm.runtime.recovery import progress


@dataclass(frozen=True)
class Checkpoint:
    """What is left of a task, and what its result must still take into account."""

    rest: Tree
    reached: tuple[tuple[Condition, bool], ...] = ()  # each goal, and whether it must last
    undone: tuple[Mapping[str, str], ...] = ()
    missed: tuple[str, ...] = ()  # goals that a model's replacement has not reached
    owed: tuple[Condition, ...] = ()  # and those that one may yet reach
    steps: Mapping[Call, Node] = field(default_factory=dict)  # the `do` of each call under way
    place: str | None = None  # where the task itself had sent the robot, and it then stood
    is_approved: bool = False  # for any skill

    def without_finished_steps(self) -> "Checkpoint":
        """Return it without the steps whose calls have succeeded since it was made."""
        root, steps = self.rest.root, dict(self.steps)
        for call in (call for call in self.steps if call.succeeded):
            root = _with_first_swapped(root, steps.pop(call), _done())
        return replace(self, rest=replace(self.rest, root=root), steps=steps)

    def from_its_place(self, scene: Scene) -> "Checkpoint":
        """Return it with the way back before its next step, as another task may have driven off.

        A goal or a trip finds its own way.
        """
        steps = (x for x in self.rest.root.walk() if isinstance(x, trees.Achieve) or not x.children)
        step = next((x for x in steps if x.condition != Constant(True)), None)
        is_a_trip = isinstance(step, trees.Do) and step.skill in scene.domain.destinations
        if not (self.place and step) or is_a_trip or isinstance(step, trees.Achieve):
            return self
        back = trees.Achieve(condition=condition_of(scene.at(self.place)), by="engine")
        both = trees.Sequence(children=(back, step), by="engine")
        root = _with_first_swapped(self.rest.root, step, both)
        return replace(self, rest=replace(self.rest, root=root))


def rest_of(root: NodeBehaviour[Any]) -> tuple[Node, dict[Call, Node]]:
    """Return what a running tree has left to do, and the `do` node in it of each of its calls."""
    rest = _with_turns_taken(progress.remaining(root, {}) or _done())
    leaves = (each for each in _running(root) if isinstance(each, DoBehaviour))
    return rest, {x.call: x.node for x in leaves if x.call and not x.call.outcome}


def _running(behaviour: NodeBehaviour[Any]) -> Iterator[NodeBehaviour[Any]]:
    """Yield the running nodes, but for the steps that the engine will write afresh."""
    if behaviour.status == Status.RUNNING and not behaviour.is_engine_written:
        yield behaviour
        for child in behaviour.children:
            yield from _running(child)


def _with_turns_taken(node: Node) -> Node:
    """Have each filter leave out the things that have had their turn, as a file can say that."""
    if isinstance(node, trees.Iteration) and node.taken:
        is_new = Not(Member(Variable(node.variable), tuple(sorted(node.taken))))
        tests = [x for x in (*parts_of(node.filter), is_new) if x != Constant(True)]
        return replace(node, filter=conjunction(tests), taken=frozenset())
    children = tuple(map(_with_turns_taken, node.children))
    return replace(node, children=children) if children else node


def _with_first_swapped(node: Node, step: Node, new: Node) -> Node:
    """Put a node where the step first stands. A loop's later laps have that step again."""
    if node is step:
        return new
    for index, child in enumerate(node.children):
        if step in child.walk():
            before, after = node.children[:index], node.children[index + 1 :]
            return replace(node, children=(*before, _with_first_swapped(child, step, new), *after))
    return node


def _done() -> Node:
    return trees.Check(condition=Constant(True), name="done already", by="engine")
