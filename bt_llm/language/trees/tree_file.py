"""Reading and writing trees in their JSON form."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from bt_llm.errors import InvalidInputError
from bt_llm.language import trees
from bt_llm.language.conditions import Constant, Variable, spell
from bt_llm.language.conditions.parser import parse_condition
from bt_llm.language.conditions.vocabulary import is_kind
from bt_llm.language.domains.sections import read_parameters, require_plain
from bt_llm.language.files.documents import (
    Document,
    FilePath,
    Location,
    decoded,
    from_mapping,
    parse_bytes,
    parse_json,
    read_document,
    write_text,
)
from bt_llm.language.files.schemas import VERSION, validate
from bt_llm.language.names import normalize_name, unknown_name
from bt_llm.language.trees import MAX_NODES, Author, Node, Tree, xml
from bt_llm.language.trees.xml.xml_file import load_xml, read_xml

_CONDITIONAL = {
    "check": trees.Check,
    "achieve": trees.Achieve,
    "guard": trees.Guard,
    "wait": trees.Wait,
    "interrupt": trees.Interrupt,
}
_TIMED = {"timeout": trees.Timeout, "for": trees.For, "wait": trees.Pause}
_OVER = {"each": trees.Each, "choose": trees.Choose}
_SERIES = {"sequence": trees.Sequence, "fallback": trees.Fallback}
_LOOPS = {"retry": trees.Retry, "repeat": trees.Repeat}
# The keys that hold one child, in the order of `Node.children`, and those that hold a list.
_ONE_CHILD = ("child", "how", "invert", "handler", "finally", "branch", "then", "else")
_CHILDREN = ("sequence", "fallback", "parallel")


def load_tree(source: FilePath | Mapping[str, Any]) -> Tree:
    """Read a tree from a JSON, YAML or XML file, or from JSON's data as a dictionary."""
    if isinstance(source, Mapping):
        return read_tree(from_mapping(source, "the tree"))
    if xml.has_xml_suffix(source):
        return load_xml(source)
    return read_tree(read_document(source, default=".json"))


def parse_tree(content: bytes, name: str) -> Tree:
    """Read a tree from the content of a file that is elsewhere."""
    if xml.has_xml_suffix(name):
        return read_xml(decoded(content, name), name)
    return read_tree(parse_bytes(content, name, default=".json"))


def save_tree(tree: Tree, path: FilePath) -> None:
    """Write a tree as JSON. A file that is there already stays whole if that fails."""
    write_text(path, tree_json(tree))


def tree_json(tree: Tree) -> str:
    """Return the text of a tree's file."""
    return json.dumps(tree_data(tree), indent=2, ensure_ascii=False) + "\n"


def read_arguments(pairs: list[str], tree: Tree) -> dict[str, Any]:
    """Parse NAME=VALUE pairs for the tree. A value is JSON, unless its parameter takes text."""
    args = {}
    for pair in pairs:
        spelling, equals, text = pair.partition("=")
        name = normalize_name(spelling)
        if not equals or name in args:
            raise InvalidInputError(f"--arg {pair}: give each parameter once, as NAME=VALUE")
        kind = tree.params.get(name, "")
        is_text = isinstance(kind, str) or kind.get("type") == "string" or is_kind(kind)
        args[name] = text if is_text else parse_json(text, f"--arg {name}").data
    return args


def read_tree(document: Document, by: Author | None = None) -> Tree:
    """Validate a document and return its tree. `by`, if given, is every node's author."""
    data = document.data
    if isinstance(data, dict) and _count(data.get("root")) > MAX_NODES:
        raise document.error((), f"the tree has more than the limit of {MAX_NODES:,} nodes")
    validate(document, "tree")
    params = read_parameters(document, ("params",), data.get("params"))
    root = read_node(data["root"], document, ("root",), params, by)
    keep = []
    for index, text in enumerate(data.get("keep", ())):
        with document.at("keep", index):
            keep.append(parse_condition(text, params))
    instruction, schema = data.get("instruction"), data.get("$schema")
    return Tree(root, instruction, params, document.source, tuple(keep), schema)


def node_from(data: Mapping[str, Any]) -> Node:
    """Return the node for JSON data that has been validated already."""
    return read_node(dict(data), Document(""), ())


def require_tree(tree: object) -> Tree:
    """Return what a user has passed as a tree, or raise InvalidInputError if it is none."""
    if not isinstance(tree, Tree):
        raise InvalidInputError("expected a tree: load_tree makes one from a file or a dictionary")
    return tree


def read_node(
    data: dict[str, Any],
    document: Document,
    location: Location,
    params: Collection[str] = (),
    by: Author | None = None,
) -> Node:
    """Build the node for data that fits the schema. `params` names the variables in scope."""
    variable = next((normalize_name(data[key]) for key in _OVER if key in data), None)
    inner = params if variable is None else (*params, variable)
    common: dict[str, Any] = {
        "name": data.get("name"),
        "by": by or data.get("by", "person"),
        "where": document.where(location),
        "children": tuple(
            read_node(child, document, (*location, *step), inner, by)
            for step, child in _children(data)
        ),
    }
    with document.at(*location):
        args = {name: _argument(value, params) for name, value in data.get("args", {}).items()}
        for key, value in data.items():
            if key in _TIMED and _is_duration(value):
                return _TIMED[key](seconds=_argument(value, params), **common)
            if key in _OVER:
                return _read_over(key, data, params, common)
            if key in _CONDITIONAL:
                return _CONDITIONAL[key](condition=parse_condition(value, params), **common)
            if key in _SERIES:
                return _SERIES[key](reactive=data.get("reactive", False), **common)
            if key in _LOOPS:
                times = trees.FOREVER if value == "forever" else int(value)
                until = parse_condition(data["until"], params) if "until" in data else None
                return _LOOPS[key](times=times, condition=until, **common)
        if "do" in data:
            return trees.Do(skill=normalize_name(data["do"]), args=args, **common)
        if "subtree" in data:
            return trees.Subtree(tree=normalize_name(data["subtree"]), args=args, **common)
        if "finally" in data:
            return trees.Finally(**common)
        if "invert" in data:
            return trees.Invert(**common)
        if "branch" in data:
            return trees.Branch(reactive=data.get("reactive", False), **common)
        return _read_parallel(data, common)


