"""Validation against the JSON Schemas in schemas/, with messages for people."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator, ValidationError

from bt_llm.language.files.documents import Document, Location
from bt_llm.language.names import unknown_name

VERSION = 1
# Each kind of file, with a top-level key that identifies it.
_KINDS = {
    "tree": "root",
    "domain": "predicates",
    "world": "things",
    "log": "log",
    "cases": "cases",
    "state": "state",
}
_TYPES = {
    "object": "a mapping",
    "array": "a list",
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "null": "nothing",
}


def shipped_folder(name: str) -> Path:
    """Find schemas/ or trees/: inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parents[2]
    return package / name if (package / name).is_dir() else package.parent / name


def validate(document: Document, kind: str, part: str = "") -> None:
    """Raise InvalidInputError unless the document fits the schema of this kind of file.

    `part` names one of the schema's definitions, for a format that has several kinds of line.
    """
    data = document.data
    if not isinstance(data, dict):
        cause = f'a {kind} file is a mapping that starts with "version": {VERSION}'
        raise document.error((), cause)
    version = data.get("version")
    if type(version) is int and version > VERSION:
        raise document.error(
            ("version",),
            f"{kind} format version {version} is newer than this bt-llm, which reads version "
            f"{VERSION}. Upgrade bt-llm",
        )
    others = [other for other, key in _KINDS.items() if key in data]
    if others and kind not in others:
        raise document.error((), f"this looks like a {others[0]} file, and a {kind} file is needed")
    # A misspelt key also makes a required one go missing, and is the better thing to report.
    errors = _validator(kind, part).iter_errors(data)
    if error := min(errors, key=lambda e: e.validator != "additionalProperties", default=None):
        raise document.error(*_explain(error))


def validate_event(document: Document) -> None:
    """Validate a line of a log as `validate` does, without trying the rules of every other kind."""
    validators, kind = _event_validators(), document.data.get("kind")
    if not (isinstance(kind, str) and validators.get(kind, validators[""]).is_valid(document.data)):
        validate(document, "log", part="event")


@cache
def _event_validators() -> dict[str, Draft202012Validator]:
    """Return a validator for each kind of event, and under "" one for the kinds with no rules."""
    definitions = load_schema("log")["$defs"]
    common = {key: value for key, value in definitions["event"].items() if key != "allOf"}
    validators = {"": Draft202012Validator(common)}
    for rule in definitions["event"]["allOf"]:
        test = rule["if"]["properties"]["kind"]
        name = rule["then"]["properties"]["data"]["$ref"].removeprefix("#/$defs/")
        properties = {**common["properties"], "data": {"type": "object", **definitions[name]}}
        validator = Draft202012Validator({**common, "properties": properties, "$defs": definitions})
        validators |= dict.fromkeys(test.get("enum") or [test["const"]], validator)
    return validators


def load_schema(kind: str) -> Any:
    """Return the JSON Schema of a kind of file."""
    return json.loads((shipped_folder("schemas") / f"{kind}.schema.json").read_bytes())


@cache
def _validator(kind: str, part: str) -> Draft202012Validator:
    schema = load_schema(kind)
    return Draft202012Validator(
        {**schema["$defs"][part], "$defs": schema["$defs"]} if part else schema
    )


def _explain(error: ValidationError) -> tuple[Location, str]:
    """Return where a validation error lies, and its cause in plain words."""
    location = tuple(error.absolute_path)
    schema: Any = error.schema
    value: Any = error.instance
    expected: Any = error.validator_value
    if error.validator == "additionalProperties":
        key = next(key for key in value if key not in schema["properties"])
        return (*location, key), unknown_name("key", key, schema["properties"])
    if "propertyNames" in error.schema_path:
        return (*location, value), f"{value[:80]!r} {schema['errorMessage']}"
    if error.validator == "type":
        kinds = [expected] if isinstance(expected, str) else expected
        wanted = " or ".join(_TYPES[kind] for kind in kinds)
        return location, f"expected {wanted}, but found {_excerpt(value)}"
    if "errorMessage" in schema:
        return location, schema["errorMessage"]
    if error.validator == "enum":
        return location, unknown_name("choice", str(value), expected)
    return location, error.message.replace(repr(value), _excerpt(value))


def _excerpt(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 60 else text[:57] + "..."
