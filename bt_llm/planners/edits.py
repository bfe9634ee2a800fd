"""One change to a tree. Every other node stays the very one that it was."""

from collections.abc import Iterator
from dataclasses import replace

from bt_llm.language import trees
from bt_llm.language.trees import Node


def outline(node: Node, depth: int = 0) -> Iterator[tuple[int, Node]]:
    """The nodes down to the goals, each with its depth."""
    yield depth, node
    for child in () if isinstance(node, trees.Achieve) else node.children:
        yield from outline(child, depth + 1)


def appended(root: Node, new: Node) -> Node:
    is_open = _is_plain_sequence(root) and root.name is None
    return replace(root, children=(*root.children, new)) if is_open else _in_turn(root, new)


def inserted(root: Node, new: Node, before: Node) -> Node:
    if root is before:
        return _in_turn(new, root)
    if _is_plain_sequence(root) and before in root.children:
        index = root.children.index(before)
        return replace(root, children=(*root.children[:index], new, *root.children[index:]))
    return replace(root, children=tuple(inserted(child, new, before) for child in root.children))


def replaced(root: Node, old: Node, new: Node) -> Node:
    if root is old:
        return new
    return replace(root, children=tuple(replaced(child, old, new) for child in root.children))


def removed(root: Node, old: Node) -> Node | None:
    """A node that is left with nothing to run goes too."""
    if root is old:
        return None
    if old not in root.walk():
        return root
    children = [removed(child, old) for child in root.children]
    if isinstance(root, trees.Interrupt | trees.Finally) and None in children:
        return children[0]
    if not (left := tuple(filter(None, children))):
        return None
    if isinstance(root, trees.Parallel):
        return replace(root, children=left, need=min(root.need, len(left)))
    return replace(root, children=left)


def _is_plain_sequence(node: Node) -> bool:
    return isinstance(node, trees.Sequence) and not node.reactive


def _in_turn(*nodes: Node) -> Node:
    return trees.Sequence(children=nodes)
