"""One-line descriptions of nodes and skill calls, for people."""

from collections.abc import Mapping
from typing import Any

from bt_llm.language import trees
from bt_llm.language.conditions import Constant, Variable
from bt_llm.language.names import format_name, quoted
from bt_llm.language.trees import Node

# The role of each child after the first, in the nodes where it has a special one.
_ROLES: dict[type, tuple[str, ...]] = {
    trees.Interrupt: ("handler",),
    trees.Finally: ("clean-up",),
    trees.Branch: ("then", "else"),
}


def roles(node: Node) -> dict[Node, str]:
    """Return the children that have a special role in a node, each with its name."""
    return dict(zip(node.children[1:], _ROLES.get(type(node), ()), strict=False))


def call_text(callee: str, args: Mapping[str, Any]) -> str:
    """Return a call as text, such as "place(coke, table)"."""

    def text(value: Any) -> str:
        if isinstance(value, Variable):
            return f"${value.name}"
        return format_name(value) if isinstance(value, str) else quoted(value)

    return f"{callee}({', '.join(map(text, args.values()))})"


def describe_node(node: Node) -> str:
    """Return what the node does, such as "retry 3", without its name or its children."""
    word = trees.keyword(node)
    match node:
        case trees.Do(skill=callee, args=args) | trees.Subtree(tree=callee, args=args):
            return f"{word} {call_text(callee, args)}"
        case trees.Conditional():
            return f"{word} {node.condition}"
        case trees.Series(reactive=True) | trees.Branch(reactive=True):
            return f"reactive {word}"
        case trees.Parallel():
            more = "" if node.tolerate is None else f", tolerate {node.tolerate}"
            more += ", finish all" if node.finish else ""
            return f"{word}, need {node.need} of {len(node.children)}{more}"
        case trees.Loop():
            until = f" until {node.condition}" if node.condition else ""
            return f"{word} {'forever' if trees.is_endless(node) else node.times}{until}"
        case trees.Timed(seconds=Variable(name)):
            return f"{word} ${name} s"
        case trees.Timed():
            return f"{word} {node.seconds:g} s"
        case trees.XmlNode():
            ports = (f" {port}={quoted(text)}" for port, text in node.ports.items())
            return f"{'SubTree ' if node.category == 'SubTree' else ''}{node.id}{''.join(ports)}"
        case trees.Iteration():
            test = "" if node.filter == Constant(True) else f" where {node.filter}"
            return f"{word} {node.variable} in {format_name(node.kind)}{test}"
    return word


def label(node: Node) -> str:
    """Return a node's name, or else what it does."""
    return node.name or describe_node(node)


def summary(node: Node) -> str:
    """Return the node's label or, for an unnamed control node, the summaries of its children."""
    if node.name or isinstance(node, trees.Achieve) or not node.children:
        return label(node)
    return ", ".join(map(summary, node.children))
