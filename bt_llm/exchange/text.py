"""Drawing trees and results as plain text, and the view of a node that all drawings share."""

import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import Any

from rich.cells import cell_len, chop_cells

from bt_llm.language.trees import Iteration, Node, Tree, XmlNode, keyword
from bt_llm.language.trees.labels import describe_node, roles

# The marks that override the direction of text, and two non-characters that XML refuses.
_UNSAFE = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\ufffe\uffff"


@dataclass
class NodeView:
    """A node as it is displayed. A live view updates its status and its reason for failing."""

    kind: str
    text: str
    children: list["NodeView"] = field(default_factory=list)
    status: str = "idle"
    reason: str | None = None


def view_of(node: Node, parent_author: str = "person") -> NodeView:
    """Return the view of a node and its descendants. An author is shown where it changes."""
    text = f"{node.name}: {describe_node(node)}" if node.name else describe_node(node)
    if node.by != parent_author:
        text += f"  (by {node.by})"
    children = [view_of(child, node.by) for child in node.children]
    if isinstance(node, Iteration):
        children = [view_of(node.template, node.by)]
    for child, role in zip(children[1:], roles(node).values(), strict=False):
        child.text = f"{role}: {child.text}"
    return NodeView(kind_of(node), printable(text), children)


def kind_of(node: Node) -> str:
    """Return the keyword whose shape and colour the node is drawn in."""
    if not isinstance(node, XmlNode):
        return keyword(node)
    kinds = {"Condition": "check", "SubTree": "subtree"}
    return kinds.get(node.category, "foreign" if node.children else "do")


def draw_tree(tree: Tree) -> str:
    """Return the tree as text, one node a line."""
    return "\n".join(stem + text for stem, text in _lines(tree))


def _lines(tree: Tree) -> list[tuple[str, str]]:
    """Return each line of a drawing as its branch characters and its text."""
    nodes = [(stem, node.text) for stem, node in rows(view_of(tree.root))]
    return [("", line) for line in heading(tree)] + nodes


def heading(tree: Tree) -> list[str]:
    """Return the lines above a drawing: the instruction, the parameters and the rules."""
    lines = [tree.instruction, tree.params and f"parameters: {', '.join(tree.params)}"]
    return [printable(str(line)) for line in [*lines, *(f"keep: {x}" for x in tree.keep)] if line]


def wrap(text: str, columns: int) -> list[str]:
    """Break text into lines of this width. A wide character, as in Chinese, takes two columns."""
    lines: list[str] = []
    for piece in (piece for word in text.split() for piece in chop_cells(word, columns)):
        fits = lines and cell_len(f"{lines[-1]} {piece}") <= columns
        lines.append(f"{lines.pop()} {piece}" if fits else piece)
    return lines


def draw_difference(old: Tree, new: Tree) -> str:
    """Draw both trees as one, with - and + in the margin. A change of depth gets no mark."""
    before, after = _lines(old), _lines(new)
    old_texts, new_texts = ([text for _, text in each] for each in (before, after))
    lines = []
    for kind, i, j, k, m in SequenceMatcher(None, old_texts, new_texts, False).get_opcodes():
        lines += [f"- {stem}{text}" for stem, text in before[i:j] if kind != "equal"]
        lines += [f"{' ' if kind == 'equal' else '+'} {stem}{text}" for stem, text in after[k:m]]
    return "\n".join(lines)


def rows(
    node: NodeView, *, folded: bool = False, branch: str = "", below: str = ""
) -> Iterator[tuple[str, NodeView]]:
    """Yield each node with its branch characters. `folded` hides the children of inactive nodes."""
    yield branch, node
    if folded and branch and node.status not in ("running", "recovering"):
        return
    for child in node.children:
        fork, stem = ("└─ ", "   ") if child is node.children[-1] else ("├─ ", "│  ")
        yield from rows(child, folded=folded, branch=below + fork, below=below + stem)


def printable(text: str) -> str:
    """Escape the characters with which a file or a model could control or reorder a terminal."""
    return "".join(ascii(c)[1:-1] if _is_control(c) else c for c in text)


def _is_control(character: str) -> bool:
    return character in _UNSAFE or unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp")


def result_notes(result: Mapping[str, Any]) -> list[str]:
    """Return a line for each thing that a run left undone, left changed or assumed."""
    left = result.get("left", ())
    return [
        *(f"left undone: {each['what']} ({each['reason']})" for each in result.get("undone", ())),
        *(f"{'left' if each['certain'] else 'may have left'}: {each['what']}" for each in left),
        *(f"assumed, and not seen: {fact}" for fact in result.get("assumed", ())),
    ]
