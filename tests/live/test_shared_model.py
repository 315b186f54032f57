"""The recipes in site/room.md, read from that page and run on loopback."""

import os
import re
import shlex
import shutil
import socket
import subprocess
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import httpx
import pytest

from agentlab import cli, llm, pyfile, tools
from agentlab.course import files, live, modules
from agentlab.loop import act
from agentlab.servers import builtin, practice
from agentlab.servers.builtin import models
from agentlab.servers.builtin.convert import convert
from agentlab.servers.builtin.hub import Refused
from agentlab.servers.loopback import ChatServer
from scripts import lessons
from tests.builtin import tiny
from tests.wire.fake import Fake

pytestmark = [pytest.mark.live, pytest.mark.external]

CLASS_KEY, OWN_KEY = "sk-class-0123456789abcdef", "sk-own-fedcba9876543210"
BLOCKS = lessons.blocks(lessons.ROOT / "site" / "room.md")
HELLO = [{"role": "user", "content": "Hello!"}]
SMOLLM2 = models.MODELS["smollm2"]


def shown(name, port=None):
    """Return a block of the page, with real keys and a free port in place of the examples."""
    [text] = [block.text for block in BLOCKS if block.mark == f"tested: {name}"]
    text = re.sub(r"\b(4000|8080)\b", str(port), text)
    return text.replace("CLASS-KEY", CLASS_KEY).replace("YOUR-OWN-KEY", OWN_KEY)


def read_shell(text):
    """Return the variables that the lines export, and the command after them."""
    lines = [shlex.split(line) for line in text.replace("\\\n", " ").splitlines()]
    variables = dict(words[1].split("=", 1) for words in lines if words[0] == "export")
    return variables, lines[-1]


def skip_loudly(reason):
    warnings.warn(f"NOT TESTED: {reason}", stacklevel=2)
    pytest.skip(f"NOT TESTED: {reason}")


def need(program):
    return shutil.which(program) or skip_loudly(f"{program} is not on the PATH.")


def free_port():
    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        return spare.getsockname()[1]


@contextmanager
def running(command, variables, ready_url, folder):
    assert command[command.index("--host") + 1] == "127.0.0.1"
    kept = ("PATH", "SYSTEMROOT", "LD_LIBRARY_PATH", "LLAMA_ARG_THREADS")
    env = {name: os.environ[name] for name in kept if name in os.environ}
    env |= {"HOME": str(folder), "USERPROFILE": str(folder), **variables}
    log = folder / "server.log"
    with log.open("wb") as file:
        process = subprocess.Popen(
            [need(command[0]), *command[1:]], env=env, cwd=folder, stdout=file, stderr=file
        )
    try:
        deadline = time.monotonic() + 300
        while not answers(ready_url):
            assert process.poll() is None, log.read_text(errors="replace")
            assert time.monotonic() < deadline, f"It is still not ready. See {log}."
            time.sleep(0.2)
        yield
    finally:
        process.kill()
        process.wait()


def answers(url):
    with suppress(httpx.TransportError):
        return httpx.get(url, trust_env=False).is_success
    return False


@contextmanager
def llama_server(gguf, folder, *more_flags):
    port = free_port()
    (folder / "class.key").write_text(f"{CLASS_KEY}\n")
    _, command = read_shell(shown("llama-server", port))
    command[command.index("your-model.gguf")] = str(gguf)
    command += ["--chat-template-file", str(Path(builtin.__file__).with_name(SMOLLM2.template))]
    with running([*command, *more_flags], {}, f"http://127.0.0.1:{port}/health", folder):
        yield port


@contextmanager
def litellm(upstream, folder, **own):
    """Yield its port, and a list of what it has tried to fetch through the system's proxy."""
    port = free_port()
    (folder / "litellm.yaml").write_text(shown("litellm.yaml"), encoding="utf-8")
    variables, command = read_shell(shown(upstream) + shown("litellm", port))
    with Fake() as outside:
        variables |= dict.fromkeys(["HTTP_PROXY", "HTTPS_PROXY"], outside.origin)
        variables |= {"NO_PROXY": "127.0.0.1", **own}
        assert httpx.URL(variables["UPSTREAM_URL"]).host == "127.0.0.1"
        try:
            with running(command, variables, f"http://127.0.0.1:{port}/health/liveliness", folder):
                yield port, outside.paths
        finally:
            outside.shutdown()


