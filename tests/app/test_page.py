"""The page without a browser, on the real API. tests/browser has it in Chromium."""

import socket
import sys
from pathlib import Path

import pytest

from agentlab import app
from agentlab.servers.chat import Refusal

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


def ask(page, mode, question):
    page.chat_input(key=mode).set_value(question).run()
    assert not page.exception


def values(elements):
    return [each.value for each in elements]


def test_each_tab_answers_its_example(open_page):
    page = open_page()
    for mode in ("chat", "thinking", "low_effort", "non_thinking", "tool_call"):
        page.button(key=f"{mode}-example").click().run()
    chat, full, low, off, loop = page.tabs
    assert values(chat.text) == ["My name is Ada.", "[scripted] Nice to meet you, Ada."]
    assert [each.label for each in off.expander] == ["Raw output"]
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
        ask(page, "chat", question)
    assert "Out of cheese" in str(values(page.text))
    assert [m["content"] for m in model.requests[2]["messages"][1:]] == ["First", "One.", "Third"]
    page.button(key="chat-clear").click().run()
    ask(page, "chat", "Fourth")
    assert [m["content"] for m in model.requests[3]["messages"][1:]] == ["Fourth"]


def test_the_sidebar_goes_with_the_question(open_page, model):
    model.play("Hot.")
    page = open_page()
    assert page.selectbox(key="provider").options == ["custom", "practice"]
    page.select_slider(key="temperature").set_value(1.5)
    page.select_slider(key="max_tokens").set_value(64)
    ask(page, "thinking", "Hello!")
    [sent] = model.requests
    assert (sent["temperature"], sent["max_tokens"], "top_p" in sent) == (1.5, 64, False)
    assert "unable to think" in page.info[0].value
    page.selectbox(key="provider").select("practice")
    ask(page, "chat", "Hello!")
    assert "not a language model" in page.sidebar.text[0].value
    assert page.tabs[0].text[1].value.startswith("[scripted]")


def test_markup_stays_text(open_page, model):
    model.play({"role": "assistant", "content": MARKUP, "reasoning_content": MARKUP})
    page = open_page()
    ask(page, "thinking", MARKUP)
    assert values(page.tabs[1].text) == [MARKUP] * 3
    assert "x.png" not in str(values([*page.markdown, *page.caption]))


def test_an_api_that_is_gone_is_a_message(open_page):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        page = open_page(unused.getsockname()[1])
    assert not page.exception
    assert "The API did not answer" in page.text[0].value
