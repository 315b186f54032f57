"""The course against a real Ollama and a real llama-server, both serving the tuned SmolLM2."""

import json
import re
import runpy
import shutil
import warnings
from pathlib import Path

import pytest

from agentlab import llm, tools
from agentlab.servers import builtin
from agentlab.servers.builtin import models
from agentlab.servers.builtin.hub import Refused
from tests.live import other_servers

pytestmark = [pytest.mark.live, pytest.mark.external]

ROOT = Path(__file__).parents[2]
SMOLLM2 = models.MODELS["smollm2"]
JINJA = Path(builtin.__file__).with_name(SMOLLM2.template)
ADAPTER = SMOLLM2.adapter_path


def skip_loudly(reason):
    warnings.warn(f"NOT TESTED: {reason}", stacklevel=2)
    pytest.skip(f"NOT TESTED: {reason}")


def ollama(program, home, gguf):
    """Use the Modelfile that the manual links to, with the paths that it tells you to fill in."""
    text = (ROOT / "agentlab/servers/builtin/Modelfile.txt").read_text(encoding="utf-8")
    rest = re.search(r"(?ms)^FROM .*?^ADAPTER .*?\n(.*)", text)[1]
    modelfile = f'FROM "{gguf}"\nADAPTER "{ADAPTER}"\n{rest}'
    return other_servers.ollama(program, home, SMOLLM2.name, modelfile)


def llama_server(program, home, gguf):
    return other_servers.llama_server(program, home, gguf, JINJA, ADAPTER)


SERVERS = {"ollama": ("ollama", ollama), "llamacpp": ("llama-server", llama_server)}


@pytest.fixture(scope="module", params=SERVERS)
def server(request, tmp_path_factory):
    name, start = SERVERS[request.param]
    if not (program := shutil.which(name)):
        skip_loudly(f"{name} is not on the PATH.")
    home = tmp_path_factory.mktemp(request.param)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AGENTLAB_ENV_FILE", str(home / ".env"))
        try:
            builtin.pull(SMOLLM2.name)
        except Refused:
            skip_loudly(f"the model hub refused {SMOLLM2.label}.")
        gguf = SMOLLM2.path
    with start(program, home, gguf) as address:
        yield request.param, address


@pytest.fixture(autouse=True)
def settings_for_server(server, own_settings, monkeypatch):
    provider, address = server
    monkeypatch.setenv("AGENTLAB_PROVIDER", provider)
    monkeypatch.setenv("AGENTLAB_BASE_URL", address)
    monkeypatch.setenv("AGENTLAB_MODEL", "SmolLM2")  # only a part of the name
    monkeypatch.setenv("AGENTLAB_TEMPERATURE", "0")
    monkeypatch.setenv("AGENTLAB_MAX_TOKENS", "80")
    monkeypatch.setenv("AGENTLAB_TIMEOUT", "900")


def test_health_finds_the_model_from_part_of_its_name():
    health = llm.health()
    assert health.state == "ready"
    assert SMOLLM2.name in health.detail


def test_an_unknown_model_gets_a_list_of_the_real_ones():
    assert llm.health(model="mistral").state == "no_model"
    with pytest.raises(llm.LLMError, match=f"'mistral' matches no model.*{SMOLLM2.name}"):
        llm.chat([{"role": "user", "content": "Hello"}], model="mistral")


def test_streamed_equals_whole():
    messages, pieces = [{"role": "user", "content": "What is the capital of France?"}], []
    whole, streamed = llm.chat(messages), llm.chat(messages, on_text=pieces.append)
    assert "Paris" in whole["content"]
    assert streamed == whole
    assert len(pieces) > 1 and "".join(pieces) == whole["content"]
    assert streamed.finish_reason == whole.finish_reason == "stop"
    assert streamed.usage["completion_tokens"] == whole.usage["completion_tokens"] > 0


@pytest.mark.parametrize("module", ["02-tools", "03-loop"])
def test_the_solution_answers_from_a_tool(module):
    room = json.loads(tools.execute("get_session", {"session_id": "S03"}))["room"]
    solution = runpy.run_path(str(ROOT / "code" / module / "solution" / "agent.py"))
    assert room in solution["answer"]("Which room is session S03 in?")
