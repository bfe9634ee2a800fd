"""Events in a file of JSON Lines: a header, and then one event on each line.

A session is what one command or engine writes. Each but the first starts with an `appended` event
and has a number on its lines, so that sessions which wrote at the same time can be told apart.
"""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from typing import IO, Any

from bt_llm.errors import InvalidInputError
from bt_llm.events import Event
from bt_llm.language.files.documents import Document, FilePath
from bt_llm.language.files.schemas import VERSION, validate, validate_event

MAX_BYTES = 500_000_000
_HEADER = json.dumps({"log": "bt-llm", "version": VERSION}).encode() + b"\n"
_MAX_HEADER_BYTES = 10_000
_PASSING = ("model_progress", "feedback")  # of no use afterwards


class LogWriter:
    """Appends to a log. It opens the file at the first event, so bad input leaves no trace."""

    def __init__(self, path: FilePath) -> None:
        self._path = os.path.expanduser(path)
        self._file: IO[bytes] | None = None
        self._session = 0
        self._size_at_close: int | None = None
        self._is_broken = False
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        exists, folder = os.path.exists(self._path), os.path.dirname(self._path) or "."
        is_a_file = self._path and os.path.isdir(folder) and not os.path.isdir(self._path)
        if not is_a_file or not os.access(self._path if exists else folder, os.W_OK):
            raise InvalidInputError(f"cannot write {self._path}: name a file in a writable folder")
        try:
            _require_log(self._path)
        except OSError as error:
            raise InvalidInputError(f"cannot read {self._path}: {error.strerror}") from None

    def write(self, event: Event) -> None:
        """Add an event. A failure to write is reported once, and does not stop the run."""
        try:
            if not self._is_broken and event.kind not in _PASSING:
                self._add(self._file or self._open(), event)
        except OSError as error:  # a full disk must not abort the robot's task
            self._is_broken = True
            print(f"The log {self._path} ends here: {error.strerror}", file=sys.stderr)

    def close(self) -> None:
        """Close the file, which a later event opens again."""
        if file := self._file:
            with suppress(OSError), file:  # `write` has reported it, or a pipe has no position
                self._size_at_close = file.tell()
        self._file = None

    def _add(self, file: IO[bytes], event: Event) -> None:
        line = json.dumps(asdict(event) | ({"session": self._session} if self._session else {}))
        if len(self._key) > 8:  # a short key is a placeholder, and may be an ordinary word
            line = line.replace(json.dumps(self._key)[1:-1], "[key]")
        file.write(line.encode() + b"\n")
        file.flush()

    def _open(self) -> IO[bytes]:
        self._file = file = open(self._path, "ab")  # noqa: SIM115
        size = os.path.getsize(self._path) if os.path.isfile(self._path) else 0
        if size == self._size_at_close:  # nobody else has written, so the session goes on
            return file
        cut_line = _repair_last_line(self._path) if size else ""
        self._session = size and os.path.getsize(self._path)  # no two start at the same byte
        if self._session:
            self._add(file, Event("appended", 0, {"cut_line": cut_line} if cut_line else {}))
        else:
            file.write(_HEADER)
        return file


def is_log(path: str) -> bool:
    """Tell whether a file starts with the header of a log, of any version."""
    with suppress(OSError):
        return os.path.isfile(path) and _is_header(_parse_object(_first_line(path)))
    return False


def load_log(path: FilePath) -> list[Event]:
    """Return the events of a log, session by session. A last line that was cut is left out."""
    return [event for session in load_sessions(path) for event in session]


def load_sessions(path: FilePath) -> list[list[Event]]:
    """Return the events of each command or engine that wrote to a log, the earliest first."""
    sessions: dict[tuple[int, int], list[Event]] = {}
    checked: set[str] = set()  # a long run repeats a few events, and the schema is slow to apply
    headers = 0  # logs that were joined have several
    for line in _lines(path):
        fields = line.data
        if not headers or _is_header(fields):
            validate(line, "log", part="header")
            headers += 1
            continue
        if (content := _content_without_time(fields)) not in checked:
            validate_event(line)
            checked.add(content)
        event = Event(fields["kind"], fields["time"], fields["data"])
        sessions.setdefault((headers, fields.get("session", 0)), []).append(event)
    return list(sessions.values()) or [[]]


def _lines(path: FilePath) -> Iterator[Document]:
    """Yield each line's JSON object. A broken line is an error, unless it is the last."""
    source = os.fspath(path)
    try:
        if os.path.getsize(path) > MAX_BYTES:
            raise InvalidInputError(f"{source}: the log is over the limit of {MAX_BYTES:,} bytes")
        with open(path, "rb") as file:
            content = file.read(MAX_BYTES)
    except OSError as error:
        raise InvalidInputError(f"{source}: {error.strerror}") from None
    text = content.decode(json.detect_encoding(content), errors="replace")
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not lines:
        raise InvalidInputError(f"{source}: it is empty")
    for number, line in lines:
        if (fields := _parse_object(line)) is not None:
            yield Document(f"{source}:{number}", fields)
        elif number != lines[-1][0] or len(lines) == 1:
            raise InvalidInputError(f"{source}:{number}: not a line of a log")


def _content_without_time(fields: dict[str, Any]) -> str:
    return repr({**fields, "time": type(fields.get("time"))})


def _require_log(path: str) -> None:
    """Refuse a file that holds anything but a log of this version, or the start of its header."""
    if not os.path.isfile(path):
        return
    line = _first_line(path)
    if _HEADER.startswith(line):
        return
    if not _is_header(header := _parse_object(line)):
        raise InvalidInputError(f"{path} is no bt-llm log in UTF-8; name another file for the log")
    validate(Document(path, header), "log", part="header")


def _repair_last_line(path: str) -> str:
    """End the file with a whole line. Remove and return a last line that a crash has cut.

    Readers tolerate a broken line only at the end, so nothing may be appended after one.
    """
    with open(path, "r+b") as file:
        start, line = _last_line(file)
        if _parse_object(line.decode("utf-8-sig", errors="replace")) is None:
            file.truncate(start)
            return line.decode(errors="replace").strip()
        if not line.endswith(b"\n"):
            file.write(b"\n")
        return ""


def _last_line(file: IO[bytes]) -> tuple[int, bytes]:
    """Return where the last line that is not blank starts, and everything from there on."""
    size, length = file.seek(0, os.SEEK_END), 4096
    while True:
        offset = file.seek(max(0, size - length))
        tail = file.read()
        start = tail.rstrip().rfind(b"\n") + 1
        if start or not offset:
            return offset + start, tail[start:]
        length *= 2


def _first_line(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.readline(_MAX_HEADER_BYTES)


def _is_header(fields: dict[str, Any] | None) -> bool:
    return fields is not None and fields.get("log") == "bt-llm"


def _parse_object(line: str | bytes) -> dict[str, Any] | None:
    """Return the JSON object on a line, if it holds one. Bytes are read as UTF-8."""
    try:
        fields = json.loads(line.decode("utf-8-sig") if isinstance(line, bytes) else line)
    except (ValueError, RecursionError):
        return None
    return fields if isinstance(fields, dict) else None
