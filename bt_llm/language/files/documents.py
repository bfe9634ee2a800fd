"""Reading JSON and YAML as plain data with each value's location, and writing files safely."""

import hashlib
import io
import json
import math
import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, MappingNode, SequenceNode
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from bt_llm.errors import InvalidInputError
from bt_llm.language.names import normalize_name, quoted

MAX_BYTES = 2_000_000
MAX_DEPTH = 64
MAX_VALUES = 100_000
SUFFIXES = (".json", ".yaml", ".yml")

FilePath = str | os.PathLike[str]
Location = tuple[str | int, ...]  # the keys and indexes that lead to a value


@dataclass
class Document:
    """Parsed data with the name of its source and, for YAML, the line of each value."""

    source: str
    data: Any = None
    lines: dict[Location, int] = field(default_factory=dict)

    def where(self, location: Location) -> str:
        """Return a location as messages give it, such as "world.yaml:7: $.facts[2]"."""
        line = f":{self.lines[location]}" if location in self.lines else ""
        steps = (f".{s}" if str(s).isidentifier() else f"[{quoted(s)}]" for s in location)
        return f"{self.source}{line}: ${''.join(steps)}" if location else f"{self.source}{line}"

    def error(self, location: Location, cause: str) -> InvalidInputError:
        """Return an error that names this place in the file."""
        return InvalidInputError(f"{self.where(location)}: {cause}")

    def at(self, *location: str | int) -> AbstractContextManager[None]:
        """Return a context that puts this location in front of an InvalidInputError's message."""
        return prefix_errors(self.where(location))


@contextmanager
def prefix_errors(where: str) -> Iterator[None]:
    """Put `where` in front of the message of an InvalidInputError that the block raises."""
    try:
        yield
    except InvalidInputError as error:
        raise InvalidInputError(f"{where}: {error}" if where else str(error)) from None


def read_document(path: FilePath, *, default: str) -> Document:
    """Read a file as JSON or YAML, by its suffix. `default` stands in for any other suffix."""
    return _parse(read_text(path), os.fspath(path), default)


def read_text(path: FilePath, limit: int = MAX_BYTES) -> str:
    """Read a UTF-8, UTF-16 or UTF-32 file of at most `limit` bytes."""
    try:
        with open(path, "rb") as file:
            return decoded(file.read(limit + 1), os.fspath(path), limit)
    except OSError as error:
        raise InvalidInputError(f"{os.fspath(path)}: {error.strerror}") from None


def read_json_lines(path: Path, limit: int = MAX_BYTES) -> Iterator[Document]:
    """Yield a document for each line that is not blank."""
    for number, line in enumerate(read_text(path, limit).split("\n"), 1):
        if line.strip():
            yield parse_json(line, str(path), number)


def parse_bytes(content: bytes, source: str, *, default: str) -> Document:
    """Parse the content of a file named `source`, as `read_document` would."""
    return _parse(decoded(content, source), source, default)


def decoded(content: bytes, source: str, limit: int = MAX_BYTES) -> str:
    """Return the text of a file named `source`."""
    if len(content) > limit:
        raise InvalidInputError(f"{source}: the file is over the limit of {limit:,} bytes")
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InvalidInputError(f"{source}:{line}: the text is not UTF-8; save it so") from None


def _parse(text: str, source: str, default: str) -> Document:
    suffix = os.path.splitext(source)[1].lower()
    is_json = (suffix if suffix in SUFFIXES else default) == ".json"
    return parse_json(text, source) if is_json else parse_yaml(text, source)


def file_digest(path: Path) -> str:
    """Return the SHA-256 of a file of any size."""
    digest = hashlib.sha256()
    try:
        with path.open("rb") as file:
            while chunk := file.read(1 << 20):
                digest.update(chunk)
    except OSError as error:
        raise InvalidInputError(f"{path}: {error.strerror}") from None
    return digest.hexdigest()


def write_text(path: FilePath, text: str) -> None:
    """Replace a file in one step, so that a failed write, a crash or a power cut loses nothing."""
    target = Path(os.path.realpath(path))
    partial = target.parent / f"{_partial_prefix(target)}{secrets.token_hex(8)}"
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # such as /dev/stdout
            Path(path).write_text(text, "utf-8")
        else:
            with partial.open("w", encoding="utf-8") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        raise InvalidInputError(f"cannot write {os.fspath(path)}: {error.strerror}") from None


def yaml_text(data: Mapping[str, Any], comment: str = "") -> str:
    """Return data as a YAML file, under a comment that the program itself has worded."""
    yaml, stream = YAML(typ="safe", pure=True), io.StringIO()
    yaml.sort_base_mapping_type_on_output, yaml.width = False, 100  # type: ignore[assignment]
    yaml.default_flow_style = False
    yaml.indent(sequence=4, offset=2)
    yaml.dump(json.loads(json.dumps(data)), stream)  # a copy, or a repeat becomes an alias
    return "".join(f"# {line}\n" for line in comment.splitlines()) + stream.getvalue()


def remove_partial_writes(path: Path) -> None:
    """Delete what killed processes had begun to write in a file's place. None may be writing."""
    for partial in path.parent.glob(f"{_partial_prefix(path)}*"):
        with suppress(OSError):
            partial.unlink()


