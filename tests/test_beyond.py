"""Module 21: its opening failure, its requests, and where its frameworks connect."""

import json
import os
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from agentlab import pyfile
from agentlab.console import dialogue
from agentlab.course import modules, starters
from agentlab.servers import practice
from agentlab.servers.chat import Service
from agentlab.servers.loopback import Loopback
from tests.protocols.official import validate

MODULE = modules.Module(Path(__file__).parents[1], "21-beyond")
FRAMEWORKS = MODULE.folder / "frameworks.py"
KEY = "made-up-key-4f1c9b27"

# Stops every look-up and connection but the model's, before it is made. Then, to show that an
# upload would have been noticed, it turns tracing on, towards a second server of the test's own.
GUARDED = """
import asyncio, runpy, sys
path, port, collector = sys.argv[1:]

def guard(event, args):
    if event.startswith(("socket.connect", "socket.send", "socket.getaddr", "socket.gethostby")):
        place = args[:2] if event.startswith("socket.get") else args[1]
        own_pipe = sys._getframe(1).f_code.co_name.endswith("socketpair")  # asyncio's, on Windows
        if not own_pipe and place not in (("127.0.0.1", int(port)), (b"127.0.0.1", int(port))):
            print("STOPPED", place, flush=True)
            raise OSError("stopped by the test")

sys.addaudithook(guard)
answer = runpy.run_path(path)["answer"]
import agents
from agents.tracing.processors import BackendSpanExporter, BatchTraceProcessor

print(asyncio.run(answer("Who speaks in S03?")))
agents.flush_traces()
print("TRACING ON", flush=True)
exporter = BackendSpanExporter(endpoint=collector, max_retries=1)
agents.set_trace_processors([BatchTraceProcessor(exporter)])
agents.set_tracing_disabled(False)
asyncio.run(answer("Who speaks in S03?"))
agents.flush_traces()
"""


@pytest.fixture
def server(monkeypatch):
    service, sent = Service("m", practice.respond), []
    with Loopback(lambda request: sent.append(request) or service(request)) as server:
        monkeypatch.setenv("AGENTLAB_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv("AGENTLAB_MODEL", "m")
        server.sent = sent
        yield server


def test_the_starter_is_refused_as_the_lesson_shows(server, tmp_path, capsys):
    (path := tmp_path / "agent.py").write_text(starters.generate(MODULE), encoding="utf-8")
    assert dialogue.converse(pyfile.load(path).answer, "Who speaks in S03?") == 1
    error = capsys.readouterr().err
    assert error and error in MODULE.lesson.read_text(encoding="utf-8")


def test_the_solution_sends_what_the_vendors_types_allow(server):
    pyfile.load(MODULE.solution).answer("Compare S03 and S14.")
    posts = [each for each in server.sent if each.method == "POST"]
    assert [each.url.path for each in posts] == ["/v1/responses"] * 2 + ["/v1/messages"] * 2
    for each in posts:
        validate(each.url.path.removeprefix("/v1/"), json.loads(each.content))


@pytest.mark.parametrize("path", [MODULE.solution, FRAMEWORKS], ids=lambda path: path.name)
def test_a_key_that_the_server_quotes_is_not_shown(path, server, monkeypatch, capsys):
    monkeypatch.setenv("AGENTLAB_API_KEY", KEY)
    usual, refusal = server.handler, {"error": {"message": f"Refused: {KEY}"}}
    server.handler = lambda r: httpx.Response(401, json=refusal) if r.content else usual(r)
    assert dialogue.converse(pyfile.load(path).answer, "Who speaks in S03?") == 1
    printed = "".join(capsys.readouterr())
    assert "Refused" in printed and KEY not in printed


def test_the_frameworks_reach_only_the_model(server):
    env = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
    env = {name: value for name, value in env.items() if not name.startswith("OPENAI_")}
    with Loopback(lambda request: httpx.Response(200)) as collector:
        arguments = [FRAMEWORKS, str(server.server_address[1]), collector.url]
        result = subprocess.run(
            [sys.executable, "-c", GUARDED, *arguments],
            env=env | {"OPENAI_API_KEY": KEY, "PYTHONUTF8": "1"},
            capture_output=True,
            encoding="utf-8",
        )
    assert result.returncode == 0, result.stderr
    as_given, with_tracing = result.stdout.split("TRACING ON")
    assert as_given.count("Nadia Fernwick") == 2
    assert "STOPPED" not in as_given
    assert "STOPPED" in with_tracing
    assert KEY not in result.stdout + result.stderr
    assert not any(KEY in value for each in server.sent for value in each.headers.values())
