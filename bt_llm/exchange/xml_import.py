"""Importing BehaviorTree.CPP's XML: its trees as JSON, and a first domain and world for them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from bt_llm.errors import InvalidInputError
from bt_llm.exchange.imported import Imported
from bt_llm.language.conditions import atoms
from bt_llm.language.conditions.parser import RESERVED
from bt_llm.language.domains import Domain
from bt_llm.language.domains.domain_file import read_domain
from bt_llm.language.files.documents import from_mapping, yaml_text
from bt_llm.language.files.schemas import VERSION
from bt_llm.language.names import identifier, quoted, short_list, spoken
from bt_llm.language.trees import Tree, XmlNode
from bt_llm.language.trees.library import Library
from bt_llm.language.trees.tree_file import load_tree, tree_data, tree_json
from bt_llm.language.trees.xml import Definitions, NodeModel, Port, built_ins, leaves
from bt_llm.language.trees.xml.blackboard import entry_name
from bt_llm.language.trees.xml.conversion import UnconvertibleError, convert
from bt_llm.language.trees.xml.exported import is_exported
from bt_llm.language.trees.xml.xml_file import XmlReader

_THING = "thing"
_DEADLINE = 3600  # the library has none, and ours is a minute by default
_CPP_TYPES = {
    "boolean": r"bool",
    "integer": r"(unsigned )?(std::)?(u?int(\d+(_t)?)?|long|short|size_t|unsigned)",
    "number": r"double|float",
}
_DOMAIN = """A first domain. It holds only what the XML tells, so the gate can check little as yet.
Give each skill its `requires`, its `effects` and its `cost` in seconds, and shorten its
`deadline`, after which a call is cancelled. The engine plans only with skills that have effects."""
_WORLD = """A first world, with the things that the conditions name.
For the simulator, list under `hidden` the conditions that hold, such as is_door_open()."""
# The nodes whose first children are tests. In such a test, this node may act after a condition.
_TESTERS = {
    "ReactiveSequence": "Fallback",
    "ReactiveFallback": "Sequence",
    "IfThenElse": None,
    "WhileDoElse": None,
}


class _Use(NamedTuple):
    """One place at which a leaf stands."""

    node: XmlNode
    tested_by: str  # the node above for which only a condition makes sense here, if any
    is_parallel: bool


def import_xml(paths: Sequence[str], folders: Sequence[Path], domain: Domain | None) -> Imported:
    """Convert each tree that can be. The first file says which is the main one."""
    reader = XmlReader()
    root, *_ = [reader.add_file(path) for path in paths]
    xml, files, notes = reader.tree(root), {}, list[str]()
    definitions = xml.definitions.over(Library(folders).definitions)
    if is_new := domain is None:
        data = _first_domain(Path(paths[0]).stem, definitions, notes)
        files["domain.yaml"] = yaml_text(data, _DOMAIN)
    domain = domain or read_domain(from_mapping(data, "the first domain"))
    library, trees, left_out = Library(folders, domain), dict[str, Tree](), {}
    for id_ in xml.definitions.trees:
        name = identifier(id_)
        try:
            if name in trees:
                raise UnconvertibleError(id_, [f"another tree would be {name} too"])
            tree = convert(id_, definitions, domain, library)
        except UnconvertibleError as error:
            left_out[id_] = error.lacks
            continue
        load_tree(tree_data(tree))  # or a file would be written that is past a limit
        if id_ == xml.main:
            files["tree.json"] = tree_json(tree)
        trees[name] = replace(tree, instruction=tree.instruction or spoken(name))
        files[f"subtrees/{name}.json"] = tree_json(trees[name])
        notes += tree.notes
    if not xml.main:
        notes.append("No tree is the main one, so there is no tree.json.")
    if is_new:
        files["world.yaml"] = yaml_text(_first_world(list(trees.values())), _WORLD)
    return Imported(files if trees else {}, list(dict.fromkeys(notes)), left_out)


def _first_domain(name: str, definitions: Definitions, notes: list[str]) -> dict[str, Any]:
    uses: dict[str, list[_Use]] = {}
    for use in _leaves(definitions):
        uses.setdefault(leaves.folded(use.node.id), []).append(use)
    skills, predicates = {}, {}
    guessed: dict[str, list[str]] = {"actions": [], "conditions": [], "inputs": []}
    for found in uses.values():
        models = [definitions.model_of(use.node) for use in found]
        id_, model = found[0].node.id, max(models, key=lambda each: bool(each.category))
        is_test = any(use.tested_by for use in found)
        is_condition = model.category == "Condition" if model.category else is_test
        if not model.category:
            guessed["conditions" if is_condition else "actions"].append(id_)
        ports = _inputs(found, model, id_ in definitions.models)
        guessed["inputs"] += (
            f"{id_}'s {port}"
            for port, texts in ports.items()
            if port not in model.ports and any(entry_name(port, text) for text in texts)
        )
        entry: dict[str, Any] = {"description": model.description} if model.description else {}
        if is_condition:
            key, about = identifier(id_), " and ".join(f"the {identifier(x)}" for x in ports)
            entry.setdefault("description", f"{id_} is true{about and f' of {about}'}")
            entry |= {"params": {identifier(port): _THING for port in ports}} if ports else {}
            predicates[f"{key}_" if key in RESERVED else key] = {
                **entry,
                "default": "unknown",
                "live": True,
            }
            continue
        params = {identifier(x): _schema(x, model.ports.get(x, Port()), ports[x]) for x in ports}
        entry |= {"params": params} if params else {}
        # The team's tree runs it beside others, which the default resource would forbid.
        entry |= {"resources": []} if any(use.is_parallel for use in found) else {}
        skills[identifier(id_)] = {**entry, "deadline": _DEADLINE}
    for what, names in guessed.items():
        if names:
            notes.append(f"Not in a TreeNodesModel, and so taken as {what}: {short_list(names)}.")
    sections = {"types": {_THING: None}, "predicates": predicates, "skills": skills}
    return {"version": VERSION, "name": identifier(name), **sections}


def _leaves(definitions: Definitions) -> Iterator[_Use]:
    """Yield each use of a leaf. A subtree is gone through for each kind of place that calls it."""
    pending = [_Use(tree.root, "", False) for tree in reversed(definitions.trees.values())]
    seen = set(pending)
    while pending:
        use = pending.pop()
        node, below = use.node, list(_children(use))
        if node.category == "SubTree":
            called = definitions.trees.get(node.id)
            below = [use._replace(node=called.root)] if called else []
        elif built_ins.is_a_leaf(node, definitions.model_of(node).category) and not is_exported(
            node
        ):
            yield use
        pending += (each for each in reversed(below) if each not in seen)
        seen.update(below)


def _children(use: _Use) -> Iterator[_Use]:
    """Yield a node's children. An action cannot stand where it would be started on every tick."""
    kind, last = use.node.id, len(use.node.children) - 1
    for index, child in enumerate(use.node.nodes):
        tested_by = ""
        if kind in _TESTERS and index < (last if kind.startswith("Reactive") else 1):
            tested_by = kind
        elif kind in ("Sequence", "Fallback", "Inverter"):
            may_act = index > 0 and _TESTERS.get(use.tested_by) == kind
            tested_by = "" if may_act else use.tested_by
        yield _Use(child, tested_by, use.is_parallel or kind in ("Parallel", "ParallelAll"))


