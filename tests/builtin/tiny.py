"""A model shaped like SmolLM2, with random weights, small enough to build for each test run."""

import json

import gguf
import numpy as np

WIDTH, HEADS = 64, 2
SPECIAL = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
# One token that spells a whole tool call, so that a test can make random weights say it.
CALL = '<call>roll_dice {"sides": "six"}</call>'
CALL_TOKEN, END_TOKEN = len(SPECIAL) + 256, 2


def weights():
    shapes = {"model.embed_tokens": (len(_tokens()), WIDTH), "model.norm": (WIDTH,)}
    for name in ("input_layernorm", "post_attention_layernorm"):
        shapes[f"model.layers.0.{name}"] = (WIDTH,)
    for letter in "qkvo":
        shapes[f"model.layers.0.self_attn.{letter}_proj"] = (WIDTH, WIDTH)
    for name in ("gate", "up", "down"):
        shapes[f"model.layers.0.mlp.{name}_proj"] = (WIDTH, WIDTH)
    random = np.random.default_rng(0)
    return {f"{n}.weight": random.normal(size=s).astype(np.float32) for n, s in shapes.items()}


def files():
    """Return what the hub would hold: file name -> bytes."""
    config = {
        "model_type": "llama",
        "num_hidden_layers": 1,
        "max_position_embeddings": 65536,
        "hidden_size": WIDTH,
        "intermediate_size": WIDTH,
        "num_attention_heads": HEADS,
        "num_key_value_heads": HEADS,
        "rms_norm_eps": 1e-5,
        "rope_theta": 130000,
        "bos_token_id": 1,
        "eos_token_id": 2,
    }
    tokenizer = {
        "added_tokens": [{"content": t, "id": i, "special": True} for i, t in enumerate(SPECIAL)],
        "model": {"vocab": {token: i for i, token in enumerate(_tokens())}, "merges": ["4 2"]},
    }
    return {
        "config.json": json.dumps(config).encode(),
        "tokenizer.json": json.dumps(tokenizer).encode(),
        "model.safetensors": safetensors(weights()),
    }


def write_adapter(path):
    """An adapter that fits this model, and is large enough to change what it says."""
    writer, random = gguf.GGUFWriter(path, "llama"), np.random.default_rng(1)
    writer.add_type(gguf.GGUFType.ADAPTER)
    writer.add_string(gguf.Keys.Adapter.TYPE, "lora")
    for letter, shape in {"a": (4, WIDTH), "b": (WIDTH, 4)}.items():
        matrix = random.normal(size=shape).astype(np.float32)
        writer.add_tensor(f"blk.0.ffn_down.weight.lora_{letter}", matrix)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def safetensors(tensors):
    index, data = {"__metadata__": {"format": "pt"}}, b""
    for name, tensor in tensors.items():
        raw = (tensor.view(np.uint32) >> 16).astype("<u2").tobytes()
        offsets = [len(data), len(data) + len(raw)]
        index[name] = {"dtype": "BF16", "shape": tensor.shape, "data_offsets": offsets}
        data += raw
    header = json.dumps(index).encode()
    return len(header).to_bytes(8, "little") + header + data


def byte_token(byte):
    return len(SPECIAL) + byte


def _tokens():
    letters = gguf.vocab.bytes_to_unicode()
    call = "".join(letters[byte] for byte in CALL.encode())
    return [*SPECIAL, *(letters[byte] for byte in range(256)), call, "42"]
