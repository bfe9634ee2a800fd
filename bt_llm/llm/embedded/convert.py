"""Converts SmolLM2 and SmolLM3 checkpoints from safetensors to quantised GGUF."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Kind
from gguf.utility import LocalTensor, SafetensorsLocal
from tqdm import tqdm

from bt_llm.errors import InvalidInputError
from bt_llm.llm.embedded.quantise import Array, kind_for, quantise

# By model type and vocabulary size: llama.cpp's architecture and pre-tokenizer.
_FAMILIES = {
    ("smollm3", 128256): (gguf.MODEL_ARCH.SMOLLM3, "llama-bpe"),
    ("llama", 49152): (gguf.MODEL_ARCH.LLAMA, "smollm"),
}
_STORED_AS = {"BF16": Kind.BF16, "F16": Kind.F16, "F32": Kind.F32}
_THREADS = 4  # each holds a tensor as floats, of which the largest takes 1 GB


def read_config(folder: Path, name: str) -> dict[str, Any]:
    """Return a checkpoint's config.json, or raise InvalidInputError if it cannot be converted."""
    file = folder / "config.json"
    config: dict[str, Any] = json.loads(file.read_bytes()) if file.exists() else {}
    if (config.get("model_type"), config.get("vocab_size")) not in _FAMILIES:
        raise InvalidInputError(
            f"{name}: only SmolLM2 and SmolLM3 checkpoints can be converted. For any other "
            "model, name a GGUF file, on disk or as owner/name/file.gguf"
        )
    return config


def convert(folder: Path, target: Path, name: str) -> None:
    """Write the checkpoint in `folder` to the GGUF file `target`, as the model `name`."""
    config = read_config(folder, name)
    architecture, pre_tokenizer = _FAMILIES[config["model_type"], config["vocab_size"]]
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
    writer.add_name(name)
    _add_shape(writer, config)
    _add_tokenizer(writer, folder, pre_tokenizer)

    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    tensors = {
        stored_name: tensor
        for shard in sorted(folder.glob("model*.safetensors"))
        for stored_name, tensor in SafetensorsLocal(shard).tensors.items()
    }

    def converted(stored_name: str) -> tuple[str, Array, Kind]:
        new_name, tensor = names.get_name(stored_name, (".weight",)), tensors[stored_name]
        if new_name is None:
            raise InvalidInputError(f"{name}: cannot convert the tensor {stored_name}")
        kind = kind_for(new_name, tensor.shape, config)
        return new_name, quantise(_weights(new_name, tensor, config), kind), kind

    with ThreadPoolExecutor(_THREADS) as pool:
        done = tqdm(pool.map(converted, tensors), "Converting", len(tensors), unit=" tensors")
        for new_name, weights, kind in done:
            writer.add_tensor(new_name, weights, raw_dtype=kind)

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config.get("rope_parameters", config)["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_vocab_size(config["vocab_size"])


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path, pre_tokenizer: str) -> None:
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    tokens = {
        index: (text, gguf.TokenType.NORMAL) for text, index in tokenizer["model"]["vocab"].items()
    }
    for token in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if token["special"] else gguf.TokenType.USER_DEFINED
        tokens[token["id"]] = (token["content"], kind)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokenizer)
    writer.add_token_list([tokens[index][0] for index in range(len(tokens))])
    writer.add_token_types([tokens[index][1] for index in range(len(tokens))])
    special = gguf.SpecialVocab(folder, load_merges=True)
    special.add_special_token["bos"] = False
    special.add_to_gguf(writer, quiet=True)


def _weights(name: str, tensor: LocalTensor, config: dict[str, Any]) -> Array:
    rows = np.asarray(tensor.mmap_bytes()).reshape(*tensor.shape[:-1], -1)
    weights = gguf.dequantize(rows, _STORED_AS[tensor.dtype])
    if name.endswith(("attn_q.weight", "attn_k.weight")):
        # llama.cpp rotates neighbouring rows of a head; the checkpoint pairs its two halves.
        half = config["hidden_size"] // config["num_attention_heads"] // 2
        weights = weights.reshape(-1, 2, half, tensor.shape[1]).swapaxes(1, 2)
    return weights.reshape(tensor.shape)