def _read_parallel(data: dict[str, Any], common: dict[str, Any]) -> Node:
    count = len(data["parallel"])
    if (need := int(data.get("need", count))) > count:
        raise InvalidInputError(f"it needs {need} children to succeed, and has only {count}")
    if "tolerate" in data and data.get("finish"):
        raise InvalidInputError("`tolerate` ends it early, and `finish` forbids that")
    tolerate = int(data["tolerate"]) if "tolerate" in data else None
    return trees.Parallel(need=need, tolerate=tolerate, finish=data.get("finish", False), **common)


def _is_duration(value: Any) -> bool:
    return not isinstance(value, str) or value.startswith("$")


def _read_over(
    key: str, data: dict[str, Any], params: Collection[str], common: dict[str, Any]
) -> Node:
    variable, kind = normalize_name(data[key]), normalize_name(data["in"])
    require_plain(variable)
    if variable in params:
        raise InvalidInputError(f"{variable} is a parameter or a variable already")
    test = parse_condition(data.get("where", "True"), (*params, variable))
    (template,) = common.pop("children")
    return _OVER[key](variable=variable, kind=kind, filter=test, template=template, **common)


def tree_data(tree: Tree) -> dict[str, Any]:
    """Return the tree as JSON data: the reverse of `read_tree`."""
    data: dict[str, Any] = {"$schema": tree.schema} if tree.schema else {}
    data["version"] = VERSION
    if tree.instruction is not None:
        data["instruction"] = tree.instruction
    if tree.params:
        data["params"] = dict(tree.params)
    if tree.keep:
        data["keep"] = [spell(rule, frozenset(tree.params)) for rule in tree.keep]
    return {**data, "root": node_data(tree.root, frozenset(tree.params))}


def node_data(node: Node, params: frozenset[str] = frozenset()) -> dict[str, Any]:
    """Return the node as JSON data. `params` names the variables in scope."""
    key = trees.keyword(node)
    children = [node_data(child, params) for child in node.children]
    data: dict[str, Any] = {} if node.name is None else {"name": node.name}
    if node.by != "person":
        data["by"] = node.by
    match node:
        case trees.Do(skill=callee, args=args) | trees.Subtree(tree=callee, args=args):
            data[key] = callee
            data |= {"args": {name: _escaped(v) for name, v in args.items()}} if args else {}
        case trees.Conditional():
            data[key] = spell(node.condition, params)
            keys = ["how"] if isinstance(node, trees.Achieve) else ["child", "handler"]
            data |= zip(keys, children, strict=False)
        case trees.Finally():
            data |= {"child": children[0], key: children[1]}
        case trees.Iteration():
            inner = params | {node.variable}
            data |= {key: node.variable, "in": node.kind}
            if node.filter != Constant(True):
                data["where"] = spell(node.filter, inner)
            data["child"] = node_data(node.template, inner)
        case trees.Pause():
            data[key] = _escaped(node.seconds)
        case trees.Series():
            data |= {"reactive": True, key: children} if node.reactive else {key: children}
        case trees.Parallel():
            data |= {"need": node.need, **({"finish": True} if node.finish else {})}
            data |= {} if node.tolerate is None else {"tolerate": node.tolerate}
            data[key] = children
        case trees.Branch():
            data |= {"reactive": True} if node.reactive else {}
            data |= zip((key, "then", "else"), children, strict=True)
        case trees.Loop(times=limit) | trees.Timeout(seconds=limit):
            data[key] = "forever" if trees.is_endless(node) else _escaped(limit)
            data |= {"until": spell(node.condition, params)} if node.condition else {}
            data["child"] = children[0]
        case trees.Invert():
            data[key] = children[0]
        case trees.XmlNode():
            raise InvalidInputError(
                "a tree in XML needs a domain to become JSON; use bt-llm import"
            )
        case _:
            raise NotImplementedError(f"no JSON is defined for {key}")
    return data


def _children(data: dict[str, Any]) -> list[tuple[Location, Any]]:
    found: list[tuple[Location, Any]] = [((key,), data[key]) for key in _ONE_CHILD if key in data]
    for key in _CHILDREN:
        if isinstance(data.get(key), list):
            found += [((key, index), child) for index, child in enumerate(data[key])]
    return found


def _count(data: Any) -> int:
    children = _children(data) if isinstance(data, dict) else ()
    return 1 + sum(_count(child) for _, child in children)


def _argument(value: Any, params: Collection[str]) -> Any:
    """Read an argument, in which "$name" is a variable and "$$" a dollar sign."""
    if not isinstance(value, str):
        return value
    if not value.startswith("$") or value.startswith("$$"):
        return value.replace("$$", "$")
    if (name := normalize_name(value[1:])) not in params:
        raise InvalidInputError(f"{unknown_name('parameter', name, params)} (a dollar sign is $$)")
    return Variable(name)


def _escaped(value: Any) -> Any:
    """Write an argument: the reverse of `_argument`."""
    if isinstance(value, Variable):
        return f"${value.name}"
    return value.replace("$", "$$") if isinstance(value, str) else value
