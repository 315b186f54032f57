"""Turn safetensors into the GGUF file that llama.cpp reads. A SmolLM gets 4-bit weights."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from agentlab.servers.builtin import bert

Json = dict[str, Any]
Kind = gguf.GGMLQuantizationType

# By config.json's model_type: llama.cpp's name for the rules that split text before tokenizing.
_PRE_TOKENIZERS = {"llama": "smollm", "smollm3": "smaug-bpe"}


@dataclass(frozen=True)
class _Tensor:
    name: str
    dtype: str
    shape: list[int]
    file: Path
    offset: int

    @property
    def kind(self) -> Kind:
        if len(self.shape) == 1:
            return Kind.F32
        return Kind.Q8_0 if "embed" in self.name else Kind.Q4_0  # every token's choice rests on it

    def read(self) -> NDArray[np.float32]:
        count = int(np.prod(self.shape))
        if self.dtype == "F32":
            return np.fromfile(self.file, "<f4", count, offset=self.offset).reshape(self.shape)
        bits = np.fromfile(self.file, "<u2", count, offset=self.offset).astype(np.uint32)
        bits <<= 16  # a bfloat16 is the upper half of a float32
        return bits.view(np.float32).reshape(self.shape)


def convert(folder: Path, target: Path) -> None:
    """Read config.json, tokenizer.json and each .safetensors in `folder`, and write `target`."""
    config = json.loads((folder / "config.json").read_bytes())
    tokenizer = json.loads((folder / "tokenizer.json").read_bytes())
    tensors = list(_tensors(folder))
    writer = gguf.GGUFWriter(target, config["model_type"])
    try:
        if config["model_type"] == "bert":
            _add_sizes(writer, config)
            bert.write(writer, config, tokenizer, {each.name: each.read() for each in tensors})
        else:
            _add_shape(writer, config)
            _add_tokenizer(writer, config, tokenizer)
            _write(writer, config, tensors)
    finally:
        writer.close()


def gguf_name(name: str, config: Json) -> str:
    """Such as blk.0.attn_q.weight for model.layers.0.self_attn.q_proj.weight."""
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    return f"{names[name.removesuffix('.weight')]}.weight"


def reordered(name: str, rows: NDArray[Any], config: Json) -> NDArray[Any]:
    """Transformers rotates a head's first half with its second; llama.cpp rotates neighbours."""
    for part, heads in (("q_proj", "num_attention_heads"), ("k_proj", "num_key_value_heads")):
        if part in name:
            halves = rows.reshape(config[heads], 2, -1, rows.shape[1])
            return halves.swapaxes(1, 2).reshape(rows.shape)
    return rows


def _add_sizes(writer: gguf.GGUFWriter, config: Json) -> None:
    """Every kind of model has these."""
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])


def _add_shape(writer: gguf.GGUFWriter, config: Json) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    _add_sizes(writer, config)
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _add_tokenizer(writer: gguf.GGUFWriter, config: Json, tokenizer: Json) -> None:
    ids, types = dict(tokenizer["model"]["vocab"]), {}
    for added in tokenizer["added_tokens"]:
        ids[added["content"]] = added["id"]
        special = added["special"]  # <think> is added, but must still be shown in a reply
        types[added["content"]] = gguf.TokenType.CONTROL if special else gguf.TokenType.USER_DEFINED
    tokens = sorted(ids, key=ids.__getitem__)
    merges = tokenizer["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_PRE_TOKENIZERS[config["model_type"]])
    writer.add_token_list(tokens)
    writer.add_token_types([types.get(token, gguf.TokenType.NORMAL) for token in tokens])
    writer.add_token_merges([each if isinstance(each, str) else " ".join(each) for each in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _tensors(folder: Path) -> Iterator[_Tensor]:
    """A safetensors file is the length of an index, that index as JSON, and then the numbers."""
    for path in sorted(folder.glob("*.safetensors")):
        with path.open("rb") as file:
            length = int.from_bytes(file.read(8), "little")
            index = json.loads(file.read(length))
        index.pop("__metadata__", None)
        for name, entry in index.items():
            if entry["dtype"] != "I64":  # a list of positions, which is no weight
                offset = 8 + length + entry["data_offsets"][0]
                yield _Tensor(name, entry["dtype"], entry["shape"], path, offset)


def _write(writer: gguf.GGUFWriter, config: Json, tensors: list[_Tensor]) -> None:
    """List every tensor in the header, then write them one at a time to spare memory."""
    for each in tensors:
        size = int(np.prod(gguf.quant_shape_to_byte_shape(each.shape, each.kind)))
        name = gguf_name(each.name, config)
        writer.add_tensor_info(name, each.shape, np.dtype(np.float32), size, raw_dtype=each.kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    for each in tqdm(tensors, desc="Converting", unit=" tensors", disable=None):
        weights = reordered(each.name, each.read(), config)
        writer.write_tensor_data(gguf.quantize(weights, each.kind))
