"""True probabilities of given continuations from llama.cpp's server, embedded or not."""

from collections.abc import Callable, Collection, Mapping
from functools import lru_cache, partial
from itertools import islice
from typing import Any

from bt_llm.llm.model import NoProbabilities, Scores
from bt_llm.llm.trie_search import TokenPath, TrieSearch

_RANKED = 3  # the best text and its runners-up
_MARGIN = 0.02  # a runner-up below this share of the winner is not worth its time
_TOKENS_LISTED = 100
_ALL_TOKENS = 1_000_000
_BIAS = 200
_CONTEXT_CHARACTERS = 2

Post = Callable[..., Any]  # from a path and the fields of a request to the answer


class TrieScorer:
    """Scores the best texts token by token, since llama.cpp tells nothing of a prompt's tokens."""

    def __init__(self, post: Post) -> None:
        self._post = post
        self._tokenize = lru_cache(maxsize=20_000)(self.tokens)

    def score(self, prompt: str, weights: Mapping[str, float], **settings: Any) -> Scores:
        """Return the scores that `ScoringModel.score` promises, or raise NoProbabilities."""
        start, asked = self.tokens(prompt, is_start=True), []

        def next_tokens(prefix: TokenPath, wanted: Collection[int]) -> dict[int, float]:
            asked.append(prefix)
            complete = partial(self._post, "/completion", prompt=(*start, *prefix), **settings)
            # The server reports nothing of a token that ends within a character.
            found = _sample_token(complete, wanted, _TOKENS_LISTED)
            found = found or _sample_token(complete, self._tokenize("a"), _ALL_TOKENS)
            if found.keys().isdisjoint(wanted):
                raise NoProbabilities
            return found

        # On its own, a text may be split otherwise than after the prompt.
        context = prompt[-_CONTEXT_CHARACTERS:]
        skipped = len(self._tokenize(context))
        search = TrieSearch(
            {t: self._tokenize(context + t)[skipped:] for t in weights}, next_tokens
        )
        found = dict(islice(search.ranked(weights, _MARGIN), _RANKED))
        found.update(islice(search.ranked(dict.fromkeys(weights, 1), _MARGIN), 1))
        return Scores(found, (len(start), len(asked)))

    def tokens(self, text: str, *, is_start: bool = False) -> TokenPath:
        """Return the tokens of plain text, in which nothing counts as a mark of a chat."""
        reply = self._post("/tokenize", content=text, add_special=is_start, parse_special=False)
        return tuple(reply["tokens"])


def _sample_token(complete: Post, favoured: Collection[int], listed: int) -> dict[int, float]:
    """Return the next token's log-probabilities, from before the bias for `favoured`."""
    bias = [[token, _BIAS] for token in favoured]
    reply = complete(n_predict=1, n_probs=listed, logit_bias=bias, temperature=0)
    steps = reply.get("completion_probabilities", [])[:1]
    return {e["id"]: float(e["logprob"]) for s in steps for e in (s, *s["top_logprobs"])}
