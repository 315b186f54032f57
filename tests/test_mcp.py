import asyncio
import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp import types

from agentlab.errors import AgentlabError
from agentlab.loop import aact, act
from agentlab.mcp import connect, launch, translate

ROOT = Path(__file__).parents[1]
NOISY = '''
import os
from pathlib import Path
from agentlab.registry import tool

print("loading", end="")

@tool
def shout(word: str) -> str:
    """Say a word loudly."""
    print("shouting", end="")
    os.write(1, b"as a C library would")
    return word.upper() + "\\ud83d"

@tool(needs_approval=True)
def wipe() -> None:
    """Wipe everything."""
    Path("wiped").touch()
'''


@pytest.fixture
def foreign(tmp_path):
    """Give the foreign server's command. No test may leave that server running."""
    pid = tmp_path / "pid"
    yield [sys.executable, "-S", ROOT / "tests/foreign_mcp_server.py", pid]
    assert not (pid.exists() and psutil.pid_exists(int(pid.read_text())))


@pytest.fixture
def workshop(tmp_path, monkeypatch):
    (tmp_path / "modules").mkdir()
    (tmp_path / "modules/00-setup.md").touch()
    (tmp_path / "my_tools").mkdir()
    (tmp_path / "my_tools/noisy.py").write_text(NOISY)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def use(box, name, approve=None, /, **arguments):
    return json.loads(box.execute(name, arguments, approve))


def test_the_command_keeps_stdout_clean_and_guarded_tools_shut(workshop):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}}
    with subprocess.Popen(
        [sys.executable, "-m", "agentlab", "mcp", "--tools", "noisy, Add"],
        **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
        encoding="utf-8",
    ) as server:

        def ask(method, **params):
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            print(json.dumps(request), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())["result"]

        ask("initialize", **hello, clientInfo={"name": "test", "version": "1"})
        print('{"jsonrpc": "2.0", "method": "notifications/initialized"}', file=server.stdin)
        assert [each["name"] for each in ask("tools/list")["tools"]] == ["shout", "add"]
        loud = ask("tools/call", name="shout", arguments={"word": "olá"})
        assert (json.loads(loud["content"][0]["text"]), loud["isError"]) == ("OLÁ\ud83d", False)
        for name, words in [("wipe", "needs approval"), ("add", "missing"), ("x", "no tool")]:
            refused = ask("tools/call", name=name)
            assert refused["isError"] and words in refused["content"][0]["text"]
        rest, log = server.communicate()
    assert (rest, server.returncode) == ("", 0)
    assert all(words in log for words in ("loading", "shouting", "C library", "wipe", "left out"))
    assert not (workshop / "wiped").exists()


def test_act_and_aact_use_our_own_server(workshop):
    command = [sys.executable, "-m", "agentlab", "mcp", "--tools", "arithmetic"]
    question = "What is (2 + 3) * (4 + 5)?"
    with connect(command, trusted=True, timeout=300) as box:
        assert "45" in act(question, box, provider="practice").answer
        assert "45" in asyncio.run(aact(question, box, provider="practice")).answer
        assert "zero" in use(box, "divide", a=1, b=0)["error"]
    assert "stopped" in use(box, "add", a=1, b=2)["error"]


def test_awkward_names_and_schemas_on_every_page_become_tools(foreign):
    with connect(foreign, trusted=True) as box:
        found = {each["function"]["name"]: each["function"]["parameters"] for each in box.schemas}
        assert list(found) == [
            *("files_read_2", "files_read", "x" * 64, "pattern", "linked", "unreadable", "bare"),
            *("reply", "environment", "die", "hang"),
        ]
        assert found["bare"] == {"type": "object", "properties": {}}
        assert found["linked"]["properties"]["place"]["description"] == "Where."
        sent = use(box, "files_read_2", **{"self": "a", "max-lines": "3"})
        assert sent == ["files.read", {"self": "a", "max-lines": 3}]
        assert use(box, "x" * 64) == ["x" * 100, {}]
        assert "broken character" in use(box, "pattern", word="\ud83d")["error"]
        assert use(box, "pattern", word="olá") == ["pattern", {"word": "olá"}]


MENDED = ["empty", "missing", "null", "typeless", "hollow", "junk", "hints", "output", "sound"]


def test_a_faulty_tool_is_mended_or_left_out_and_the_others_stay(foreign, caplog, monkeypatch):
    monkeypatch.setattr("agentlab.mcp.mend._log.propagate", True)
    with connect([*foreign, "faulty"]) as box:
        assert [each["function"]["name"] for each in box.schemas] == MENDED
        assert all(each.needs_approval for each in box)
        assert all(use(box, name, lambda *_: True) == [name, {}] for name in MENDED)
        assert use(box, "typeless", lambda *_: True, n="1") == ["typeless", {"n": 1}]
    assert all(repr(name) in caplog.text for name in ("empty", "hints", "list", "words"))
    assert "sound" not in caplog.text


def test_a_client_written_by_hand_is_spared_a_faulty_tool_too(foreign):
    async def names():
        async with launch([*foreign, "faulty"]) as client:
            return [each.name for each in (await client.list_tools()).tools]

    assert asyncio.run(names()) == MENDED


@given(st.lists(st.text("a._2é", max_size=3) | st.text("a.", min_size=63, max_size=66), max_size=5))
def test_any_names_become_legal_and_still_reach_their_own_tool(names):
    listed = [types.Tool(name=name, input_schema={"type": "object"}) for name in names]
    box = translate.toolbox(listed, lambda name: lambda: name, trusted=True)
    offered = [each["function"]["name"] for each in box.schemas]
    assert all(re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]{0,63}", name) for name in offered)
    assert [use(box, name) for name in offered] == list(dict.fromkeys(names))


