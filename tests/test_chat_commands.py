"""`agentlab ask`, `chat` and `tools`."""

import io
import sys

import pytest
from filelock import FileLock

from agentlab import console, llm, memory, settings, storage
from agentlab.catalog import agenda
from agentlab.cli import main
from agentlab.errors import AgentlabError

GUARDED = '''
from pathlib import Path
from agentlab.registry import tool

@tool(needs_approval=True)
def post_note(text: str):
    """Post a note."""
    Path(__file__).with_name("posted.txt").write_text(text)
'''


@pytest.fixture(autouse=True)
def workshop(tmp_path, monkeypatch):
    monkeypatch.setattr(settings, "workshop_root", lambda: tmp_path)
    monkeypatch.setattr(console, "prepare", lambda *_: None)  # leave pytest's logging alone
    monkeypatch.setitem(sys.modules, "readline", None)
    (tmp_path / "my_tools").mkdir()
    return tmp_path


@pytest.fixture
def run(monkeypatch, capsys):
    def run(*words, typed="", terminal=False):
        keyboard = io.StringIO(typed)
        keyboard.isatty = lambda: terminal
        monkeypatch.setattr(sys, "stdin", keyboard)
        code = main([*words] if words == ("tools",) else [*words, "--provider", "practice"])
        return code, "".join(capsys.readouterr())

    return run


@pytest.fixture
def requests(monkeypatch):
    """Record each request. One whose number is in `.faults` raises that fault instead."""

    class Requests(list):
        faults = None

    seen, real = Requests(), llm.chat
    seen.faults = {}

    def chat(messages, tools, **options):
        seen.append({"messages": list(messages), "tools": tools, **options})
        if fault := seen.faults.get(len(seen)):
            raise fault
        return real(messages, tools, **options)

    monkeypatch.setattr(llm, "chat", chat)
    return seen


def test_the_options_reach_the_request(run, requests):
    options = ["--tools", "Agenda, get_session,", "--thinking", "LOW", "--model", "practice"]
    code, _ = run("ask", "Add S03 to my agenda.", *options)
    assert (code, [each["id"] for each in agenda.show_agenda()]) == (0, ["S03"])
    names = [each["function"]["name"] for each in requests[0]["tools"]]
    assert names == ["add_to_agenda", "remove_from_agenda", "show_agenda", "get_session"]
    assert (requests[0]["thinking"], requests[0]["model"]) == ("low", "practice")


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["ask", " "], "empty"),
        (["ask", "Hello!", "--tools", "nope"], "nope"),
        (["chat", "--name", "../up"], "../up"),
        (["chat", "--budget", "0"], "above 0"),
    ],
)
def test_bad_input_is_refused_before_any_request(run, requests, words, advice):
    code, output = run(*words)
    assert (code, advice in output, requests) == (2, True, [])


def test_ask_fails_when_the_provider_does(run, requests):
    requests.faults[1] = llm.LLMError("It is down.")
    code, output = run("ask", "Hello!")
    assert (code, "It is down." in output) == (1, True)


@pytest.mark.parametrize(
    ("typed", "terminal", "posted"),
    [("y\n", True, True), ("n\n", True, False), ("", True, False), ("y\n", False, False)],
)
def test_a_guarded_tool_needs_a_yes_at_a_terminal(
    run, workshop, monkeypatch, typed, terminal, posted
):
    from agentlab.course.scripted import ScriptedModel, call
    from agentlab.servers.loopback import ChatServer

    (workshop / "my_tools" / "notes.py").write_text(GUARDED)
    model, text, real = ScriptedModel(), "word " * 100 + "end", llm.chat
    model.play([call("post_note", text=text)], "Done.")
    with ChatServer(model.name, model.respond) as server:
        there = {"base_url": server.base_url, "model": model.name}
        monkeypatch.setattr(llm, "chat", lambda *args, **_: real(*args, **there))
        _, output = run("ask", "Post it.", typed=typed, terminal=terminal)
    assert text in output.partition("[approve]")[2]
    assert (workshop / "my_tools" / "posted.txt").exists() == posted
    assert ("refused" in model.requests[1]["messages"][-1]["content"]) != posted


def test_only_a_named_chat_is_saved_and_resumed(run, workshop):
    assert "Your name is Ada" in run("chat", typed="My name is Ada.\nWhat is my name?\n")[1]
    assert not (workshop / ".agentlab").exists()
    run("chat", "--name", "Trip", typed="My name is Ada.\nexit\n")
    assert "Your name is Ada" in run("chat", "--name", "trip", typed="What is my name?\n")[1]
    assert "I do not know" in run("chat", "--name", "other", typed="What is my name?\n")[1]


@pytest.mark.parametrize("fault", [KeyboardInterrupt, llm.LLMError])
@pytest.mark.parametrize(
    ("at", "roles"), [(1, []), (2, ["user", "assistant", "tool", "assistant"])]
)
def test_chat_goes_on_after_a_fault_and_keeps_what_the_tools_did(run, requests, fault, at, roles):
    requests.faults[at] = fault("It is down.")
    code, output = run("chat", "--name", "a", typed="Who speaks in S03?\nHello!\n")
    assert (code, "[scripted] Hello!" in output) == (0, True)
    saved = memory.load(memory.path_for("a"))
    assert [each["role"] for each in saved] == ["system", *roles, "user", "assistant"]
    assert requests[-1]["messages"] == saved[:-1]


def test_a_budget_shortens_the_request_but_not_the_file(run, requests):
    typed = "My name is Ada.\nWho speaks in S03?\nWhat is my name?\n"
    _, output = run("chat", "--name", "a", "--budget", "600", typed=typed)
    assert "no longer" in output
    assert [each["role"] for each in requests[-1]["messages"]] == ["system", "user"]
    assert len(memory.load(memory.path_for("a"))) == 9


def test_a_chat_that_is_open_or_damaged_is_left_alone(run):
    path = memory.path_for("a")
    storage.write_text(path, "{")
    with FileLock(path.with_suffix(".lock")):
        assert "another terminal" in run("chat", "--name", "a", typed="Hello!\n")[1]
    assert "damaged" in run("chat", "--name", "a", typed="Hello!\n")[1]
    assert path.read_text() == "{"


def test_a_failed_save_is_reported_and_the_chat_goes_on(run, monkeypatch):
    def full(*_):
        raise AgentlabError("The disk is full.")

    monkeypatch.setattr(storage, "write_text", full)
    code, output = run("chat", "--name", "a", typed="My name is Ada.\nWhat is my name?\n")
    assert (code, "disk is full" in output, "Your name is Ada" in output) == (1, True, True)


def test_tools_lists_each_set_with_descriptions(run, workshop):
    (workshop / "my_tools" / "notes.py").write_text(GUARDED)
    code, output = run("tools")
    assert code == 0
    assert "notes\n  post_note(text)  [asks first]\n      Post a note.\n" in output
    assert "agenda\n  add_to_agenda(session_id)\n" in output
