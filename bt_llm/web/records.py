"""Events as the page takes them, so that it need not know how to read a tree or a fact."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from bt_llm.events import Event
from bt_llm.exchange.text import kind_of, printable
from bt_llm.language import trees
from bt_llm.language.conditions import Compare
from bt_llm.language.conditions.parser import parse_literal, subject_of
from bt_llm.language.conditions.readings import Pose
from bt_llm.language.files.documents import Document
from bt_llm.language.trees import Node
from bt_llm.language.trees.labels import call_text, describe_node, roles
from bt_llm.language.trees.tree_file import node_from, read_tree

Record = dict[str, Any]


def record_of(event: Event) -> Record:
    """Return the event as JSON data, with its trees and facts taken apart for drawing."""
    data = dict(event.data)
    match event.kind:
        case "tree" | "proposal":
            for key in ("tree", "replaces"):
                if data.get(key):
                    tree = read_tree(Document("the tree", data[key]))
                    rules = [printable(str(rule)) for rule in tree.keep]
                    says = tree.instruction and _one_line(tree.instruction)
                    data[key] = {"root": node_record(tree.root), "keep": rules, "says": says}
        case "expanded" | "replaced":
            data["node"] = node_record(node_from(data.pop("how", None) or data["node"]))
        case "task" | "question" | "notice" | "remark" | "understood":
            data["text"] = _one_line(data["text"])
        case "scores":
            data["options"] = [{**x, "text": printable(x["text"])} for x in data["options"]]
        case "action":
            data["text"] = printable(call_text(data["skill"], data["args"]))
        case "result":
            data["lists"] = _result_lists(data)
        case "start":
            unknown = ((*_fact(text)[:2], None) for text in data.pop("unknown"))
            data["facts"] = [*map(_fact, data["facts"]), *unknown]
        case "belief":
            changes = {**data["facts"], **data.pop("readings", {})}
            data["facts"] = [(*_fact(text)[:2], value) for text, value in changes.items()]
    return {**data, "kind": event.kind, "time": event.time}


def _result_lists(result: Record) -> list[Record]:
    """Return the lists that stand under an outcome, each with its title, if they have lines."""
    left = result.get("left", ())
    lists = {
        "Not done": [f"{each['what']}: {each['reason']}" for each in result.get("undone", ())],
        "Left changed": [each["what"] for each in left if each["certain"]],
        "May be left changed": [each["what"] for each in left if not each["certain"]],
        "Assumed, and not seen": result.get("assumed", ()),
    }
    return [{"title": k, "lines": list(map(_one_line, v))} for k, v in lists.items() if v]


def _one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def node_record(node: Node, role: str | None = None) -> Record:
    """Return a node and its descendants as the page draws them."""
    children = [node.template] if isinstance(node, trees.Iteration) else node.children
    args = node.args if isinstance(node, trees.Do | trees.Subtree) else {}
    role_of = roles(node)
    return {
        "kind": kind_of(node),
        "reactive": trees.is_reactive(node),
        "name": node.name and printable(node.name),
        "text": printable(describe_node(node)),
        "role": role,
        "by": node.by,
        "args": {key: call_text("", {key: value})[1:-1] for key, value in args.items()},
        **({"skill": node.skill, "things": _texts(args)} if isinstance(node, trees.Do) else {}),
        "children": [node_record(child, role_of.get(child)) for child in children],
    }


def _texts(args: Mapping[str, Any]) -> dict[str, str]:
    return {key: value for key, value in args.items() if isinstance(value, str)}


@lru_cache(maxsize=10_000)
def _fact(text: str) -> tuple[str, tuple[str, ...], Any]:
    """Return a fact's predicate, its things, and True or a reading's value."""
    statement, _ = parse_literal(text)
    atom = subject_of(statement)
    value = statement.right if isinstance(statement, Compare) else True
    shown = value.data if isinstance(value, Pose) else value
    return atom.predicate, tuple(map(str, atom.args)), shown
