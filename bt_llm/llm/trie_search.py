"""The likeliest of many continuations, found without scoring them all.

A continuation can only get less likely as it gets longer. So a best-first walk of the trie of their
tokens meets them in the order of their scores, and can stop at any time.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import count

_ROUNDING = 1e-4  # in a sum of probabilities

TokenPath = tuple[int, ...]
# After a prefix, the log-probabilities of some tokens, the likeliest of those asked for among them.
NextTokens = Callable[[TokenPath, Collection[int]], Mapping[int, float]]


class TrieSearch:
    """Ranks tokenized texts, and asks for as few next-token probabilities as it can."""

    def __init__(self, tokens: Mapping[str, TokenPath], ask: NextTokens) -> None:
        self._tokens = tokens
        self._ask = ask
        self._known: dict[TokenPath, dict[int, float]] = defaultdict(dict)

    def ranked(self, weights: Mapping[str, float], margin: float) -> Iterator[tuple[str, float]]:
        """Yield texts with their log-probabilities, in order of probability times weight.

        It ends where that product falls below `margin` times the winner's.
        """
        logs = {text: math.log(weight) for text, weight in weights.items() if weight > 0}
        frontier: list[tuple[float, int, TokenPath, float, list[str]]] = []
        order, floor = count(), None

        def push(prefix: TokenPath, spent: float, texts: list[str], at_most: float = 0) -> None:
            if texts:
                bound = spent + at_most + max(logs[text] for text in texts)
                heapq.heappush(frontier, (-bound, next(order), prefix, spent, texts))

        push((), 0, list(logs))
        while frontier and (floor is None or -frontier[0][0] >= floor):
            cost, _, prefix, spent, texts = heapq.heappop(frontier)
            ended = [text for text in texts if self._tokens[text] == prefix]
            if ended == texts and len(texts) == 1:
                floor = math.log(margin) - cost if floor is None else floor
                yield texts[0], spent
                continue
            branches = defaultdict(list)
            for text in texts:
                if text in ended:
                    push(prefix, spent, [text])
                else:
                    branches[self._tokens[text][len(prefix)]].append(text)
            known = self._known[prefix]
            if branches and known.keys().isdisjoint(branches):
                known.update(self._ask(prefix, branches))
            for token in [token for token in branches if token in known]:
                push((*prefix, token), spent + known[token], branches.pop(token))
            if others := [text for rest in branches.values() for text in rest]:
                left = max(1 - sum(map(math.exp, known.values())), 0) + _ROUNDING
                push(prefix, spent, others, math.log(left))
