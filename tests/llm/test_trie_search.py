"""The search for the likeliest continuations, against scoring them all."""

import math
import random

import pytest
from helpers import seeds

from bt_llm.llm.trie_search import TrieSearch


def test_the_fast_search_ranks_as_scoring_every_candidate_does():
    asked = scored = 0
    for seed, rng in seeds(200):
        lengths = [rng.randint(1, 4) for _ in range(40)]
        tokens = {f"t{i}": tuple(rng.choices(range(6), k=n)) for i, n in enumerate(lengths)}
        weights = {text: rng.choice([0, rng.random()]) for text in tokens} | {"t0": 0.1}

        def model(prefix, seed=seed):
            odds = random.Random(f"{seed} {prefix}").sample([2.7**-n for n in range(12)], 8)
            return {token: math.log(each / sum(odds)) for token, each in enumerate(odds)}

        def ask(prefix, wanted, model=model):
            nonlocal asked
            asked += 1
            every = model(prefix)
            listed = [max(wanted, key=every.get), *sorted(every, key=every.get)[-2:]]
            return {token: every[token] for token in listed}

        say = {t: sum(model(ids[:n])[i] for n, i in enumerate(ids)) for t, ids in tokens.items()}
        combined = {t: math.exp(say[t]) * weights[t] for t in tokens}
        best = max(combined.values())
        expected = sorted((c for c in combined.values() if c >= 0.05 * best), reverse=True)
        found = dict(TrieSearch(tokens, ask).ranked(weights, 0.05))
        assert [combined[text] for text in found] == pytest.approx(expected), seed
        assert found == pytest.approx({text: say[text] for text in found})
        scored += sum(lengths)
    assert asked < scored / 5
