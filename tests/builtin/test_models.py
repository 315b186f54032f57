import subprocess
import sys

import pytest

from agentlab.errors import LLMError
from agentlab.servers import builtin
from agentlab.servers.builtin import models


@pytest.mark.parametrize("name", ["smollm2", " SmolLM2 ", "SMOLLM2-1.7B-INSTRUCT"])
def test_a_name_works_in_any_letter_case(name):
    assert models.find(name).label == "SmolLM2-1.7B-Instruct"


@pytest.mark.parametrize("name", ["gpt-5", "missing.gguf", ".", "x" * 5000, "~nobody-here/m.gguf"])
def test_an_unknown_name_lists_the_known_ones(name):
    with pytest.raises(LLMError, match="granite, smollm2 or the path of a GGUF file"):
        models.find(name)


def test_a_file_of_another_kind_is_refused(tmp_path):
    (tmp_path / "model.gguf").write_text("<html>")
    with pytest.raises(LLMError, match="not a GGUF file"):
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