def assert_a_wrong_key_is_explained(capsys, monkeypatch):
    monkeypatch.setenv("AGENTLAB_API_KEY", "sk-not-the-class-key")
    with pytest.raises(llm.LLMError, match=r"Access was refused.*AGENTLAB_API_KEY"):
        llm.chat(HELLO)
    assert cli.main(["doctor"]) == 1
    printed = capsys.readouterr().out
    assert "Access was refused" in printed
    assert "not-the-class-key" not in printed


class TestLiteLLM:
    """With the practice model behind it."""

    @pytest.fixture(scope="class", params=["hosted", "vllm"])
    @staticmethod
    def proxy(request, tmp_path_factory):
        folder, requests = tmp_path_factory.mktemp("litellm"), []

        def respond(body):
            requests.append(body)
            return practice.respond(body)

        with (
            ChatServer(practice.MODEL, respond) as model,
            litellm(request.param, folder, UPSTREAM_URL=model.base_url) as (port, fetched),
        ):
            yield SimpleNamespace(port=port, requests=requests, fetched=fetched)

    @pytest.fixture(autouse=True)
    def learner(self, proxy, tmp_path):
        (tmp_path / ".env").write_text(shown("litellm learner", proxy.port))
        proxy.requests.clear()

    def test_the_whole_course_goes_through(self, proxy, capsys):
        exit_code = live.run(modules.all_modules())
        printed = capsys.readouterr().out
        print(printed)
        assert exit_code == 0
        assert "Cannot judge" not in printed
        assert "The answers were scripted" in printed
        assert {bool(body.get("stream")) for body in proxy.requests} == {True, False}
        assert {body.headers["Authorization"] for body in proxy.requests} == {f"Bearer {OWN_KEY}"}

    def test_streamed_equals_whole(self):
        pieces = []
        whole = act("Compare S03 and S14.", tools)
        streamed = act("Compare S03 and S14.", tools, on_text=pieces.append)
        assert [call.arguments["session_id"] for call in streamed.calls] == ["S03", "S14"]
        assert len(pieces) > 1
        assert "".join(pieces) == streamed.answer == whole.answer

    def test_forty_at_once_each_get_their_own_answer(self):
        sessions = [tools.get_session(f"S{number % 20 + 1:02}") for number in range(40)]
        with ThreadPoolExecutor(40) as room:
            runs = list(room.map(lambda s: act(f"Who speaks in {s['id']}?", tools), sessions))
        for session, run in zip(sessions, runs, strict=True):
            assert session["title"] in run.answer

    def test_the_doctor_passes(self, capsys):
        assert cli.main(["doctor"]) == 0
        assert CLASS_KEY not in capsys.readouterr().out

    def test_a_wrong_key_never_reaches_the_model(self, proxy, capsys, monkeypatch):
        assert_a_wrong_key_is_explained(capsys, monkeypatch)
        assert llm.health().state == "refused"
        assert proxy.requests == []

    def test_it_looked_nothing_up(self, proxy):
        llm.chat(HELLO)
        assert proxy.fetched == []


def weights_that_say_a():
    """Random weights would say bytes that are not UTF-8, which llama-server takes for a fault."""
    weights = {name: 0 * tensor for name, tensor in tiny.weights().items()}
    weights["model.norm.weight"][:] = 1
    # The next token is now the one whose row has the largest dot product with the last one's.
    rows = weights["model.embed_tokens.weight"]
    rows[:, :2] = 1, 0
    rows[tiny.byte_token(ord("a")), :2] = 10, 10
    rows[tiny.END_TOKEN, :2] = 0, 100
    return weights


