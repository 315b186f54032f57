"""The real server process, with a tiny model."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import nullcontext, suppress
from dataclasses import replace
from types import SimpleNamespace

import httpx
import pytest

from agentlab.cli import main
from agentlab.errors import LLMError
from agentlab.servers import builtin
from agentlab.servers.builtin import control, models, selftest, sent, state
from agentlab.servers.loopback import ChatServer
from tests.builtin import tiny
from tests.builtin.conftest import client, post


def test_the_commands_from_start_to_stop(downloaded, capsys):
    for action in ("status", "start", "start", "stop", "stop"):
        assert main(["model", action]) == 0
    out, err = capsys.readouterr()
    before, ready, again, stopped, nothing = out.splitlines()
    assert "stopped" in before
    label = models.MODELS["smollm2"].label
    assert label in ready and "http://127.0.0.1:" in ready
    assert again == ready
    assert label in stopped and label not in nothing
    assert err.count(label) == 1


def test_two_starts_at_once_share_a_server_that_outlives_them(downloaded, tiny_gguf):
    command = [sys.executable, "-m", "agentlab", "model", "start", tiny_gguf]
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
    assert builtin.stop() == models.MODELS["smollm2"].label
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


def test_a_models_adapter_is_applied(downloaded, monkeypatch, tmp_path):
    def continuation():
        body = {"prompt": "Hi", "n_predict": 8, "return_tokens": True, "ignore_eos": True}
        ascii_only = [[tiny.byte_token(byte), False] for byte in range(128, 256)]
        reply = post(builtin.ensure_running(None), "/completion", logit_bias=ascii_only, **body)
        return reply.json()["tokens"]

    plain = continuation()
    assert continuation() == plain
    tiny.write_adapter(tmp_path / "adapter.gguf")
    # The file is the same, so only the label shows that the running server is another release's.
    tuned = replace(models.MODELS["smollm2"], label="New", adapter=str(tmp_path / "adapter.gguf"))
    monkeypatch.setitem(models.MODELS, "smollm2", tuned)
    assert continuation() != plain


def test_the_prompts_that_it_read_can_be_shown(downloaded, capsys):
    assert main(["template", "--sent"]) == 2
    running, prompts = builtin.ensure_running(None), []
    for question in ("One", "Twö\n", "Three"):
        messages = [{"role": "user", "content": question}]
        post(running, messages=messages, max_tokens=1)
        prompts.append(post(running, "/apply-template", messages=messages).json()["prompt"])
        time.sleep(0.002)  # each file is named by its millisecond
    capsys.readouterr()
    for arguments, wanted in [([], prompts[-1:]), (["2"], prompts[-2:]), (["50"], prompts)]:
        assert main(["template", "--sent", *arguments]) == 0
        assert capsys.readouterr().out == "".join(wanted)
    assert main(["template", "--sent", "0"]) == main(["template", "--sent", "51"]) == 2


def test_only_the_latest_prompts_are_kept_and_a_new_server_starts_with_none(tmp_path):
    folder = sent.fresh_folder(tmp_path)
    for number in range(sent.KEPT + 5):
        (folder / f"{number:012}.txt").write_text(str(number))
    sent.prune(tmp_path)
    assert sent.latest(tmp_path, 999) == [str(number) for number in range(5, sent.KEPT + 5)]
    sent.fresh_folder(tmp_path)
    assert sent.latest(tmp_path, 999) == []


@pytest.mark.parametrize(("name", "other"), [("smollm2", "granite"), ("granite", "smollm2")])
def test_a_model_that_fails_its_self_test_leads_to_the_other(downloaded, name, other, monkeypatch):
    model = replace(models.MODELS[name], file=downloaded.name)  # random weights call nothing
    monkeypatch.setitem(models.MODELS, name, model)
    with pytest.raises(LLMError, match=f"agentlab model use {other}"):
        selftest.run(model)


@pytest.mark.parametrize(("room", "passes"), [("the Attic", True), ("kitchen", False)])
def test_the_self_test_looks_at_the_calls_arguments(monkeypatch, room, passes):
    def calls(request):
        name = request["tools"][0]["function"]["name"]
        function = {"name": name, "arguments": json.dumps({"room": room})}
        return {"role": "assistant", "content": None, "tool_calls": [{"function": function}]}

    with ChatServer("any", calls) as server:
        started = SimpleNamespace(address=server.base_url.removesuffix("/v1"), api_key="key")
        monkeypatch.setattr(control, "start", lambda model: started)
        with nullcontext() if passes else pytest.raises(LLMError, match="kitchen"):
            selftest.run(models.MODELS["smollm2"])
