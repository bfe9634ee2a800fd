"""Importing BehaviorTree.CPP's XML: its trees as JSON, and a first domain and world for them."""

import re
from collections.abc import Iterator, Sequence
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
from bt_llm.language.names import identifier, short_list, spoken
from bt_llm.language.trees import Tree, XmlNode
from bt_llm.language.trees.library import Library
from bt_llm.language.trees.tree_file import load_tree, tree_data, tree_json
from bt_llm.language.trees.xml import Definitions, NodeModel, Port, built_ins, leaves
from bt_llm.language.trees.xml.blackboard import entry_name
from bt_llm.language.trees.xml.conversion import UnconvertibleError, convert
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
_TESTERS = ("ReactiveSequence", "ReactiveFallback")
_BRANCHES = ("IfThenElse", "WhileDoElse")


class _Use(NamedTuple):
    """One place at which a leaf stands."""

    node: XmlNode
    is_a_test: bool  # where only a condition makes sense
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
    if is_new:
        files["world.yaml"] = yaml_text(_first_world(list(trees.values())), _WORLD)
    return Imported(files if trees else {}, list(dict.fromkeys(notes)), left_out)


def _first_domain(name: str, definitions: Definitions, notes: list[str]) -> dict[str, Any]:
    uses: dict[str, list[_Use]] = {}
    for tree in definitions.trees.values():
        for use in _leaves(_Use(tree.root, False, False)):
            uses.setdefault(leaves.folded(use.node.id), []).append(use)
    skills, predicates = {}, {}
    guessed: dict[str, list[str]] = {"actions": [], "conditions": [], "inputs": []}
    for found in uses.values():
        models = [definitions.model_of(use.node) for use in found]
        id_, model = found[0].node.id, max(models, key=lambda each: bool(each.category))
        is_test = any(use.is_a_test for use in found)
        is_condition = model.category == "Condition" if model.category else is_test
        if not model.category:
            guessed["conditions" if is_condition else "actions"].append(id_)
        ports = _inputs(found, model)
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


def _leaves(use: _Use) -> Iterator[_Use]:
    node = use.node
    is_known = node.id in (*built_ins.BUILT_INS, *built_ins.BLACKBOARD_LEAVES, "BehaviorTree")
    if not (node.children or is_known or built_ins.is_ours(node) or node.category == "SubTree"):
        yield use
    tests = len(node.children) - 1 if node.id in _TESTERS else int(node.id in _BRANCHES)
    is_parallel = use.is_parallel or node.id in ("Parallel", "ParallelAll")
    for index, child in enumerate(node.nodes):
        yield from _leaves(
            _Use(child, index < tests or (use.is_a_test and node.id == "Inverter"), is_parallel)
        )


def _inputs(uses: list[_Use], model: NodeModel) -> dict[str, list[str]]:
    """Return each input port that is ever set, with its text at each use."""
    names = {port: None for use in uses for port, text in use.node.ports.items() if text}
    inputs = (x for x in names if x[0] != "_" and model.ports.get(x, Port()).is_input)
    return {port: [use.node.ports.get(port, "") for use in uses] for port in inputs}


def _schema(name: str, port: Port, texts: list[str]) -> dict[str, Any]:
    """Return a parameter's schema, by the port's C++ type or else by its constants."""
    constants = [text for text in (*texts, port.default) if text and not entry_name(name, text)]
    declared = [kind for kind, cpp in _CPP_TYPES.items() if re.fullmatch(cpp, port.type)]
    kinds = declared if port.type or not constants else ["number", "boolean"]
    kind = next((x for x in kinds if all(_fits(text, x) for text in constants)), "string")
    schema: dict[str, Any] = {"type": kind}
    if port.description:
        schema["description"] = port.description
    if port.default in constants:
        schema["default"] = leaves.value_of(port.default, schema)
    elif "" in texts and not port.default:
        schema |= {"type": [kind, "null"], "default": None}
    return schema


def _fits(text: str, kind: str) -> bool:
    wanted = {"boolean": (bool,), "integer": (int,), "number": (int, float)}[kind]
    try:
        return type(leaves.value_of(text, {"type": kind})) in wanted
    except InvalidInputError:
        return False


def _first_world(trees: list[Tree]) -> dict[str, Any]:
    facts = (atom for tree in trees for node in tree.root.walk() for atom in atoms(node.condition))
    things = {arg: _THING for atom in facts for arg in atom.args if isinstance(arg, str)}
    return {"version": VERSION, "domain": "domain.yaml", "things": things, "hidden": []}
