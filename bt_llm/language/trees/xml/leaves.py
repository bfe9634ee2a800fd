"""Matching a leaf with the skill, predicate or subtree of its name, and its ports with values."""

import json
import math
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from bt_llm.errors import InvalidInputError
from bt_llm.language.files.documents import parse_json
from bt_llm.language.names import unknown_name, words_of
from bt_llm.language.trees.xml.blackboard import ParameterKind

_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


def name_among(name: str, names: Collection[str]) -> str | None:
    """Return the one of `names` that is this name, in any case style: MoveTo is move_to."""
    if name in names:
        return name
    for spelling in (name, name.removeprefix("x_")):  # an export prefixes the reserved names
        found = [each for each in names if folded(each) == folded(spelling)]
        if len(found) > 1:
            raise InvalidInputError(f"{name:.80} could be {' or '.join(found)}")
        if found:
            return found[0]
    return None


def folded(name: str) -> str:
    """Return what a name is without its case style."""
    return "".join(words_of(name)) or name


def meaning_of(leaf: str, category: str, names: Mapping[str, Collection[str]]) -> tuple[str, str]:
    """Return whether a leaf is a "skill", a "predicate" or a "subtree", and the name of that."""
    allowed = {"Action": ["skill", "subtree"], "Condition": ["predicate"], "SubTree": ["subtree"]}
    kinds = allowed.get(category, ["skill", "predicate", "subtree"])
    found = {kind: name for kind in kinds if (name := name_among(leaf, names[kind]))}
    if "predicate" in found and len(found) > 1:
        raise InvalidInputError(
            f"{leaf:.80} is both an action and a predicate; write <Action ID=...> or <Condition "
            "ID=...>, or declare it in the TreeNodesModel"
        )
    if not found:
        valid = [name for kind in kinds for name in names[kind]]
        raise InvalidInputError(unknown_name(" or ".join(kinds), leaf, valid))
    return next(iter(found.items()))


def value_of(text: str, kind: ParameterKind) -> Any:
    """Return a port's text as a parameter of this kind takes it."""
    if isinstance(kind, str) or "kind_of" in kind:
        return text
    wanted = kind.get("type", ())
    types = [wanted] if isinstance(wanted, str) else wanted
    if "string" in types or text in kind.get("enum", ()):
        return text
    if "boolean" in types and text.strip().lower() in _BOOLEANS:
        return _BOOLEANS[text.strip().lower()]
    if "array" in types and not re.match(r"\s*(\[|json:)", text):
        items = kind.get("items")
        return [value_of(x, items if isinstance(items, dict) else {}) for x in text.split(";")]
    for number in (int, float):
        with suppress(ValueError, OverflowError):
            if "_" not in text and math.isfinite(value := number(text)):
                return value
    with suppress(InvalidInputError):
        return parse_json(text.strip().removeprefix("json:"), "").data
    if types:
        raise InvalidInputError(f"{json.dumps(text)[:80]} is no {types[0]}")
    return text
