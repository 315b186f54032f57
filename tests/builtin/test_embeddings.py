"""Embeddings, from a BERT of random weights. tests/live has the real one."""

import hashlib
import json
from dataclasses import replace

import numpy as np
import pytest

from agentlab import cli, embeddings
from agentlab.embeddings import embed
from agentlab.errors import LLMError
from agentlab.servers.builtin import models
from tests.builtin import tiny

WIDTH = 32
SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
TOKENS = [*SPECIAL, "cat", "dog", "##s"]


def weights():
    shapes = {
        "embeddings.word_embeddings.weight": (len(TOKENS), WIDTH),
        "embeddings.position_embeddings.weight": (512, WIDTH),
        "embeddings.token_type_embeddings.weight": (2, WIDTH),
    }
    layer = "encoder.layer.0"
    attention = [f"attention.self.{part}" for part in ("query", "key", "value")]
    for name in (*attention, "attention.output.dense", "intermediate.dense", "output.dense"):
        shapes |= {f"{layer}.{name}.weight": (WIDTH, WIDTH), f"{layer}.{name}.bias": (WIDTH,)}
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        shapes |= {f"{name}.LayerNorm.{part}": (WIDTH,) for part in ("weight", "bias")}
    random = np.random.default_rng(0)
    return {name: random.normal(size=shape).astype(np.float32) for name, shape in shapes.items()}


@pytest.fixture(autouse=True)
def bert_on_the_hub(hub, monkeypatch):
    config = {
        "model_type": "bert",
        "num_hidden_layers": 1,
        "max_position_embeddings": 512,
        "hidden_size": WIDTH,
        "intermediate_size": WIDTH,
        "num_attention_heads": 2,
        "layer_norm_eps": 1e-12,
        "type_vocab_size": 2,
    }
    tokenizer = {
        "added_tokens": [{"content": token} for token in SPECIAL],
        "model": {"vocab": {token: id for id, token in enumerate(TOKENS)}},
    }
    hub.files = {
        "config.json": json.dumps(config).encode(),
        "tokenizer.json": json.dumps(tokenizer).encode(),
        "model.safetensors": tiny.safetensors(weights()),
    }
    sums = {name: hashlib.sha256(data).hexdigest() for name, data in hub.files.items()}
    source = replace(models.EMBEDDER.source, files=sums)
    monkeypatch.setattr(models, "EMBEDDER", replace(models.EMBEDDER, source=source))
    yield
    embeddings._vector.cache_clear()
    embeddings._model.cache_clear()


def test_the_first_call_fetches_the_model_and_each_text_gets_its_own_unit_vector():
    vectors = np.array(embed(["cat", "CAT ", "cats", "dogs", "unknown", ""]))
    assert np.linalg.norm(vectors, axis=1) == pytest.approx([1] * 6)
    assert vectors[0] == pytest.approx(vectors[1])
    assert len(np.unique(vectors.round(4), axis=0)) == 5


def test_a_model_that_was_pulled_needs_no_hub(hub):
    assert cli.main(["model", "pull", "MiniLM"]) == 0
    hub.requests.clear()
    assert len(embed(["cat"])[0]) == WIDTH
    assert hub.requests == []


def test_it_cannot_be_chosen_to_chat(hub):
    assert cli.main(["model", "use", "minilm"]) == 2
    assert hub.requests == []


def test_a_failed_download_points_to_keywords_and_can_be_tried_again(hub):
    hub.refusals["model.safetensors"] = 403
    with pytest.raises(LLMError, match="403") as raised:
        embed(["cat"])
    assert models.USE_KEYWORDS in str(raised.value)
    assert models.USE_PRACTICE not in str(raised.value)
    hub.refusals.clear()
    assert embed(["cat"])


def test_a_text_that_is_too_long_is_refused_and_not_cut_short():
    with pytest.raises(LLMError, match="512 tokens"):
        embed(["cat " * 511])
    assert embed(["cat " * 500])


def test_a_damaged_model_is_named():
    models.EMBEDDER.path.parent.mkdir(parents=True)
    models.EMBEDDER.path.write_bytes(b"GGUF")
    with pytest.raises(LLMError, match=models.EMBEDDER.file):
        embed(["cat"])


@pytest.mark.parametrize("texts", ["cat", [5], [None], [["cat"]]])
def test_only_a_list_of_texts_is_taken(texts, hub):
    with pytest.raises(TypeError, match="list"):
        embed(texts)
    assert hub.requests == []
