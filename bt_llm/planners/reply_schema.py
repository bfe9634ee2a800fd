"""The tree format narrowed to one domain and scene, for servers that constrain their output.

It keeps to what OpenAI's strict mode allows: every field is required, and nothing is recursive.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from bt_llm.language.sections import is_kind
from bt_llm.language.trees import Tree
from bt_llm.language.vocabulary import Parameters
from bt_llm.planners.prompt import comparable, direct_skills
from bt_llm.planners.spelling import spellings
from bt_llm.reasoning.belief import Belief
from bt_llm.reasoning.scene import Scene

_CONTROL_LEVELS = 3
_MAX_CHILDREN = 8
_MAX_TERMS = 12
_TEXT = {"type": "string", "maxLength": 300}
_COMPARED = {
    "number": ("(<|<=|>|>=|==)", "-?[0-9]{1,9}([.][0-9]{1,6})?"),
    "text": ("(==|!=)", "'[A-Za-z0-9_ ]{0,40}'"),
}

Schema = dict[str, Any]


def reply_schema(scene: Scene, belief: Belief, subtrees: Mapping[str, Tree]) -> Schema:
    condition = _ref("condition")
    skills = direct_skills(scene.domain)
    routines = {name: tree.params for name, tree in subtrees.items()}
    leaves = [
        _record(achieve=condition),
        *_calls("subtree", routines, scene),
        *_calls("do", skills, scene),
    ]
    definitions: Schema = {
        "condition": {"type": "string", "pattern": _condition_pattern(scene, belief)},
        "node0": {"anyOf": leaves},
    }
    for level in range(_CONTROL_LEVELS):
        child = _ref(f"node{level}")
        step = {"anyOf": [child, _record(check=condition)]}  # alone, a check carries nothing out
        children = {"type": "array", "items": step, "minItems": 2, "maxItems": _MAX_CHILDREN}
        number = {"type": "integer", "minimum": 1, "maximum": 1000}
        definitions[f"node{level + 1}"] = {
            "anyOf": [
                _ref("node0"),
                _record(sequence=children),
                _record(fallback=children),
                _record(stop_if=condition, child=child),
                _record(retry=number, child=child),
                _record(repeat=number, child=child),
                _record(timeout={**number, "maximum": 86400}, child=child),
            ]
        }
    plan = {"anyOf": [_ref(f"node{_CONTROL_LEVELS}"), _record(refuse=_TEXT)]}
    return {**_record(restatement=_TEXT, plan=plan), "$defs": definitions}


def repair_schema(scene: Scene, belief: Belief, choices: Iterable[str]) -> Schema:
    """Unless it must name a purpose and a choice first, a small model clings to what failed."""
    reply = reply_schema(scene, belief, {})
    lead = {"purpose": _TEXT, "choice": _enum(choices)}
    return reply | _object(lead | reply["properties"])


def _ref(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def _record(**properties: Schema) -> Schema:
    return _object(properties)


def _object(properties: Mapping[str, Schema]) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _calls(key: str, callees: Mapping[str, Parameters], scene: Scene) -> Iterable[Schema]:
    members = scene.vocabulary.members
    for callee, params in callees.items():
        if all(members[kind] for kind in params.values() if isinstance(kind, str)):
            args = {name: _parameter(kind, scene) for name, kind in params.items()}
            yield _object({key: _enum([callee]), "args": _object(args)})


def _parameter(kind: Any, scene: Scene) -> Schema:
    if isinstance(kind, str):
        return _enum(thing.replace("$", "$$") for thing in scene.vocabulary.members[kind])
    if is_kind(kind):
        return _enum(scene.vocabulary.kinds_of(kind["kind_of"]))
    return {keyword: value for keyword, value in kind.items() if keyword != "default"}


def _enum(names: Iterable[str]) -> Schema:
    return {"type": "string", "enum": list(names)}


def _condition_pattern(scene: Scene, belief: Belief) -> str:
    members = scene.vocabulary.members
    fact = _literal_pattern(scene)
    if comparisons := list(_comparison_patterns(scene, belief)):
        fact = _either([fact, *comparisons])
    roles = dict.fromkeys(
        k for params in scene.vocabulary.predicates.values() for k in params.values()
    )
    ranges = _either(
        f"{_literal_pattern(scene, role)} for x in "
        + _names(kind for kind, things in members.items() if things.keys() & members[role])
        for role in roles
        if members[role]
    )
    other = f"x != {_names(scene.things)}"
    kinds = _names(kind for kind, things in members.items() if things)
    about_x = (_literal_pattern(scene, role) for role in roles if members[role])
    test = _either([f"{other}( and {other})*", f"x not in {kinds}", *about_x])
    loop = rf"\({ranges}( if {test})?\)"
    group = rf"\({fact}( (and|or) {fact})+\)"
    term = _either([fact, group, f"(not )?(any|all){loop}", f"count{loop} (>=|<=|==) [0-9][0-9]?"])
    # Without brackets, a model that mixes `and` with `or` seldom means Python's precedence.
    return f"^{term}(( and {term}){{0,{_MAX_TERMS - 1}}}|( or {term}){{1,3}})$"


def _comparison_patterns(scene: Scene, belief: Belief) -> Iterable[str]:
    members = scene.vocabulary.members
    for name, quantity in comparable(scene, belief).items():
        if all(members[kind] for kind in quantity.params.values()):
            args = ", ".join(_names(members[kind]) for kind in quantity.params.values())
            reading = rf"{name}\({args}\)"
            signs, value = _COMPARED[quantity.value]
            yield f"{reading} {signs} ({value}|{reading})"


def _literal_pattern(scene: Scene, role: str | None = None) -> str:
    """Any fact or its negation; or, given a type, those with x in the place of that type."""
    members = scene.vocabulary.members
    atoms = []
    for name, params in scene.vocabulary.predicates.items():
        kinds = list(params.values())
        args = [_names(members[kind]) for kind in kinds]
        if role is None:
            shapes = [args]
        else:
            shapes = [[*args[:i], "x", *args[i + 1 :]] for i, k in enumerate(kinds) if k == role]
        if all(members[kind] for kind in kinds):
            atoms += [rf"{name}\({', '.join(shape)}\)" for shape in shapes]
    return f"(not )?{_either(atoms)}"


def _names(names: Iterable[str]) -> str:
    """Names with quotes, backslashes or the marks of a character class are left out."""
    usable = (name for name in names if not re.search(r"[\"'\\\[\]^]", name))
    spelt = (spelling for name in usable for spelling in spellings(name))
    # llama.cpp reads few escapes in a pattern, but any character in brackets.
    return _either(re.sub(r"[.()|{}*+?$]", r"[\g<0>]", name) for name in spelt)


def _either(patterns: Iterable[str]) -> str:
    return f"({'|'.join(patterns)})"
