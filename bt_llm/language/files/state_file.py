"""The file in which an engine keeps its state. One process has it at a time."""

import json
import os
from pathlib import Path

from bt_llm.errors import InvalidInputError
from bt_llm.language.files.documents import (
    Document,
    FilePath,
    read_text,
    remove_partial_writes,
    write_text,
)
from bt_llm.language.files.schemas import validate

MAX_BYTES = 200_000_000


class StateFile:
    """Holds a lock on the file until it is closed, or until the process dies."""

    def __init__(self, path: FilePath) -> None:
        import fcntl  # which Windows lacks, and only this needs

        self.path = Path(os.path.realpath(os.path.expanduser(path)))
        self._written = ""
        # The file itself is replaced on every write, so a lock on it would be lost.
        lock = self.path.with_name(f".{self.path.name}.lock")
        try:
            self._lock = lock.open("a")
        except OSError as error:
            raise InvalidInputError(f"cannot write {self.path}: {error.strerror}") from None
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._lock.close()
            raise InvalidInputError(
                f"{self.path}: another bt-llm is running with this state"
            ) from None
        remove_partial_writes(self.path)

    def read(self) -> Document | None:
        """Return the checked content, or None if there is no file yet."""
        if not self.path.exists():
            return None
        try:
            document = Document(str(self.path), json.loads(read_text(self.path, MAX_BYTES)))
        except (ValueError, RecursionError) as error:
            raise InvalidInputError(f"{self.path}: this is no state file: {error}") from None
        validate(document, "state")
        return document

    def write(self, text: str) -> None:
        """Replace the content, so that a crash or a power cut leaves the old or the new."""
        if text != self._written and not self._lock.closed:
            write_text(self.path, text)
            self._written = text

    def delete_if_at_rest(self) -> None:
        """Delete the file, unless an action may be going on or anything is left to do."""
        if (document := self.read()) and not any(
            map(document.data.get, ("actions", "tasks", "robot"))
        ):
            self.path.unlink()

    def close(self) -> None:
        """Let another process have the file."""
        self._lock.close()
