import re
import subprocess
import sys

import pytest

from agentlab.cli import main
from agentlab.errors import AgentlabError, LLMError
from agentlab.servers import builtin
from agentlab.servers.builtin import models


@pytest.mark.parametrize("name", ["smollm2", " SmolLM2 ", "SMOLLM2-1.7B-INSTRUCT"])
def test_a_name_works_in_any_letter_case(name):
    assert models.find(name) == models.MODELS["smollm2"]


@pytest.mark.parametrize("name", ["gpt-5", "missing.gguf", ".", "x" * 5000, "~nobody-here/m.gguf"])
def test_an_unknown_name_lists_the_known_ones(name):
    with pytest.raises(LLMError, match=r"granite.*smollm2.*smollm3.*GGUF"):
        models.find(name)


def test_a_file_of_another_kind_is_refused(tmp_path):
    (tmp_path / "model.gguf").write_text("<html>")
    with pytest.raises(LLMError, match=r"model\.gguf.* not .*GGUF"):
        models.find(str(tmp_path / "model.gguf"))


def test_asking_never_downloads(hub):
    with pytest.raises(LLMError, match=r"(?s)`agentlab model pull`.*\nAGENTLAB_PROVIDER=practice"):
        builtin.ensure_running(None)
    assert builtin.status().state == "not downloaded"
    assert hub.requests == []
    assert not models.home().exists()


def test_importing_loads_nothing_heavy():
    code = "import sys, agentlab.servers.builtin.control; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "gguf", "xllamacpp", "tqdm"} & set(loaded)


@pytest.mark.parametrize("model", models.MODELS.values(), ids=models.MODELS)
def test_every_download_is_pinned(model):
    assert re.fullmatch("[0-9a-f]{40}", model.source.revision)
    assert all(re.fullmatch("[0-9a-f]{64}", each) for each in model.source.files.values())


def put(*files):
    (models.home() / "models").mkdir(parents=True, exist_ok=True)
    for file in files:
        (models.home() / "models" / file).write_bytes(b"GGUF")


def test_a_folder_from_an_earlier_release_needs_no_download(hub):
    put(earlier := "smollm2-1.7b-instruct-Q8_0.v1.gguf")
    assert main(["model", "pull"]) == main(["model", "pull", "smollm2"]) == 0
    assert hub.requests == []
    assert models.find(None).path.name == earlier
    put(models.MODELS["smollm2"].file)
    assert models.find(None).path.name == models.MODELS["smollm2"].file


def test_whoever_has_granite_keeps_it_until_they_choose_another(hub):
    put(*(model.file for model in models.MODELS.values()))
    assert models.find(None) == models.MODELS["granite"]
    for name in ("smollm3", "smollm2", "granite"):
        assert main(["model", "use", name]) == 0
        assert models.find(None) == models.MODELS[name]
    assert models.find("smollm2") == models.MODELS["smollm2"]  # as AGENTLAB_MODEL names it


def test_use_downloads_what_is_missing(hub):
    put(models.MODELS["granite"].file)
    assert main(["model", "use", "smollm2"]) == 0
    assert builtin.status() == builtin.Status("stopped", models.MODELS["smollm2"].label)


def test_a_choice_lapses_when_its_file_is_deleted(hub, tmp_path):
    own = tmp_path / "own.gguf"
    own.write_bytes(b"GGUF")
    assert main(["model", "use", str(own)]) == 0
    assert models.find(None).path == own.resolve()
    own.unlink()
    assert models.find(None) == models.MODELS[models.DEFAULT]


def test_use_needs_a_name_and_a_failed_one_changes_nothing(hub):
    hub.refusals[models.MODELS["granite"].file] = 403
    assert main(["model", "use"]) == main(["model", "use", "granite"]) == 2
    assert not (models.home() / "choice.json").exists()


def test_a_damaged_choice_is_named_and_use_replaces_it(hub):
    put(models.MODELS["smollm2"].file)
    (models.home() / "choice.json").write_text('{"version": 1, "model": 3}')
    with pytest.raises(AgentlabError, match=r"choice\.json"):
        models.find(None)
    assert main(["model", "use", "smollm2"]) == 0
    assert models.find(None) == models.MODELS["smollm2"]