class TestLlamaServer:
    """With a tiny model, whose every reply is "a"."""

    @pytest.fixture(scope="class")
    @staticmethod
    def port(tmp_path_factory):
        folder = tmp_path_factory.mktemp("llama-server")
        with patch.object(tiny, "weights", return_value=weights_that_say_a()):
            files.lay_out(tiny.files(), folder)
        convert(folder, folder / "tiny.gguf")
        flags = ["--threads", "1", "--metrics"]
        with llama_server(folder / "tiny.gguf", folder, *flags) as port:
            yield port

    @pytest.fixture(autouse=True)
    def learner(self, port, tmp_path):
        (tmp_path / ".env").write_text(shown("llama-server learner", port))

    @pytest.fixture
    def http(self, port):
        key = {"Authorization": f"Bearer {CLASS_KEY}"}
        url = f"http://127.0.0.1:{port}"
        with httpx.Client(base_url=url, headers=key, timeout=300, trust_env=False) as client:
            yield client

    def test_the_class_key_gets_a_reply_whole_and_streamed(self):
        pieces = []
        assert llm.chat(HELLO)["content"] == "a"
        assert llm.chat(HELLO, on_text=pieces.append)["content"] == "".join(pieces) == "a"

    def test_a_wrong_key_is_refused(self, capsys, monkeypatch):
        assert_a_wrong_key_is_explained(capsys, monkeypatch)

    def test_the_flags_do_what_the_page_says(self, http):
        props = http.get("/props").json()
        assert (props["total_slots"], props["default_generation_settings"]["n_ctx"]) == (4, 8192)
        assert (http.get("/slots").status_code, http.get("/").status_code) == (501, 404)

    def test_four_are_answered_together_and_a_fifth_waits(self, http):
        def busy_and_waiting():
            gauges = dict(
                re.findall(r"(?m)^llamacpp:requests_(\w+) (\d+)", http.get("/metrics").text)
            )
            return int(gauges["processing"]), int(gauges["deferred"])

        seen, long = set(), {"messages": HELLO, "max_tokens": 2000, "ignore_eos": True}
        with ThreadPoolExecutor(5) as room:
            asked = [room.submit(http.post, "/v1/chat/completions", json=long) for _ in range(5)]
            while not all(each.done() for each in asked):
                seen.add(busy_and_waiting())
                time.sleep(0.02)
        assert max(seen) == (4, 1)
        assert {each.result().json()["usage"]["completion_tokens"] for each in asked} == {2000}

    def test_it_takes_the_questions_of_the_whole_course(self, capsys):
        exit_code = live.run(modules.all_modules())
        printed = capsys.readouterr().out
        assert exit_code == 1, printed  # wrong answers, and no fault
        assert "Cannot judge" not in printed


class TestRealModel:
    """SmolLM2 in one llama-server, with LiteLLM in front of it, so both share its prompt cache."""

    @pytest.fixture(scope="class")
    @staticmethod
    def ports(tmp_path_factory):
        need("llama-server")
        need("litellm")
        folder = tmp_path_factory.mktemp("real")
        with pytest.MonkeyPatch.context() as settings:
            settings.setenv("AGENTLAB_ENV_FILE", str(folder / ".env"))
            try:
                builtin.pull(SMOLLM2.name)
            except Refused:
                skip_loudly(f"the model hub refused {SMOLLM2.label}.")
            gguf = SMOLLM2.path
        adapter = Path(builtin.__file__).with_name(SMOLLM2.adapter)
        with llama_server(gguf, folder, "--lora", str(adapter)) as port:
            upstream = {"UPSTREAM_URL": f"http://127.0.0.1:{port}/v1", "UPSTREAM_KEY": CLASS_KEY}
            with litellm("vllm", tmp_path_factory.mktemp("front"), **upstream) as (front, _):
                yield {"llama-server": port, "litellm": front}

    @pytest.fixture(autouse=True, params=["llama-server", "litellm"])
    def learner(self, request, ports, tmp_path):
        lines = shown(f"{request.param} learner", ports[request.param])
        steady = "AGENTLAB_TEMPERATURE=0\nAGENTLAB_MAX_TOKENS=60\nAGENTLAB_TIMEOUT=900\n"
        (tmp_path / ".env").write_text(lines + steady)

    @staticmethod
    def answer(module, question):
        return pyfile.load(modules.find(module).solution).answer(question)

    def test_module_01_gets_an_answer(self):
        assert "Lisbon" in self.answer("01", "What is the capital of Portugal?")

    def test_module_03_answers_from_a_tool(self, capsys):
        assert tools.get_session("S03")["speakers"][0] in self.answer("03", "Who speaks in S03?")
        assert "[tool] get_session" in capsys.readouterr().out
