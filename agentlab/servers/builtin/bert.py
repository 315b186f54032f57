"""The part of `convert.py` for a BERT, which is the kind of model that makes embeddings."""

from typing import Any

import gguf
import numpy as np
from numpy.typing import NDArray

Json = dict[str, Any]


def write(
    writer: gguf.GGUFWriter, config: Json, tokenizer: Json, tensors: dict[str, NDArray[np.float32]]
) -> None:
    """The model is small, so its weights are kept exactly as they are."""
    _add_shape(writer, config)
    _add_tokenizer(writer, tokenizer)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.BERT, config["num_hidden_layers"])
    for name, weights in tensors.items():
        layer, _, part = name.rpartition(".")
        if not layer.startswith("pooler"):  # an embedding is the mean over the tokens instead
            writer.add_tensor(f"{names[layer]}.{part}", weights)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()


def _add_shape(writer: gguf.GGUFWriter, config: Json) -> None:
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_token_type_count(config["type_vocab_size"])
    writer.add_causal_attention(False)
    writer.add_pooling_type(gguf.PoolingType.MEAN)


def _add_tokenizer(writer: gguf.GGUFWriter, tokenizer: Json) -> None:
    ids = tokenizer["model"]["vocab"]
    special = {added["content"] for added in tokenizer["added_tokens"]}
    tokens = sorted(ids, key=ids.__getitem__)
    writer.add_tokenizer_model("bert")
    writer.add_token_list([token if token in special else _respelt(token) for token in tokens])
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_bos_token_id(ids["[CLS]"])
    writer.add_sep_token_id(ids["[SEP]"])
    writer.add_unk_token_id(ids["[UNK]"])
    writer.add_pad_token_id(ids["[PAD]"])
    writer.add_mask_token_id(ids["[MASK]"])


def _respelt(token: str) -> str:
    """BERT marks a piece that continues a word. llama.cpp marks one that starts a word."""
    return token.removeprefix("##") if token.startswith("##") else f"\u2581{token}"
