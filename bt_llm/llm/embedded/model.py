"""A GGUF model on this machine."""

import math
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from bt_llm.errors import InvalidInputError
from bt_llm.llm.embedded.cores import default_threads
from bt_llm.llm.embedded.prompt_cache import PromptCache
from bt_llm.llm.embedded.prompts import Prompts
from bt_llm.llm.embedded.server import Rejected, Server
from bt_llm.llm.embedded.store import cache_folder
from bt_llm.llm.model import (
    CONTEXT_TOKENS,
    REPLY_TOKENS,
    TOKENS_LISTED,
    ModelReply,
    ModelRequest,
    Progress,
    Scores,
)
from bt_llm.llm.trie_scorer import TrieScorer

_FIRST_CONTEXT = 5_120  # all of it is cleared as the model loads, so it grows only when it must
_WORTH_SAVING = 100  # tokens that were read
_LONG_SECONDS = 2.0  # of reading, which is then shown


class EmbeddedModel:
    """Runs llama.cpp's server in a child process, and sends it one request at a time."""

    def __init__(
        self, file: Path, say: Callable[[str], None], seconds: float, threads: int | None = None
    ) -> None:
        self._file, self._say, self._seconds = file, say, seconds
        self._threads = threads or default_threads()
        self._lock = threading.Lock()  # an abandoned request may still be under way
        self.tokens_read = 0  # for the last request, beyond those that were cached
        self._start(_FIRST_CONTEXT)

    def reply(self, request: ModelRequest) -> ModelReply:
        """Return the model's reply, with its thinking switched off."""
        limit = {"n_predict": REPLY_TOKENS}
        limit |= {"n_predict": 1, "n_probs": TOKENS_LISTED} if request.wants_one_word else {}
        with self._lock:
            prompt, grammar = self._prompts.tokens(request), self._prompts.grammar(request)
            with self._slot_for(request, len(prompt) + limit["n_predict"]) as slot:
                return self._complete(request, prompt, id_slot=slot, grammar=grammar, **limit)

    def score(self, request: ModelRequest, weights: Mapping[str, float]) -> Scores:
        """Return how likely some of the weighted texts are to come next."""
        with self._lock:
            prompt = list(self._scorer.tokens(request.text, is_start=True))
            with self._slot_for(request, len(prompt) + REPLY_TOKENS) as slot:
                self._complete(request, prompt, id_slot=slot, n_predict=0)  # shows the progress
                return self._scorer.score(request.text, weights, id_slot=slot)

    def close(self) -> None:
        """Stop the server process."""
        self._server.close()

    def _start(self, context: int) -> None:
        folder = cache_folder("prefixes")
        self._server = Server(self._file, folder, context, self._threads, self._seconds)
        self._cache = PromptCache(folder, self._file, self._server)
        self._prompts = Prompts(self._server, self._file.name)
        self._scorer = TrieScorer(self._server.post)

    @contextmanager
    def _slot_for(self, request: ModelRequest, tokens: int) -> Iterator[int]:
        """Yield a slot with room, and with as much as is known of the prompt. Save a new one."""
        if tokens > CONTEXT_TOKENS:
            raise InvalidInputError(
                f"the domain, the scene and the instruction are too long for {self._file.stem}"
            )
        if tokens > self._server.context:
            self._server.close()
            self._start(2 ** math.ceil(math.log2(tokens)))
        slot = self._cache.slot_for(request)
        if is_new := self._cache.is_new(request):
            self._say("Reading a new prompt. It is slow once, and then kept on disk.")
        yield slot
        if is_new or (request.scene and self.tokens_read >= _WORTH_SAVING):
            try:
                self._cache.save(request, slot)
            except (Rejected, OSError):
                self._say(f"The prompt could not be saved in {cache_folder('prefixes')}.")

    def _complete(self, request: ModelRequest, prompt: list[int], **settings: Any) -> ModelReply:
        """Have the server continue the prompt, and report how far it has got."""
        stream = partial(self._server.stream, "/completion", temperature=0, return_progress=True)
        text, first = "", {}
        with closing(stream(prompt=prompt, **settings)) as parts:
            for part in parts:
                if reading := _reading(part.get("prompt_progress")):
                    request.report(reading)
                for step in part.get("completion_probabilities", ())[:1]:
                    first = {e["token"]: math.exp(e["logprob"]) for e in step["top_logprobs"]}
                text += part["content"]
                if part["content"] and not request.wants_one_word:
                    request.report(Progress(text=text.strip()))
        self.tokens_read = part["timings"]["prompt_n"]
        is_cut = part["stop_type"] == "limit" and not request.wants_one_word
        return ModelReply(text, is_cut, (len(prompt), part["tokens_predicted"]), first_tokens=first)


def _reading(progress: Mapping[str, int] | None) -> Progress | None:
    """Return the server's report on reading, if that takes long."""
    if not progress or not (read := progress["processed"] - progress["cache"]):
        return None
    total, seconds = progress["total"] - progress["cache"], progress["time_ms"] / 1000
    left = seconds * (total - read) / read
    return Progress(read, total, round(left, 1)) if seconds + left > _LONG_SECONDS else None
