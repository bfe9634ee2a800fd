"""A run's events in a file of JSON Lines: a header, and then one event on each line."""

import json
import os
import sys
from dataclasses import asdict
from typing import IO

from bt_llm.errors import InvalidInputError
from bt_llm.events import Event
from bt_llm.language.documents import Document
from bt_llm.language.schemas import VERSION, validate

MAX_BYTES = 500_000_000
_HEADER = json.dumps({"log": "bt-llm", "version": VERSION})
_MARK = b'{"log": "bt-llm"'


class LogWriter:
    """Opens its file at the first event, so that bad input leaves an earlier log as it was."""

    def __init__(self, path: "str | os.PathLike[str]") -> None:
        self._path = os.path.expanduser(path)
        self._file: IO[str] | None = None
        self._has_begun = self._is_broken = False
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        exists, folder = os.path.exists(self._path), os.path.dirname(self._path) or "."
        is_a_file = self._path and os.path.isdir(folder) and not os.path.isdir(self._path)
        if not is_a_file or not os.access(self._path if exists else folder, os.W_OK):
            raise InvalidInputError(f"cannot write {self._path}: name a file in a writable folder")
        if os.path.isfile(self._path):
            with open(self._path, "rb") as file:
                if file.read(len(_MARK)) not in (b"", _MARK):
                    raise InvalidInputError(f"{self._path} is no log, and would be overwritten")

    def write(self, event: Event) -> None:
        line = json.dumps(asdict(event))
        if len(self._key) > 8:  # a short one is a placeholder, and may be a word
            line = line.replace(json.dumps(self._key)[1:-1], "[key]")
        try:
            if not self._is_broken:
                print(line, file=self._file or self._open(), flush=True)
        except OSError as error:  # a full disk is no reason to drop what the robot is holding
            self._is_broken = True
            print(f"The log {self._path} ends here: {error.strerror}", file=sys.stderr)

    def close(self) -> None:
        if self._file and not self._is_broken:
            self._file.close()
        self._file = None

    def _open(self) -> IO[str]:
        self._file = open(self._path, "a" if self._has_begun else "w", encoding="utf-8")  # noqa: SIM115
        if not self._has_begun:
            print(_HEADER, file=self._file)
        self._has_begun = True
        return self._file


def load_log(path: "str | os.PathLike[str]") -> list[Event]:
    """The events of a log. A last line that was cut short is left out."""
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
    records = []
    for number, line in lines:
        try:
            records.append(Document(f"{source}:{number}", json.loads(line)))
        except (ValueError, RecursionError):
            if number != lines[-1][0] or not records:
                raise InvalidInputError(f"{source}:{number}: not a line of a log") from None
    if not records:
        raise InvalidInputError(f"{source}: it is empty")
    validate(records[0], "log", part="header")
    for record in records[1:]:
        validate(record, "log", part="event")
    return [Event(r.data["kind"], r.data["time"], r.data["data"]) for r in records[1:]]
