"""A GGUF model on this machine, reached through the same client as a served one."""

import json
import secrets
import subprocess
import sys
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from bt_llm.errors import InvalidInputError, UnreachableError
from bt_llm.llm.embedded.store import cache_folder
from bt_llm.llm.model import Message, ModelReply, ModelRequest, Scores
from bt_llm.llm.served.dialects import CONTEXT_TOKENS


class EmbeddedModel:
    """Starts llama.cpp's server in a child process, and sends it one request at a time."""

    def __init__(self, file: Path, say: Callable[[str], None], seconds: float) -> None:
        self._say = say
        self._last: ModelRequest | None = None  # the request in the server's memory
        self._lock = threading.Lock()  # the server has one slot, and a request may be abandoned
        key = secrets.token_urlsafe()
        folder = cache_folder("prefixes")
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            self._process = subprocess.Popen(
                [sys.executable, str(Path(__file__).with_name("server_process.py"))],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                start_new_session=True,  # Ctrl-C at the terminal is for the engine alone
            )
            self._stop = weakref.finalize(self, _stop, self._process)
            settings = {"model": file, "prefixes": folder, "key": key, "context": CONTEXT_TOKENS}
            print(json.dumps(settings, default=str), file=self._process.stdin, flush=True)

            # The SDK takes a second to import, which passes while the weights load.
            from bt_llm.llm.embedded.prompt_cache import PromptCache
            from bt_llm.llm.served.client import ServedModel

            assert self._process.stdout is not None
            address, _, load_seconds = self._process.stdout.readline().partition(" ")
            if not address:
                self._stop()
                log.seek(0)
                raise InvalidInputError(f"{file}: llama.cpp cannot load it: {log.readline():.300}")
        self.load_seconds = float(load_seconds)
        self.served = ServedModel(file.stem, f"{address}/v1", key, seconds, say, embedded=True)
        self._cache = PromptCache(folder, file, self.served.native)
        self._switches = template_switches(file.name)

    def reply(self, request: ModelRequest) -> ModelReply:
        """Return the model's reply, with its thinking switched off."""
        system, *rest = request.preamble
        system = Message(role=system["role"], content=system["content"] + self._switches)
        request = replace(request, preamble=(system, *rest))
        with self._prepared_for(request):
            return self.served.reply(request)

    def score(self, request: ModelRequest, weights: Mapping[str, float]) -> Scores:
        """Return how likely some of the weighted texts are to come next."""
        with self._prepared_for(request):
            return self.served.score(request, weights)

    @contextmanager
    def _prepared_for(self, request: ModelRequest) -> Iterator[None]:
        """Lock the server and restore the closest saved prompt. Save a new prompt afterwards."""
        if self._process.poll() is not None:
            raise UnreachableError("the embedded model has stopped; it may have run out of memory")
        with self._lock:
            is_new_chat = not self._last or request.preamble != self._last.preamble
            if self._last and is_new_chat:  # two conversations may be taking turns
                self._cache.save(self._last)
            unsaved = is_new_chat and not self._cache.restore(request)
            if unsaved:
                self._say("Reading a new prompt. It is slow once, and then kept on disk.")
            self._last = request
            yield
            if unsaved:
                self._cache.save(request)

    def close(self) -> None:
        """Stop the server process."""
        self.served.close()
        self._stop()


def _stop(process: "subprocess.Popen[str]") -> None:
    process.kill()
    process.communicate()


def template_switches(name: str) -> str:
    """Return what to append to the system message of the model with this name."""
    # SmolLM3's template thinks aloud, and opens with a date that would spoil a saved prompt.
    return " /system_override /no_think" if "smollm3" in name.lower() else ""
