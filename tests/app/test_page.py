"""The page without a browser, on the real API. tests/browser has it in Chromium."""

import socket
import sys
import threading
import time
from pathlib import Path

import pytest

from agentlab import app
from agentlab.servers.chat import Refusal, chunk
from agentlab.wire.health import Health

PAGE = Path(app.__file__).parent / "ui" / "page.py"
MARKUP = "![x](http://127.0.0.1:1/x.png) <b>bold</b>"


@pytest.fixture
def open_page(port, monkeypatch):
    from streamlit.testing.v1 import AppTest

    def open_page(port=port):
        monkeypatch.setattr(sys, "argv", ["page.py", str(port)])
        return AppTest.from_file(PAGE, default_timeout=120).run()

    # Streamlit makes the page the main module, and leaves it so.
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    return open_page


def settle(page):
    """Wait for the replies, and draw the page again as its timer would."""
    while page.session_state.visit.running():
        time.sleep(0.01)
    assert not page.run().exception


def ask(page, tab, question):
    page.session_state.tab = tab
    page.chat_input(key="question").set_value(question).run()
    settle(page)


def values(elements):
    return [each.value for each in elements]


def test_each_tab_answers_its_example(open_page):
    page = open_page()
    for tab in ("Tool calling", "Chat", "Thinking"):
        page.session_state.tab = tab
        page.button(key=f"{tab}-example").click().run()
        settle(page)
    loop, chat, thinking = page.tabs
    _, answer = values(chat.text)
    assert answer.startswith("[scripted]") and "Ada" in answer
    off, low, full = thinking.columns
    assert len(off.expander) == 1
    assert full.expander[0].label == low.expander[0].label == "Reasoning"
    assert len(full.expander[0].text[0].value) > len(low.expander[0].text[0].value)
    assert not any(each.proto.expanded for each in page.expander)
    assert "Round 1" in values(loop.caption)
    assert loop.code[0].value == 'get_session {"session_id": "S03"}'
    assert loop.code[1].value.startswith('→ {"id": "S03"')


def test_chat_remembers_until_it_is_cleared_and_outlives_a_fault(open_page, model):
    def refuse(request):
        raise Refusal("Out of cheese.")

    model.play("One.", refuse, "Three.", "Four.")
    page = open_page()
    for question in ("First", "Second", "Third"):
        ask(page, "Chat", question)
    assert "Out of cheese" in str(values(page.text))
    assert [m["content"] for m in model.requests[2]["messages"][1:]] == ["First", "One.", "Third"]
    page.session_state.tab = "Chat"
    page.button(key="clear").click().run()
    assert not page.info  # nothing was lost
    ask(page, "Chat", "Fourth")
    assert [m["content"] for m in model.requests[3]["messages"][1:]] == ["Fourth"]


def test_the_choices_go_with_the_question(open_page, model):
    model.play("Hot.", iter([chunk({"content": "Once upon"}, "length")]))
    page = open_page()
    assert page.selectbox(key="provider").options == ["custom", "practice"]
    page.select_slider(key="temperature").set_value(1.5)
    page.select_slider(key="max_tokens").set_value(64)
    page.pills(key="modes").set_value(["thinking"])
    ask(page, "Thinking", "Hello!")
    [sent] = model.requests
    assert (sent["temperature"], sent["max_tokens"], "top_p" in sent) == (1.5, 64, False)
    assert "think" in page.info[0].value
    ask(page, "Tool calling", "Tell me a story.")
    assert "Token limit" in page.warning[0].value and "64" in page.warning[0].value
    page.selectbox(key="provider").select("practice")
    ask(page, "Chat", "Hello!")
    assert "scripted" in page.sidebar.text[0].value.lower()
    assert page.tabs[1].text[1].value.startswith("[scripted]")


def test_markup_stays_text(open_page, model):
    model.play(then={"role": "assistant", "content": MARKUP, "reasoning_content": MARKUP})
    page = open_page()
    ask(page, "Thinking", MARKUP)
    assert values(page.tabs[2].text) == [MARKUP] * 7
    assert "x.png" not in str(values([*page.markdown, *page.caption]))


@pytest.mark.parametrize(
    ("turns", "answer"), [(101, "Yes."), (6, "\u65e5" * 20_000)], ids=["many", "large"]
)
def test_a_conversation_that_outgrows_the_api_is_told_of_clear(port, model, turns, answer):
    from agentlab.app.ui import advice
    from agentlab.app.ui.reply import Reply

    model.play(answer)
    body = {"message": "More?"}
    last = Reply(port, "chat", body, [Reply(port, "chat", body, [])] * turns)
    while not last.ended:
        time.sleep(0.01)
    assert last.so_far["cause"] == "too_long"
    assert "Clear" in advice.on_fault(last)


def test_a_health_check_that_hangs_holds_up_nothing(open_page, model, monkeypatch):
    go_on = threading.Event()
    monkeypatch.setattr(
        "agentlab.llm.health", lambda provider: go_on.wait(240) and Health("no_model", "Old news.")
    )
    model.play("Hello.")
    try:
        page = open_page()
        ask(page, "Chat", "Hello!")
    finally:
        go_on.set()
    assert model.name in page.run().sidebar.text[0].value


def test_an_api_that_is_gone_is_a_message(open_page):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        page = open_page(unused.getsockname()[1])
    assert not page.exception
    assert "API" in page.text[0].value
