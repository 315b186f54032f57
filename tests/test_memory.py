import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlab import memory, storage
from agentlab.course.scripted import call
from agentlab.errors import AgentlabError
from agentlab.servers.practice import rules

PROMPT = {"role": "system", "content": "Be brief."}


def turn(text, count):
    calls = [call("look") for _ in range(count)]
    return [
        {"role": "user", "content": text},
        *([{"role": "assistant", "content": None, "tool_calls": calls}] if calls else []),
        *({"role": "tool", "tool_call_id": each["id"], "content": text} for each in calls),
        {"role": "assistant", "content": "Done."},
    ]


@given(
    st.lists(st.builds(turn, st.text(max_size=30), st.integers(0, 3)), min_size=1, max_size=6),
    st.sampled_from([[], [PROMPT]]),
    st.integers(0, 2500),
)
def test_trim_keeps_the_prompt_and_the_most_whole_turns_that_fit(turns, prompt, budget):
    choices = [prompt + [m for each in turns[n:] for m in each] for n in range(len(turns))]
    kept = memory.trim(choices[0], budget)
    assert kept == next((each for each in choices if memory.size(each) <= budget), choices[-1])
    assert kept is not choices[0]
    rules.check({"messages": kept})


def test_an_exact_fit_is_kept_and_so_is_a_later_system_message():
    rule, last = {"role": "system", "content": "No jokes."}, turn("b", 1)
    messages = [PROMPT, *turn("a", 1), rule, *last]
    assert memory.trim(messages, memory.size(messages)) == messages
    assert memory.trim(messages, memory.size(messages) - 1) == [PROMPT, rule, *last]
    assert memory.trim([], 0) == []


def test_a_conversation_comes_back(tmp_path):
    path, messages = tmp_path / "chat.json", [PROMPT, *turn("Inês?", 2)]
    assert memory.load(path) == []
    memory.save(path, messages)
    assert memory.load(path) == messages


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ("hello", "a list"),
        ([PROMPT, "hello"], "message 2"),
        (turn("a", 1)[2:], "message 1"),
        (turn("a", 2)[:3], "its result"),
        ([{"role": "assistant", "tool_calls": [{"id": "1"}]}], "call.*message 1"),
    ],
)
def test_a_broken_history_is_neither_loaded_nor_written_over_nor_saved(tmp_path, messages, cause):
    path, text = tmp_path / "chat.json", json.dumps({"version": 1, "messages": messages})
    path.write_text(text)
    with pytest.raises(AgentlabError, match=cause):
        memory.load(path)
    with pytest.raises(AgentlabError, match="damaged"):
        memory.save(path, [PROMPT])
    assert path.read_text() == text
    with pytest.raises(AgentlabError, match="not saved"):
        memory.save(tmp_path / "new.json", messages)


@pytest.mark.parametrize("name", ["", "../up", "a/b", "a\\b", "a.json", "NUL", "-x", "x" * 51])
def test_a_name_that_is_no_plain_file_name_is_refused(name):
    with pytest.raises(AgentlabError, match="name"):
        memory.path_for(name)


def test_names_ignore_case_and_spaces_around_them():
    assert memory.path_for(" Day-1 ") == storage.folder() / "chats" / "day-1.json"


@pytest.mark.parametrize("name", ["İstanbul", "यात्रा", "café", "여행", "เที่ยว", "سفر\u200cی"])
def test_a_name_in_any_script_is_one_file_however_its_accents_are_stored(name):
    composed, apart = (unicodedata.normalize(form, name) for form in ("NFC", "NFD"))
    assert memory.path_for(composed) == memory.path_for(apart) != memory.path_for("other")


@pytest.mark.parametrize("stem", ["\u1112\u1161\u11ab", "\uf900", "\u1f71"])
def test_a_chat_whose_file_has_another_form_of_its_name_still_opens(tmp_path, monkeypatch, stem):
    monkeypatch.setattr(storage, "folder", lambda: tmp_path)
    memory.save(tmp_path / "chats" / f"{stem}.json", [PROMPT])
    for name in (stem, unicodedata.normalize("NFC", stem)):
        assert memory.load(memory.path_for(name)) == [PROMPT]
