"""Printing a streamed answer, the practice model's streams, and module 08's ready-written parts."""

import io
import json
import sys
from contextlib import nullcontext, redirect_stdout

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlab import console, llm, pyfile, tools
from agentlab.console import dialogue
from agentlab.loop import act
from agentlab.servers import practice
from agentlab.servers.chat import chunk
from agentlab.settings import workshop_root

agent = pyfile.load(workshop_root() / "code/08-streaming/solution/agent.py")


@pytest.fixture(autouse=True)
def on_the_practice_model(monkeypatch):
    monkeypatch.setenv("AGENTLAB_PROVIDER", "practice")


@given(st.lists(st.text("a[ \r\n\x1b\u202e", max_size=4), max_size=8))
def test_however_it_is_cut_an_answer_prints_as_it_would_whole(pieces):
    with redirect_stdout(io.StringIO()) as streamed, console.streaming() as show:
        for piece in pieces:
            show(piece)
    with redirect_stdout(io.StringIO()) as whole:
        if text := "".join(pieces).strip():
            console.say("model", text)
    assert streamed.getvalue() == whole.getvalue()


def test_another_label_or_an_error_ends_the_line(capsys):
    with pytest.raises(KeyboardInterrupt), console.streaming() as show:
        show("One moment")
        console.note("Waiting.")
        show("It is")
        raise KeyboardInterrupt
    assert capsys.readouterr().out == "[model] One moment\n[code] Waiting.\n[model] It is\n"


@pytest.mark.parametrize(("returned", "more"), [("Hi", []), ("", []), ("No", ["[model] No"])])
def test_only_an_answer_that_was_not_streamed_is_printed_afterwards(returned, more, capsys):
    def answer(question):
        with console.streaming() as show:
            show("Hi\n")
        return returned

    dialogue.converse(answer, "Hello!")
    assert capsys.readouterr().out.splitlines()[1:] == ["[model] Hi", *more]
    dialogue.converse(lambda question: "Hi", "Hello!")
    assert capsys.readouterr().out.endswith("[model] Hi\n")


@pytest.mark.parametrize(("verb", "calls"), [("Describe", 1), ("Look up", 0)])
def test_bad_wifi_cuts_only_a_stream(verb, calls):
    question = f"{verb} S03 over bad wifi."
    with pytest.raises(llm.LLMError, match="cut off") as fault:
        act(question, tools, on_text=len)
    assert len(fault.value.run.calls) == calls
    whole = act(question, tools)
    assert tools.get_session("S03")["title"] in whole.answer
    assert "cut" not in whole.messages[-1].raw


@pytest.mark.parametrize("terminal", [True, False])
def test_the_practice_model_pauses_only_for_a_terminal(terminal, monkeypatch):
    pauses = []
    monkeypatch.setattr(practice.time, "sleep", pauses.append)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    llm.chat([{"role": "user", "content": "A question with no script."}], on_text=len)
    assert bool(pauses) == terminal
    assert sum(pauses) < 3.01


def reply_from(monkeypatch, body, status=200):
    """Run module 08 on a response that arrives one byte at a time."""
    request = httpx.Request("POST", practice.serve().base_url)
    content = (bytes([each]) for each in body.encode())
    response = httpx.Response(status, content=content, request=request)
    monkeypatch.setattr(httpx, "stream", lambda *args, **options: nullcontext(response))
    return agent.read_reply(agent.read_events(agent.stream_lines([])))


def event(data):
    return f"data: {json.dumps(data, ensure_ascii=False)}\r\n\r\n"


def test_module_08_keeps_every_character(monkeypatch):
    text = "Olá\u2028\x85🙂"
    assert reply_from(monkeypatch, event(chunk({"content": text}, "stop")))["content"] == text


def test_module_08_takes_whole_calls_with_no_index(monkeypatch):
    calls = [{"id": n, "function": {"name": "f", "arguments": "{}"}, "extra": n} for n in "ab"]
    body = event(chunk({"tool_calls": calls}, "stop"))
    assert reply_from(monkeypatch, body)["tool_calls"] == calls


@pytest.mark.parametrize(
    ("end", "words"),
    [('data: {"choi', "stopped early"), (event({"error": {"message": "Too busy"}}), "Too busy")],
)
def test_module_08_explains_a_broken_end(end, words, monkeypatch):
    with pytest.raises(llm.LLMError, match=words):
        reply_from(monkeypatch, event(chunk({"content": "It is"})) + end)


def test_module_08_leaves_a_refusal_readable(monkeypatch):
    with pytest.raises(httpx.HTTPStatusError) as fault:
        reply_from(monkeypatch, "Wrong key", 401)
    assert fault.value.response.text == "Wrong key"
