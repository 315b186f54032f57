"""The course against a real Ollama and a real llama-server, both serving SmolLM2."""

import json
import os
import runpy
import shutil
import socket
import subprocess
import time
import warnings
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import jinja2
import psutil
import pytest

from agentlab import llm, tools
from agentlab.servers import builtin
from agentlab.servers.builtin import models
from agentlab.servers.builtin.hub import Refused

pytestmark = [pytest.mark.live, pytest.mark.external]

ROOT = Path(__file__).parents[2]
SMOLLM2 = models.MODELS["smollm2"]
JINJA = Path(builtin.__file__).with_name(SMOLLM2.template)
# The instructions and examples that come before the conversation. Without them it calls nothing.
OPENING = (
    jinja2.Template(JINJA.read_text(encoding="utf-8"))
    .render(messages=[{"role": "system", "content": "{{ .System }}"}], tools=["TOOLS"])
    .replace('["TOOLS"]', "{{ json .Tools }}")
)

# Ollama takes a Go template. It offers tools only if the template names .Tools, and learns
# how a call begins from the text that follows `if .ToolCalls`.
OLLAMA_TEMPLATE = """\
{{ if .Tools }}OPENING{{ else if .System }}<|im_start|>system
{{ .System }}<|im_end|>
{{ end -}}
{{ $question := "" }}{{ range .Messages }}
{{- if eq .Role "user" }}{{ $question = .Content }}<|im_start|>user
{{ .Content }}<|im_end|>
{{ else if eq .Role "tool" }}<|im_start|>user
<tool_response>{{ .Content }}</tool_response>
Now answer in plain words, from this result: {{ $question }}<|im_end|>
{{ else if eq .Role "assistant" }}<|im_start|>assistant
{{ .Content }}{{ if .ToolCalls }}<tool_call>[{{ range $i, $call := .ToolCalls }}
{{- if $i }}, {{ end }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
{{- end }}]</tool_call>{{ end }}<|im_end|>
{{ end }}{{ end }}<|im_start|>assistant
""".replace("OPENING", OPENING)


def skip_loudly(reason):
    warnings.warn(f"NOT TESTED: {reason}", stacklevel=2)
    pytest.skip(f"NOT TESTED: {reason}")


@contextmanager
def running(command, env, ready_url, home):
    log = home / "server.log"
    with log.open("wb") as file:
        process = psutil.Popen(command, env=env, cwd=home, stdout=file, stderr=file)
    try:
        deadline = time.monotonic() + 300
        while not answers(ready_url):
            assert process.poll() is None, log.read_text(errors="replace")
            assert time.monotonic() < deadline, f"It is still not ready. See {log}."
            time.sleep(0.2)
        yield
    finally:
        with suppress(psutil.NoSuchProcess):
            for each in [*process.children(recursive=True), process]:  # Ollama starts a runner
                with suppress(psutil.NoSuchProcess):
                    each.kill()
        process.wait()


def answers(url):
    with suppress(httpx.TransportError):
        return httpx.get(url, trust_env=False).is_success
    return False


@contextmanager
def ollama(program, gguf, port, env, home):
    env = env | {"OLLAMA_HOST": f"127.0.0.1:{port}", "OLLAMA_NO_CLOUD": "1"}
    modelfile = f'FROM "{gguf}"\nTEMPLATE """{OLLAMA_TEMPLATE}"""\n'
    (home / "Modelfile").write_text(modelfile, encoding="utf-8")
    with running([program, "serve"], env, f"http://127.0.0.1:{port}/api/version", home):
        subprocess.run([program, "create", SMOLLM2.name], env=env, cwd=home, check=True)
        yield
    shutil.rmtree(home / ".ollama", ignore_errors=True)  # it holds a copy of the model


def llama_server(program, gguf, port, env, home):
    command = [program, "--model", gguf, "--host", "127.0.0.1", "--port", str(port)]
    command += ["--ctx-size", "4096", "--parallel", "1", "--jinja"]
    command += ["--chat-template-file", JINJA]
    return running(command, env, f"http://127.0.0.1:{port}/health", home)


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
    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        port = spare.getsockname()[1]
    env = {k: v for k, v in os.environ.items() if not k.startswith(("OLLAMA_", "LLAMA_"))}
    with start(program, gguf, port, env | {"HOME": str(home), "USERPROFILE": str(home)}, home):
        yield request.param, port


@pytest.fixture(autouse=True)
def settings_for_server(server, own_settings, monkeypatch):
    provider, port = server
    monkeypatch.setenv("AGENTLAB_PROVIDER", provider)
    monkeypatch.setenv("AGENTLAB_BASE_URL", f"127.0.0.1:{port}")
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