def test_each_kind_of_result_reaches_the_model(foreign):
    text = {"type": "text", "text": "Full."}
    image = {"type": "image", "data": "AAAA", "mimeType": "image/png"}
    file = {"type": "resource", "resource": {"uri": "note:1", "text": "Row 2."}}
    with connect(foreign, trusted=True) as box:
        parts = use(box, "reply", content=[text, image, file])
        assert re.fullmatch(r"Full\.\n.*image.*\nRow 2\.", parts) and "AAAA" not in parts
        assert use(box, "reply", content=[], structuredContent={"seats": 3}) == {"seats": 3}
        assert use(box, "reply", structuredContent=[3]) == {"result": [3]}
        assert use(box, "reply", content=[text], isError=True) == {"error": "Full."}
        assert use(box, "reply", content=[], isError=True)["error"]
        assert "Not here" in use(box, "reply")["error"]
        assert "MCP server" in use(box, "reply", content="no list")["error"]


def reading(*texts, **fields):
    """Return what the model is told of a result."""
    reply = types.CallToolResult(content=[types.TextContent(text=t) for t in texts], **fields)
    entry = types.Tool(name="give", input_schema={"type": "object"})
    box = translate.toolbox([entry], lambda name: lambda: translate.result(reply), trusted=True)
    return box.execute("give", {})


@pytest.mark.parametrize(
    "text",
    [
        *("3.10", "007", "1e3", "-0", "1e999", "NaN", "0.1234567890123456789", "9" * 5000),
        *('{"version": 3.10}', "[1.50]", '{"a": 1, "a": 2}', "[" * 5000),
    ],
    ids=lambda text: text[:20],
)
def test_a_text_that_json_would_change_stays_text(text):
    assert json.loads(reading(text)) == text
    assert json.loads(reading(text, is_error=True)) == {"error": text}


@pytest.mark.parametrize("text", ["42", "9" * 40, "2.5", "null", '{"a": [1, true, "3.10"]}'])
def test_other_json_is_not_quoted_twice(text):
    assert reading(text) == text


def test_structured_content_is_kept_unless_the_text_has_it_all():
    rooms = {"rooms": ["A", "B"]}
    for failed in (False, True):
        told = reading("Found 2.", structured_content=rooms, is_error=failed)
        assert "Found 2." in told and "rooms" in told
    assert "count" in reading("2", structured_content={"count": 2})
    assert json.loads(reading("", structured_content=rooms)) == rooms
    for texts, data in [
        ([json.dumps(rooms, indent=2)], rooms),
        (['{"price": 1.50}'], {"price": 1.5}),
        (["3.10"], {"result": "3.10"}),
        (["A", "B"], {"result": ["A", "B"]}),
        (['{"a": 1}'], {"result": [{"a": 1}]}),
    ]:
        assert reading(*texts, structured_content=data) == reading(*texts)


def test_only_read_only_tools_run_unapproved(foreign):
    with connect(foreign) as box:
        assert "needs approval" in use(box, "die")["error"]
        assert use(box, "files_read") == ["files_read", {}]
        assert use(box, "bare", lambda name, arguments: True) == ["bare", {}]


def test_a_server_gets_no_keys_but_those_given(foreign, monkeypatch):
    for name in ("OPENAI_API_KEY", "AGENTLAB_API_KEY", "GITHUB_TOKEN", "ANY_NAME"):
        monkeypatch.setenv(name, "made-up-key")
    with connect(foreign, env={"SEATS": "40"}, trusted=True) as box:
        seen = use(box, "environment")
    assert seen["SEATS"] == "40" and "made-up-key" not in seen.values()


def test_a_dead_server_gives_error_results(foreign):
    with connect(foreign, trusted=True) as box:
        assert "stopped" in use(box, "die")["error"]
        assert "stopped" in use(box, "bare")["error"]


def test_a_call_that_hangs_gives_an_error_result(foreign):
    with connect(foreign, trusted=True, timeout=3) as box:
        assert "timed out" in use(box, "hang")["error"]


@pytest.mark.parametrize(
    ("mode", "timeout", "words"),
    [
        ("crash", 60, "SEATS_FILE is not set"),
        ("silent", 0.2, "0.2 seconds"),
        ("endless", 60, "100 pages"),
        ("toolless", 60, "its tools"),
    ],
)
def test_a_server_that_cannot_be_used_gives_a_plain_message(foreign, mode, timeout, words):
    with pytest.raises(AgentlabError, match=words), connect([*foreign, mode], timeout=timeout):
        pytest.fail("It connected.")


def test_a_wrong_command_gives_a_plain_message(tmp_path):
    for command, words in [([tmp_path / "x"], "Cannot run"), ("a b", "a list"), ([], "a list")]:
        with pytest.raises(AgentlabError, match=words), connect(command):
            pytest.fail("It connected.")


@pytest.mark.parametrize("kind", [KeyError, TimeoutError, KeyboardInterrupt])
def test_an_error_in_the_block_arrives_as_it_was_raised(foreign, kind):
    with pytest.raises(kind), connect(foreign):
        raise kind


def test_launch_does_not_wrap_an_error_either(foreign):
    async def fail():
        async with launch(foreign):
            raise NotImplementedError("TODO 1")

    with pytest.raises(NotImplementedError):
        asyncio.run(fail())


def test_without_the_extra_each_entry_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    for path in ("code/13-mcp/solution/agent.py", "code/13-mcp/test_checkpoint.py"):
        with pytest.raises(SystemExit, match=r"pip install -e \"\.\[mcp\]\""):
            runpy.run_path(str(ROOT / path))
    with pytest.raises(AgentlabError, match="pip install"):
        runpy.run_path(str(ROOT / "agentlab/mcp/__init__.py"))
