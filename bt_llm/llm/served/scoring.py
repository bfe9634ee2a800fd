"""True probabilities of given continuations, from the servers that can tell them."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import openai
from openai.types import Completion

from bt_llm.llm.model import NoProbabilities, Scores
from bt_llm.llm.served.errors import ServerError
from bt_llm.llm.trie_scorer import TrieScorer

_ROUNDING = 0.001  # by which a log-probability may exceed 0
_NOT_OFFERED = (400, 404, 405, 422, 501)


class Scorer:
    """Scores texts that may follow a prompt, in the way that the server allows."""

    def __init__(self, client: openai.OpenAI, native: openai.OpenAI, model: str) -> None:
        self._client = client
        self._native = native
        self._model = model
        self._trie = TrieScorer(self._post)

    def score(self, prompt: str, weights: Mapping[str, float]) -> Scores:
        """Return the scores that `ScoringModel.score` promises, or raise NoProbabilities."""
        try:
            scores = (self._trie.score if self._is_llama_cpp else self._echo)(prompt, weights)
        except (AttributeError, LookupError, TypeError):
            raise NoProbabilities from None
        if not all(value <= _ROUNDING for value in scores.log_probabilities.values()):
            raise NoProbabilities
        return scores

    @cached_property
    def _is_llama_cpp(self) -> bool:
        try:
            properties = self._native.get("/props", cast_to=object)
        except openai.APIStatusError:
            return False
        return isinstance(properties, dict) and "default_generation_settings" in properties

    def _post(self, path: str, **body: Any) -> Any:
        return self._native.post(path, body=body, cast_to=object)

    def _echo(self, prompt: str, weights: Mapping[str, float]) -> Scores:
        """Score all texts at once, as vLLM allows: it gives the probabilities of prompt tokens."""
        texts = list(weights)
        settings = {"echo": True, "logprobs": 1, "max_tokens": 1}
        body = {"model": self._model, "prompt": [prompt + text for text in texts], **settings}
        try:
            completion: Any = self._client.post("/completions", body=body, cast_to=Completion)
        except openai.APIStatusError as error:
            if error.status_code in _NOT_OFFERED and not ServerError.of(error).is_too_long:
                raise NoProbabilities from None
            raise
        found, read, scored = {}, 0, 0
        for choice in completion.choices:
            text, offsets = texts[choice.index], choice.logprobs.text_offset
            # vLLM's offsets add up the texts of tokens, with that of a BOS token. So they are
            # counted back from the generated token, which is the last.
            own = [i for i, at in enumerate(offsets[:-1]) if offsets[-1] - at <= len(text)]
            if not (own and choice.text.startswith(prompt + text)):
                raise NoProbabilities
            found[text] = sum(choice.logprobs.token_logprobs[index] for index in own)
            read, scored = own[0], scored + len(own)
        if len(found) < len(texts):
            raise NoProbabilities
        return Scores(found, (read, scored))
