import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlab import approval


@pytest.mark.parametrize(
    ("typed", "verdict"),
    [
        ("y\n", True),
        (" YES \r\n", True),
        ("n\n", False),
        ("\n", False),
        ("ya\n", False),
        ("", False),
    ],
)
def test_only_a_yes_approves(typed, verdict, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    assert approval.ask_user("send", {}) is verdict


def test_the_whole_call_is_on_the_screen_before_the_question(monkeypatch, capsys):
    monkeypatch.setattr("builtins.input", lambda prompt: print("ASKED") or "n")
    approval.ask_user("send", {"body": "é" * 20_000 + "end", "labels": ["a"]}, to="the desk")
    shown = capsys.readouterr().out.partition("ASKED")[0]
    assert "é" * 20_000 + "end" in shown
    assert 'labels: ["a"]' in shown
    assert "the desk" in shown


@pytest.mark.parametrize("hidden", "\x1b\r\x9b\u200b\u202e\u2028\u3164\ufe0f\U000e0041\ud800")
def test_an_invisible_character_is_spelt_out(hidden):
    assert approval.preview("send", {"title": hidden}).isascii()
    assert 'title: "\\' in approval.preview("send", {"title": hidden})


@given(st.text(), st.dictionaries(st.text(), st.text() | st.lists(st.text())))
def test_no_text_can_add_a_line(name, arguments):
    lines = approval.preview(name, arguments, to="x").splitlines()
    assert len(lines) == len(arguments) + 2
    assert all(line.isprintable() for line in lines)


def test_a_tool_can_say_where_it_sends_things(monkeypatch):
    monkeypatch.setitem(approval.destinations, "send", lambda: "the desk")
    assert "the desk" in approval.preview("send", {})
    assert "elsewhere" in approval.preview("send", {}, to="elsewhere")
