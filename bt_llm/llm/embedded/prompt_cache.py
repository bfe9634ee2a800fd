"""The model's state after it has read a prompt: in the server's slots, and on disk."""

import hashlib
import secrets
from contextlib import suppress
from pathlib import Path

from bt_llm.llm.embedded.server import SLOTS, Rejected, Server
from bt_llm.llm.model import ModelRequest

_FILES_KEPT = 12
_SCENES_KEPT = 3  # of one preamble, so that many scenes do not push out the other prompts


class PromptCache:
    """Gives each preamble a slot, and keeps a file per model, preamble and scene.

    The server compares a slot's prompt token by token, so a stale one only costs time.
    """

    def __init__(self, folder: Path, model: Path, server: Server) -> None:
        self._folder = folder
        self._model = (model.resolve(), model.stat().st_mtime_ns)
        self._server = server
        self._slots: dict[str, int] = {}  # by preamble, with the latest in use last
        self._unsaved: set[str] = set()  # so that a full disk is reported once for a preamble

    def slot_for(self, request: ModelRequest) -> int:
        """Return the slot that has the request's preamble, or load the closest file into one."""
        preamble = _digest(request.preamble)
        if (slot := self._slots.pop(preamble, None)) is None:
            is_full = len(self._slots) == SLOTS
            slot = self._slots.pop(next(iter(self._slots))) if is_full else len(self._slots)
            self._restore(request, slot)
        self._slots[preamble] = slot
        return slot

    def is_new(self, request: ModelRequest) -> bool:
        """Tell whether the request's preamble has yet to be saved, with any scene."""
        _, same_preamble, _ = self._patterns(request)
        return same_preamble not in self._unsaved and not any(self._folder.glob(same_preamble))

    def save(self, request: ModelRequest, slot: int) -> None:
        """Save a slot for this request, and delete the oldest files. It may raise OSError."""
        name, same_preamble, _ = self._patterns(request)
        self._unsaved.add(same_preamble)
        partial = self._folder / f"{secrets.token_hex(8)}.partial"
        try:
            self._server.post(f"/slots/{slot}?action=save", filename=partial.name)
            partial.replace(self._folder / name)
            self._unsaved.remove(same_preamble)
        finally:
            partial.unlink(missing_ok=True)
        with suppress(FileNotFoundError):  # another process is deleting them too
            for pattern, kept in ((same_preamble, _SCENES_KEPT), ("*", _FILES_KEPT)):
                for file in self._newest_first(pattern)[kept:]:
                    file.unlink()

    def _restore(self, request: ModelRequest, slot: int) -> None:
        with suppress(Rejected, OSError):
            for pattern in self._patterns(request):
                for file in self._newest_first(pattern):
                    self._server.post(f"/slots/{slot}?action=restore", filename=file.name)
                    file.touch()
                    return

    def _patterns(self, request: ModelRequest) -> list[str]:
        """Return the request's file name, and patterns for files that share less and less."""
        parts = self._model, request.preamble[0], request.preamble, request.scene
        model, system, preamble, scene = map(_digest, parts)
        ends = f"{preamble}-{scene}", f"{preamble}-*", "*"
        return [f"{model}-{system}-{end}.bin" for end in ends]

    def _newest_first(self, pattern: str) -> list[Path]:
        return sorted(self._folder.glob(pattern), key=lambda file: -file.stat().st_mtime)


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]
