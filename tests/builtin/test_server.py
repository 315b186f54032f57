"""The real server process, with a tiny model."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace

import httpx
import pytest

from agentlab.cli import main
from agentlab.errors import LLMError
from agentlab.servers import builtin
from agentlab.servers.builtin import control, models, state
from tests.builtin import tiny
from tests.builtin.conftest import client, post


def test_the_commands_from_start_to_stop(downloaded, capsys):
    for action in ("status", "start", "start", "stop", "stop"):
        assert main(["model", action]) == 0
    out, err = capsys.readouterr()
    before, ready, again, stopped, nothing = out.splitlines()
    assert "downloaded and stopped" in before
    assert ready.startswith("SmolLM2-1.7B-Instruct is ready at http://127.0.0.1:")
    assert again == ready
    assert stopped == "Stopped SmolLM2-1.7B-Instruct."
    assert "not running" in nothing
    assert err == "Starting SmolLM2-1.7B-Instruct. Its first answer is the slowest.\n"


def test_two_starts_at_once_share_a_server_that_outlives_them(downloaded):
    command = [sys.executable, "-m", "agentlab", "model", "start"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    runs = [subprocess.Popen(command, **pipes) for _ in range(2)]
    output = "".join(run.communicate()[0] for run in runs)
    assert output.count("Starting") == 1
    assert output.count(builtin.status().base_url) == 2
    if sys.platform != "win32":  # Ctrl+C goes to the terminal's process group
        assert os.getpgid(control.running().pid) != os.getpgid(0)


def test_a_killed_server_is_replaced_even_if_its_port_was_taken(downloaded):
    port = httpx.URL(builtin.ensure_running(None).base_url).port
    process = control.running().process()
    process.kill()
    process.wait()
    assert builtin.status().state == "stopped"
    with socket.create_server(("127.0.0.1", port)):
        assert post(builtin.ensure_running(None), max_tokens=1).status_code == 200


def test_a_reused_pid_is_left_alone(downloaded):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as stranger:
        with state.locked(models.home()) as record:
            record.save(state.Server("an-old-run", stranger.pid, str(downloaded), "m", "M", "key"))
        assert builtin.status().state == "stopped"
        assert builtin.stop() is None
        stranger.communicate(b"\n")
    assert stranger.returncode == 0


def test_a_slow_load_is_reported_and_can_be_stopped(downloaded, monkeypatch):
    with state.locked(models.home()) as record:
        # The server cannot get past this lock, so it is certain to be still loading.
        server = control._spawn(models.find(None), models.home())
        record.save(server)
        server.process().suspend()
    monkeypatch.setattr(control, "LOAD_SECONDS", 0)
    assert builtin.status().state == "loading"
    with pytest.raises(LLMError, match="still loading"):
        builtin.ensure_running(None)
    assert builtin.stop() == "SmolLM2-1.7B-Instruct"
    assert server.process() is None


def test_a_model_that_cannot_load_names_the_log_and_the_file(downloaded):
    downloaded.write_bytes(downloaded.read_bytes()[:9000])
    with pytest.raises(LLMError, match=r"(?s)server\.log.*delete .*\.gguf"):
        builtin.ensure_running(None)
    assert builtin.status().state == "stopped"


def test_ones_own_file_replaces_the_model_that_was_loaded(downloaded, tiny_gguf):
    builtin.ensure_running(None)
    first = control.running()
    own = builtin.ensure_running(str(tiny_gguf))
    assert first.process() is None
    assert own.label == "My tiny modèl.gguf"
    assert post(own, max_tokens=1).json()["model"] == own.model


def test_it_exits_when_idle_but_not_during_a_request(downloaded, monkeypatch):
    endless = replace(models.MODELS["smollm2"], context=50_000, longest_reply=-1)
    monkeypatch.setitem(models.MODELS, "smollm2", endless)
    body = {"prompt": "Hi", "stream": True, "logit_bias": [[tiny.byte_token(ord("a")), 1000]]}
    for idle_seconds in (0.2, 2, 20):  # a busy computer may let it go idle before we can ask
        monkeypatch.setattr(control, "IDLE_SECONDS", idle_seconds)
        builtin.stop()
        with suppress(LLMError, httpx.ConnectError), client(builtin.ensure_running(None)) as http:
            with http.stream("POST", "/completion", json=body) as reply:
                until = time.monotonic() + 3 * idle_seconds
                assert any(time.monotonic() > until for _ in reply.iter_lines())
                process = control.running().process()
            break
    process.wait(timeout=120)
    assert builtin.status().state == "stopped"


def test_a_damaged_record_is_kept_and_reported(downloaded, capsys):
    (models.home() / "server.json").write_text('{"version": 1, "ser')
    assert builtin.status().state == "stopped"
    assert "damaged" in capsys.readouterr().err
    assert (models.home() / "server.damaged").read_text() == '{"version": 1, "ser'


def test_a_newer_record_is_kept_and_reported(downloaded):
    path = models.home() / "server.json"
    path.write_text('{"version": 2}')
    with pytest.raises(LLMError, match="newer agentlab"):
        builtin.ensure_running(None)
    assert json.loads(path.read_text()) == {"version": 2}
    path.unlink()
