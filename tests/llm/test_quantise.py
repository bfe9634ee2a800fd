"""Rounding a model's weights, checked by the gguf package's own reader."""

import gguf
import numpy as np
import pytest
from gguf import GGMLQuantizationType as Kind

from bt_llm.llm.embedded.quantise import kind_for, quantise


def error_of(kind):
    weights = np.random.default_rng(0).normal(size=(8, 512)).astype(np.float32)
    return np.sqrt(np.mean((gguf.dequantize(quantise(weights, kind), kind) - weights) ** 2))


def test_each_rounding_loses_less_than_the_plainer_one():
    assert 0.1 > error_of(Kind.Q4_0) > error_of(Kind.Q4_K) > error_of(Kind.Q6_K) > 0


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("token_embd.weight", Kind.Q6_K),
        ("blk.0.ffn_down.weight", Kind.Q6_K),
        ("blk.4.ffn_down.weight", Kind.Q4_K),
        ("blk.6.attn_v.weight", Kind.Q6_K),
        ("blk.0.attn_q.weight", Kind.Q4_K),
    ],
)
def test_the_mixture_is_that_of_q4_k_m(name, kind):
    assert kind_for(name, (2048, 2048), {"hidden_size": 2048, "num_hidden_layers": 36}) == kind
