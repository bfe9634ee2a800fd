"""True probabilities of given continuations, from the servers that can tell them."""

from collections.abc import Collection, Mapping
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

import openai
from openai.types import Completion

from bt_llm.llm.model import Scores
from bt_llm.llm.served.errors import ServerError
from bt_llm.llm.served.trie_search import TokenPath, TrieSearch

_RANKED = 3  # the best text and its runners-up
_MARGIN = 0.02  # a runner-up below this share of the winner is not worth its time
_TOKENS_LISTED = 100
_ALL_TOKENS = 1_000_000
_BIAS = 200
_CONTEXT_CHARACTERS = 2
_ROUNDING = 0.001  # by which a log-probability may exceed 0
_NOT_OFFERED = (400, 404, 405, 422, 501)


class NoProbabilities(Exception):
    """The server does not give the probability of a text."""


class Scorer:
    """Scores texts that may follow a prompt, in the way that the server allows."""

    def __init__(self, client: openai.OpenAI, native: openai.OpenAI, model: str) -> None:
        self._client = client
        self._native = native
        self._model = model
        self._tokenize = lru_cache(maxsize=20_000)(self._tokenize_uncached)

    def score(self, prompt: str, weights: Mapping[str, float]) -> Scores:
        """Return the scores that `ScoringModel.score` promises, or raise NoProbabilities."""
        try:
            scores = (self._search if self._is_llama_cpp else self._echo)(prompt, weights)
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

    def _search(self, prompt: str, weights: Mapping[str, float]) -> Scores:
        """Score the best texts token by token, as llama.cpp allows."""
        start, asked = self._tokenize_uncached(prompt, is_start=True), []

        def next_tokens(prefix: TokenPath, wanted: Collection[int]) -> dict[int, float]:
            asked.append(prefix)
            return self._next_tokens((*start, *prefix), wanted)

        # On its own, a text may be split otherwise than after the prompt.
        context = prompt[-_CONTEXT_CHARACTERS:]
        skipped = len(self._tokenize(context))
        search = TrieSearch(
            {t: self._tokenize(context + t)[skipped:] for t in weights}, next_tokens
        )
        found = dict(islice(search.ranked(weights, _MARGIN), _RANKED))
        found.update(islice(search.ranked(dict.fromkeys(weights, 1), _MARGIN), 1))
        return Scores(found, (len(start), len(asked)))

    def _next_tokens(self, prompt: TokenPath, wanted: Collection[int]) -> dict[int, float]:
        # Of a token that ends within a character the server reports nothing, so another is picked.
        found = self._sample_token(prompt, wanted, _TOKENS_LISTED)
        found = found or self._sample_token(prompt, self._tokenize("a"), _ALL_TOKENS)
        if found.keys().isdisjoint(wanted):
            raise NoProbabilities
        return found

    def _sample_token(
        self, prompt: TokenPath, favoured: Collection[int], listed: int
    ) -> dict[int, float]:
        """Return the next token's log-probabilities, from before the bias for `favoured`."""
        settings = {"logit_bias": [[token, _BIAS] for token in favoured], "temperature": 0}
        reply = self._post("/completion", prompt=prompt, n_predict=1, n_probs=listed, **settings)
        steps = reply.get("completion_probabilities", [])[:1]
        return {e["id"]: float(e["logprob"]) for s in steps for e in (s, *s["top_logprobs"])}

    def _tokenize_uncached(self, text: str, *, is_start: bool = False) -> TokenPath:
        reply = self._post("/tokenize", content=text, add_special=is_start, parse_special=False)
        return tuple(reply["tokens"])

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
