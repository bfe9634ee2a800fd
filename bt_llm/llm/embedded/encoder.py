"""Sentence embeddings from all-MiniLM-L6-v2, a BERT so small that numpy runs it in milliseconds."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from gguf.utility import SafetensorsLocal
from tokenizers import Tokenizer

_LAYERS, _HEADS = 6, 12

Array = np.ndarray[Any, Any]


class Encoder:
    """Turns short texts into unit vectors, and remembers each."""

    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._weights = {
            name: np.asarray(tensor.mmap_bytes()).view(np.float32).reshape(tensor.shape)
            for name, tensor in SafetensorsLocal(folder / "model.safetensors").tensors.items()
            if tensor.dtype == "F32"
        }
        self._vectors: dict[str, Array] = {}

    def similarities(self, text: str, others: Sequence[str]) -> list[float]:
        """Return the cosine similarity of a text to each of the others."""
        new = {each for each in (text, *others) if each not in self._vectors}
        tokens = {each: self._tokenizer.encode(each).ids for each in new}
        # Texts of one length make a batch that needs no padding.
        by_length = sorted(new, key=lambda each: len(tokens[each]))
        for _, group in groupby(by_length, key=lambda each: len(tokens[each])):
            batch = list(group)
            vectors = self._encode(np.array([tokens[each] for each in batch]))
            self._vectors.update(zip(batch, vectors, strict=True))
        return [float(self._vectors[text] @ self._vectors[other]) for other in others]

    def _encode(self, tokens: Array) -> Array:
        def table(name: str) -> Array:
            return self._weights[f"embeddings.{name}_embeddings.weight"]

        x = table("word")[tokens] + table("position")[: tokens.shape[1]] + table("token_type")[0]
        x = self._norm(x, "embeddings")
        for layer in (f"encoder.layer.{index}" for index in range(_LAYERS)):
            attended = self._linear(self._attention(x, layer), f"{layer}.attention.output.dense")
            x = self._norm(x + attended, f"{layer}.attention.output")
            wide = self._linear(x, f"{layer}.intermediate.dense")
            gelu = wide * (1 + np.tanh(0.7978846 * wide * (1 + 0.044715 * wide * wide))) / 2
            x = self._norm(x + self._linear(gelu, f"{layer}.output.dense"), f"{layer}.output")
        mean = x.mean(axis=1)
        return np.asarray(mean / np.linalg.norm(mean, axis=1, keepdims=True))

    def _attention(self, x: Array, layer: str) -> Array:
        query, key, value = (
            self._linear(x, f"{layer}.attention.self.{part}")
            .reshape(*x.shape[:2], _HEADS, -1)
            .swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(2, 3) / query.shape[-1] ** 0.5
        weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
        mixed = weights / weights.sum(axis=-1, keepdims=True) @ value
        return np.asarray(mixed.swapaxes(1, 2).reshape(x.shape))

    def _linear(self, x: Array, name: str) -> Array:
        flat = x.reshape(-1, x.shape[-1]) @ self._weights[f"{name}.weight"].T
        return np.asarray(flat.reshape(*x.shape[:-1], -1) + self._weights[f"{name}.bias"])

    def _norm(self, x: Array, name: str) -> Array:
        scale, shift = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        centred = x - x.mean(axis=-1, keepdims=True)
        return np.asarray(centred / np.sqrt(x.var(axis=-1, keepdims=True) + 1e-12) * scale + shift)
