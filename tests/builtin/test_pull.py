import errno
import shutil
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import gguf
import numpy as np
import pytest

from agentlab.cli import main
from agentlab.errors import LLMError
from agentlab.servers import builtin
from agentlab.servers.builtin import models
from agentlab.servers.builtin.convert import convert
from tests.builtin import tiny

GRANITE, SMOL = models.MODELS["granite"], models.MODELS["smollm2"]
PRACTICE = "AGENTLAB_PROVIDER=practice"


def test_a_model_is_converted_and_tested_and_its_size_comes_first(hub, capsys, tiny_gguf):
    assert main(["model", "pull", "smollm2"]) == 0
    out, err = capsys.readouterr()
    assert SMOL.label in err.splitlines()[0] and "0.1 MB" in err.splitlines()[0]
    assert "100%" in err
    assert SMOL.label in out
    assert SMOL.path.read_bytes() == tiny_gguf.read_bytes()
    assert list(SMOL.path.parent.iterdir()) == [SMOL.path]  # the safetensors are gone
    assert main(["model", "pull"]) == 0
    assert hub.tested == [SMOL.label]


@pytest.mark.parametrize("status", [401, 403, 404])
def test_a_refusal_falls_back_and_is_tried_again_only_by_name(hub, status, capsys):
    hub.refusals[GRANITE.file] = status
    assert builtin.pull(None) == SMOL.label
    assert f"refused {GRANITE.label}" in capsys.readouterr().err
    assert hub.tested == [SMOL.label]

    hub.requests.clear()
    assert builtin.pull(None) == SMOL.label
    assert hub.requests == []

    with pytest.raises(LLMError, match="AGENTLAB_MODEL"):
        builtin.pull("granite")
    hub.refusals.clear()
    assert builtin.pull("granite") == GRANITE.label
    assert GRANITE.path.read_bytes() == hub.files[GRANITE.file]


def test_no_network_is_not_a_refusal(hub, capsys):
    hub.close()
    assert main(["model", "pull"]) == 2
    err = capsys.readouterr().err
    assert "reach" in err and PRACTICE in err and "SmolLM2" not in err


def test_a_busy_hub_is_not_a_refusal(hub):
    hub.refusals[GRANITE.file] = 503
    with pytest.raises(LLMError, match="503"):
        builtin.pull(None)


@pytest.mark.parametrize("name", ["granite", "smollm2"])
def test_a_wifi_sign_in_page_is_named(hub, name):
    hub.sign_in_page = True
    with pytest.raises(LLMError, match="sign-in page"):
        builtin.pull(name)


@pytest.mark.parametrize("honours_range", [True, False])
def test_an_interrupted_download_goes_on_in_the_next_run(hub, honours_range):
    hub.cuts = [1000, 500, 0]  # it tries again by itself until a try brings nothing
    with pytest.raises(LLMError):
        builtin.pull("granite")
    assert builtin.status().state == "not downloaded"

    hub.honours_range = honours_range
    builtin.pull("granite")
    assert hub.ranges() == [None, "bytes=1000-", "bytes=1500-", "bytes=1500-"]
    assert GRANITE.path.read_bytes() == hub.files[GRANITE.file]


def test_a_damaged_download_is_never_used(hub):
    hub.corrupts = True
    with pytest.raises(LLMError, match="checksum"):
        builtin.pull("granite")
    assert builtin.status().state == "not downloaded"
    hub.corrupts = False
    assert builtin.pull("granite") == GRANITE.label


def test_a_pinned_checksum_beats_the_one_that_the_hub_states(hub):
    hub.files["config.json"] += b" "
    with pytest.raises(LLMError, match=r"config\.json.*checksum"):
        builtin.pull("smollm2")


@pytest.mark.parametrize(
    ("fault", "said"),
    [(KeyboardInterrupt(), "Stopped"), (OSError(errno.ENOSPC, "No space left"), "No space left")],
)
def test_a_conversion_cut_short_is_redone_without_a_download(hub, tiny_gguf, capsys, fault, said):
    def fail(*args):
        raise fault

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(gguf.GGUFWriter, "write_tensor_data", fail)
        assert main(["model", "pull", "smollm2"]) != 0
    assert said in capsys.readouterr().err
    assert builtin.status("smollm2").state == "not downloaded"

    hub.requests.clear()
    builtin.pull("smollm2")
    assert hub.ranges() == []
    assert SMOL.path.read_bytes() == tiny_gguf.read_bytes()


def test_too_little_room_for_the_conversion_is_found_before_the_download(hub, monkeypatch):
    just_the_download = sum(map(len, tiny.files().values())) + 1
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=just_the_download))
    with pytest.raises(LLMError, match=r"disk space.*AGENTLAB_HOME"):
        builtin.pull("smollm2")
    assert hub.ranges() == []


def test_two_pulls_at_once_download_once(hub):
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(builtin.pull, ["granite"] * 2)) == [GRANITE.label] * 2
    assert hub.ranges() == [None]


def test_the_token_goes_to_the_hub_and_no_further(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_secret")
    builtin.pull("granite")
    sent = {(host, headers["Authorization"]) for host, _, _, headers in hub.requests}
    assert sent == {("hub", "Bearer hf_secret"), ("storage", None)}


def test_a_mangled_token_is_not_shown(hub, monkeypatch, capsys):
    monkeypatch.setenv("HF_TOKEN", "hf_secret\nmore")
    assert main(["model", "pull"]) == 2
    err = capsys.readouterr().err
    assert "HF_TOKEN" in err and "hf_secret" not in err


def test_another_providers_model_name_is_not_pulled(hub, monkeypatch):
    monkeypatch.setenv("AGENTLAB_PROVIDER", "openai")
    monkeypatch.setenv("AGENTLAB_MODEL", "gpt-5")
    assert main(["model", "pull"]) == 0
    assert GRANITE.path.is_file()


def test_conversion_keeps_the_weights_and_interleaves_only_q_and_k(tiny_gguf):
    tensors = gguf.GGUFReader(tiny_gguf).tensors
    got = {tensor.name: gguf.dequantize(tensor.data, tensor.tensor_type) for tensor in tensors}
    half = tiny.WIDTH // tiny.HEADS // 2
    pairs = [
        h * 2 * half + i + j for h in range(tiny.HEADS) for i in range(half) for j in (0, half)
    ]
    for letter, rows in {"q": pairs, "k": pairs, "v": slice(None)}.items():
        original = tiny.weights()[f"model.layers.0.self_attn.{letter}_proj.weight"]
        np.testing.assert_allclose(got[f"blk.0.attn_{letter}.weight"], original[rows], atol=0.5)


def test_weights_in_several_files_convert_to_the_same_tensors(tiny_gguf, tmp_path):
    for name in ("config.json", "tokenizer.json"):
        (tmp_path / name).write_bytes(tiny.files()[name])
    weights = list(tiny.weights().items())
    for number, part in enumerate([weights[:5], weights[5:]]):
        (tmp_path / f"model-{number}.safetensors").write_bytes(tiny.safetensors(dict(part)))
    convert(tmp_path, tmp_path / "whole.gguf")
    assert (tmp_path / "whole.gguf").read_bytes() == tiny_gguf.read_bytes()
