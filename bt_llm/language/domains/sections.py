"""Reading the sections that domain, world and tree files share: things and parameters."""

from collections.abc import Collection
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from referencing.jsonschema import DRAFT202012, Schema

from bt_llm.errors import InvalidInputError
from bt_llm.language.conditions.vocabulary import Parameters, is_kind
from bt_llm.language.domains import Naming, Things
from bt_llm.language.files.documents import Document, Location
from bt_llm.language.names import is_plain, normalize_name, unknown_name

MAX_THINGS = 10_000

_OTHER_KEYWORDS = ("title", "description", "default", "examples", "$comment", "then", "else")
_KEYWORDS = (*Draft202012Validator.VALIDATORS, *_OTHER_KEYWORDS, "minContains", "maxContains")


def as_names(entry: str | list[str] | None) -> tuple[str, ...]:
    """Return the normalized names of an entry that holds one name, a list of them or nothing."""
    return tuple(map(normalize_name, [entry] if isinstance(entry, str) else entry or ()))


def require_plain(name: str) -> None:
    """Raise unless a condition can hold the name without quotes."""
    if not is_plain(name):
        raise InvalidInputError(
            f"{name!r} cannot stand in a condition: use letters, digits and _, and no word of "
            "Python such as 'in' or 'from'"
        )


def read_things(
    document: Document, location: Location, entry: dict[str, Any] | None, types: Collection[str]
) -> Things:
    """Read a mapping from things to their types and categories. Each needs one of `types`."""
    things = {
        name: as_names(each["type"] if isinstance(each, dict) else each)
        for name, each in (entry or {}).items()
    }
    if len(things) > MAX_THINGS:
        raise document.error(location, f"there are more than the limit of {MAX_THINGS:,} things")
    for name, kinds in things.items():
        if not any(kind in types for kind in kinds):
            cause = (
                f"{name} needs one of the domain's types: {unknown_name('type', kinds[0], types)}"
            )
            raise document.error((*location, name), cause)
    return things


def read_namings(entry: dict[str, Any] | None) -> dict[str, Naming]:
    """Read the aliases and descriptions in a mapping of things."""
    return {
        name: Naming(tuple(each.get("aliases", ())), each.get("description", ""))
        for name, each in (entry or {}).items()
        if isinstance(each, dict)
    }


def read_parameters(
    document: Document, location: Location, entry: dict[str, Any] | None
) -> Parameters:
    """Read a mapping from parameters to a type, a `kind_of` or the JSON Schema of a value."""
    params = entry or {}
    for name, kind in params.items():
        with document.at(*location, name):
            require_plain(name)
            if not isinstance(kind, str) and not is_kind(kind):
                _check_value_schema(kind)
    return {
        name: normalize_name(kind) if isinstance(kind, str) else kind
        for name, kind in params.items()
    }


def _check_value_schema(schema: dict[str, Any]) -> None:
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        raise InvalidInputError(f"not a valid JSON Schema: {error.message:.200}") from None
    _check_keywords(schema)
    if "default" in schema and not Draft202012Validator(schema).is_valid(schema["default"]):
        raise InvalidInputError("the default does not fit the parameter's own schema")


def _check_keywords(schema: Schema) -> None:
    """Reject a misspelt keyword, which JSON Schema ignores, and $ref, which may fetch a URL."""
    for keyword in schema if isinstance(schema, dict) else ():
        if keyword in ("$ref", "$dynamicRef"):
            raise InvalidInputError("a parameter's schema must stand alone, without $ref")
        if keyword not in _KEYWORDS:
            raise InvalidInputError(unknown_name("JSON Schema keyword", keyword, _KEYWORDS))
    for part in DRAFT202012.subresources_of(schema):
        _check_keywords(part)
