"""Turn SmolLM2's safetensors into the GGUF file that llama.cpp reads, in 8-bit weights."""

import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

_Q8 = gguf.GGMLQuantizationType.Q8_0


def convert(folder: Path, target: Path) -> None:
    """Read config.json, tokenizer.json and model.safetensors in `folder`, and write `target`."""
    config = json.loads((folder / "config.json").read_bytes())
    writer = gguf.GGUFWriter(target, "llama")
    try:
        _add_shape(writer, config)
        _add_tokenizer(writer, config, json.loads((folder / "tokenizer.json").read_bytes()))
        _write(writer, config, folder / "model.safetensors")
    finally:
        writer.close()


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def _add_tokenizer(
    writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any]
) -> None:
    ids = tokenizer["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")  # splits numbers into digits, as in the model's training
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _write(writer: gguf.GGUFWriter, config: dict[str, Any], weights: Path) -> None:
    """List every tensor in the header, then write them one at a time to spare memory."""
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    with weights.open("rb") as file:
        index = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        index.pop("__metadata__", None)
        data_start = file.tell()

        for name, entry in index.items():
            shape = entry["shape"]
            kind = _Q8 if len(shape) == 2 else gguf.GGMLQuantizationType.F32
            size = int(np.prod(gguf.quant_shape_to_byte_shape(shape, kind)))
            new_name = f"{names[name.removesuffix('.weight')]}.weight"
            writer.add_tensor_info(new_name, shape, np.dtype(np.float32), size, raw_dtype=kind)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()

        for name, entry in tqdm(index.items(), desc="Converting", unit=" tensors", disable=None):
            start, end = entry["data_offsets"]
            file.seek(data_start + start)
            tensor = _from_bfloat16(file.read(end - start)).reshape(entry["shape"])
            if count := heads.get(name.split(".")[-2]):
                tensor = _interleaved(tensor, count)
            writer.write_tensor_data(gguf.quantize(tensor, _Q8) if tensor.ndim == 2 else tensor)


def _from_bfloat16(data: bytes) -> NDArray[np.float32]:
    """A bfloat16 is the upper half of a float32."""
    bits = np.frombuffer(data, "<u2").astype(np.uint32)
    bits <<= 16
    return bits.view(np.float32)


def _interleaved(rows: NDArray[np.float32], heads: int) -> NDArray[np.float32]:
    """Transformers rotates a head's first half with its second; llama.cpp rotates neighbours."""
    return rows.reshape(heads, 2, -1, rows.shape[1]).swapaxes(1, 2).reshape(rows.shape)
