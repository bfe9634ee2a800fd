"""A tree in any of the formats that need no world."""

from collections.abc import Callable

from bt_llm.exchange.graphs import as_dot, as_mermaid
from bt_llm.exchange.groot import as_xml
from bt_llm.exchange.svg import as_svg
from bt_llm.exchange.text import draw_tree
from bt_llm.language.trees import Tree
from bt_llm.language.trees.library import Library

_DRAWINGS: dict[str, Callable[[Tree], str]] = {
    "text": lambda tree: draw_tree(tree) + "\n",
    "svg": as_svg,
    "mermaid": as_mermaid,
    "dot": as_dot,
}
FORMATS = (*_DRAWINGS, "xml")


def export(tree: Tree, format_: str, library: Library) -> tuple[str, dict[str, str]]:
    """Return the text, and what that format cannot express."""
    return as_xml(tree, library) if format_ == "xml" else (_DRAWINGS[format_](tree), {})