def _inputs(uses: list[_Use], model: NodeModel, is_declared: bool) -> dict[str, list[str]]:
    """Return each input port that is ever set, with its text at each use."""
    names = {port: None for use in uses for port, text in use.node.ports.items() if text}
    names |= {name: None for name, port in model.ports.items() if entry_name(name, port.default)}
    other = Port(is_input=not is_declared)  # a port that its model lacks is a mistake
    inputs = (x for x in names if x[0] != "_" and model.ports.get(x, other).is_input)
    return {port: [use.node.ports.get(port, "") for use in uses] for port in inputs}


def _schema(name: str, port: Port, texts: list[str]) -> dict[str, Any]:
    """Return a parameter's schema, by the port's C++ type or else by its constants."""
    constants = [text for text in (*texts, port.default) if text and not entry_name(name, text)]
    declared = [kind for kind, cpp in _CPP_TYPES.items() if re.fullmatch(cpp, port.type)]
    guesses = ["number", "boolean"] if constants and not port.type else []
    kind = next(
        iter(declared + [x for x in guesses if all(_is_a(x, c) for c in constants)]), "string"
    )
    schema: dict[str, Any] = {"type": kind}
    if port.description:
        schema["description"] = port.description
    if port.default in constants:
        # Nav2 has C++ as a default. A node that relies on it is named when its tree is converted.
        with suppress(InvalidInputError):
            schema["default"] = leaves.value_of(port.default, schema)
    elif "" in texts and not port.default:
        schema |= {"type": [kind, "null"], "default": None}
    return schema


def _is_a(kind: str, text: str) -> bool:
    """Tell whether text is just how such a value is written, as 007 and 1.10 are not."""
    value = leaves.value_of(text, {})
    return type(value) in ((bool,) if kind == "boolean" else (int, float)) and quoted(value) == text


def _first_world(trees: list[Tree]) -> dict[str, Any]:
    facts = (atom for tree in trees for node in tree.root.walk() for atom in atoms(node.condition))
    things = {arg: _THING for atom in facts for arg in atom.args if isinstance(arg, str)}
    return {"version": VERSION, "domain": "domain.yaml", "things": things, "hidden": []}