def _partial_prefix(target: Path) -> str:
    return f".partial-{hashlib.sha256(os.fsencode(target.name)).hexdigest()[:16]}-"


def parse_json(text: str, source: str, line: int | None = None) -> Document:
    """Parse JSON. If the text is a single line of its source, `line` gives its number."""
    builder = _Builder(f"{source}:{line}" if line else source, text)
    try:
        return builder.build(json.loads(text, object_pairs_hook=_Pairs))
    except json.JSONDecodeError as error:
        where = f"{source}:{line or error.lineno}:{error.colno}"
        raise InvalidInputError(f"{where}: not valid JSON: {error.msg}") from None
    except RecursionError:
        raise builder.too_deep() from None
    except ValueError:
        raise builder.document.error((), "a number has too many digits") from None


def from_mapping(data: Mapping[str, Any], source: str) -> Document:
    """Copy a program's data into a document, with the same checks as a file gets."""
    try:
        text = json.dumps(dict(data))
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidInputError(f"{source}: not JSON data: {error}") from None
    return parse_json(text, source)


def parse_yaml(text: str, source: str) -> Document:
    """Parse YAML text. `source` names it in error messages."""
    builder = _YamlBuilder(source, text)
    try:
        return builder.build(builder.yaml.compose(text))
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1
        cause = ", ".join(filter(None, [error.context, error.problem]))
        raise InvalidInputError(f"{source}:{line}: not valid YAML: {cause}") from None
    except (YAMLError, ValueError, AssertionError) as error:
        raise InvalidInputError(f"{source}: not valid YAML: {error}".splitlines()[0]) from None
    except RecursionError:
        raise builder.too_deep() from None


class _Pairs(tuple[tuple[str, Any], ...]):
    """A mapping's entries as written, duplicates included."""


class _Builder:
    """Turns a parser's output into plain data, refusing duplicate keys and excessive size.

    The limits also stop endless nesting and endless YAML aliases, which the parsers let through.
    """

    def __init__(self, source: str, text: str) -> None:
        if not text.strip():
            raise InvalidInputError(f"{source}: it is empty")
        self.document = Document(source)
        self._values = 0

    def build(self, parsed: Any) -> Document:
        self.document.data = self._value(parsed, (), 0)
        return self.document

    def too_deep(self) -> InvalidInputError:
        return self.document.error((), f"it nests deeper than the limit of {MAX_DEPTH} levels")

    def _unwrap(self, parsed: Any, location: Location) -> Any:
        """Return a parsed node as a list, as `_Pairs` or as a scalar. JSON's are so already."""
        return parsed

    def _value(self, parsed: Any, location: Location, depth: int) -> Any:
        self._values += 1
        if self._values > MAX_VALUES:
            raise self.document.error((), f"it holds more than the limit of {MAX_VALUES:,} values")
        if depth > MAX_DEPTH or len(location) > 2 * MAX_DEPTH:
            raise self.too_deep()
        value = self._unwrap(parsed, location)
        if isinstance(value, list):
            return [self._value(item, (*location, i), depth) for i, item in enumerate(value)]
        if isinstance(value, _Pairs):
            mapping: dict[str, Any] = {}
            for spelling, item in value:
                key = normalize_name(self._text(spelling, location))
                built = self._value(item, (*location, key), depth + 1)
                if key in mapping:
                    raise self.document.error((*location, key), f"duplicate key {quoted(key)}")
                mapping[key] = built
            return mapping
        if isinstance(value, float) and not math.isfinite(value):
            raise self.document.error(location, f"{value} is not a finite number")
        return self._text(value, location) if isinstance(value, str) else value

    def _text(self, text: str, location: Location) -> str:
        try:
            text.encode()
        except UnicodeEncodeError:
            raise self.document.error(location, "the text holds half a character") from None
        return text


class _YamlBuilder(_Builder):
    """A builder for YAML's node graph, which also records the line of each value."""

    def __init__(self, source: str, text: str) -> None:
        super().__init__(source, text)
        self.yaml = YAML(typ="safe", pure=True)

    def _unwrap(self, parsed: Any, location: Location) -> Any:
        if parsed is None:
            raise self.document.error((), "it is empty")
        lines = self.document.lines
        lines.setdefault(location, parsed.start_mark.line + 1)
        if isinstance(parsed, SequenceNode):
            return parsed.value
        if isinstance(parsed, MappingNode):
            for key, _ in parsed.value:
                if not isinstance(key.value, str):
                    raise self.document.error(location, "a key must be plain text")
                lines[(*location, normalize_name(key.value))] = key.start_mark.line + 1
            # A key is always a name, even where YAML would see a number or a date.
            return _Pairs((key.value, value) for key, value in parsed.value)
        kind = str(parsed.tag).removeprefix("tag:yaml.org,2002:")
        if kind in ("int", "float", "bool", "null"):
            return self.yaml.constructor.construct_object(parsed)
        if kind not in ("str", "timestamp", "value", "merge"):
            raise self.document.error(location, f"the YAML tag {parsed.tag} is not supported")
        return parsed.value
