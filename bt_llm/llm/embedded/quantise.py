"""Rounds a model's weights as llama.cpp's Q4_K_M does. docs/benchmarks.md compares the others."""

import ctypes
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Kind

_NARROWEST_AT_4_BITS = 2048  # narrower models lose too much, and are small anyway

Array = np.ndarray[Any, Any]


def kind_for(name: str, shape: tuple[int, ...], config: dict[str, Any]) -> Kind:
    """Return how to store the tensor with this GGUF name."""
    if len(shape) == 1:
        return Kind.F32
    if config["hidden_size"] < _NARROWEST_AT_4_BITS:
        return Kind.Q8_0
    if not name.startswith("blk."):
        return Kind.Q6_K
    _, layer, role, _ = name.split(".")
    index, layers = int(layer), config["num_hidden_layers"]
    is_in_the_middle = layers // 8 <= index < 7 * layers // 8
    is_sensitive = not is_in_the_middle or (index - layers // 8) % 3 == 2
    return Kind.Q6_K if is_sensitive and role in ("attn_v", "ffn_down") else Kind.Q4_K


def quantise(weights: Array, kind: Kind) -> Array:
    """Return a tensor's bytes in this kind, row by row."""
    if kind not in (Kind.Q4_K, Kind.Q6_K):
        return gguf.quantize(weights, kind)
    from xllamacpp import xllamacpp  # the gguf package reads these kinds, but cannot write them

    rows = np.ascontiguousarray(weights, np.float32)
    packed = np.empty(gguf.quant_shape_to_byte_shape(rows.shape, kind), np.uint8)
    write = ctypes.CDLL(xllamacpp.__file__).ggml_quantize_chunk
    pointer, number = ctypes.c_void_p, ctypes.c_int64
    write.argtypes = ctypes.c_int, pointer, pointer, number, number, number, pointer
    write(kind, rows.ctypes.data, packed.ctypes.data, 0, *rows.shape, None)
    return packed
