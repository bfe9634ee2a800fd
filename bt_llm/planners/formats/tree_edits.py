"""Single edits of a tree. The nodes that an edit does not touch keep their identity."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from bt_llm.language import trees
from bt_llm.language.conditions import Condition, Constant, conjunction, parts_of
from bt_llm.language.trees import Node
from bt_llm.reasoning.expansion.stored_steps import is_engine_written


class OutlineStep(NamedTuple):
    """One numbered line of a tree's outline: a node, or one part of a goal joined by `and`."""

    depth: int
    node: Node
    part: Condition | None = None

    @property
    def as_node(self) -> Node:
        """The step as a node of its own."""
        return trees.Achieve(condition=self.part) if self.part else self.node

    def successor(self, new: Node | None) -> Node | None:
        """Return what takes the node's place when this step is replaced or, with None, removed."""
        if not self.part:
            return new
        is_goal = isinstance(new, trees.Achieve) and not new.children
        swap = new.condition if new and is_goal else None
        parts = [swap if part is self.part else part for part in _parts(self.node)]
        goal = trees.Achieve(condition=conjunction(list(filter(None, parts))), by=self.node.by)
        return goal if is_goal or not new else _sequence(goal, new)


def outline(node: Node, depth: int = 0) -> Iterator[OutlineStep]:
    """Yield a tree's steps in order, down to its goals and without their expansions."""
    yield from [OutlineStep(depth, node, part) for part in _parts(node)] or [
        OutlineStep(depth, node)
    ]
    for child in () if isinstance(node, trees.Achieve) else node.children:
        yield from outline(child, depth + 1)


def appended(root: Node, new: Node) -> Node:
    """Return the tree with `new` run at its end."""
    is_open = _is_plain_sequence(root) and root.name is None
    return replace(root, children=(*root.children, new)) if is_open else _sequence(root, new)


def inserted(root: Node, new: Node, before: Node) -> Node:
    """Return the tree with `new` run just before the node `before`."""
    if root is before:
        return _sequence(new, root)
    if _is_plain_sequence(root) and before in root.children:
        index = root.children.index(before)
        return replace(root, children=(*root.children[:index], new, *root.children[index:]))
    return replace(root, children=tuple(inserted(child, new, before) for child in root.children))


def removed(root: Node, old: Node) -> Node | None:
    """Return the tree without `old`, and without any node that is left with nothing to run."""
    if root is old:
        return None
    if old not in root.walk():
        return root
    children = [removed(child, old) for child in root.children]
    if isinstance(root, trees.Interrupt | trees.Finally) and None in children:
        return children[0]
    if isinstance(root, trees.Branch):
        test, *ways = children
        nothing = (way or trees.Check(condition=Constant(True)) for way in ways)
        return replace(root, children=(test, *nothing)) if test else ways[0]
    if not (left := tuple(filter(None, children))):
        return None
    if isinstance(root, trees.Parallel):
        return replace(root, children=left, need=min(root.need, len(left)))
    return replace(root, children=left)


def _parts(node: Node) -> list[Condition]:
    """Return the parts of a goal joined by `and`, unless someone wrote its steps."""
    is_open = isinstance(node, trees.Achieve) and is_engine_written(node.how)
    return parts if is_open and len(parts := parts_of(node.condition)) > 1 else []


def _is_plain_sequence(node: Node) -> bool:
    return isinstance(node, trees.Sequence) and not node.reactive


def _sequence(*nodes: Node) -> Node:
    return trees.Sequence(children=nodes)
