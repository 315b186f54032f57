"""Module 16's handbook and questions, and the code that reads them."""

import tomllib
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from agentlab import pyfile

FOLDER = Path(__file__).parents[2] / "code/16-retrieval"
AGENT = pyfile.load(FOLDER / "solution/agent.py")


def test_each_label_marks_one_sentence():
    groups = tomllib.loads((FOLDER / "questions.toml").read_text(encoding="utf-8"))
    phrases = [phrase for questions in groups.values() for phrase in questions.values()]
    sentences = " ".join(AGENT.handbook().values()).split(". ")
    assert [sum(phrase in each for each in sentences) for phrase in phrases] == [1] * 40


def test_a_handbook_saved_by_another_editor_gives_the_same_passages(tmp_path, monkeypatch):
    expected = AGENT.handbook()
    text = (FOLDER / "handbook.md").read_text(encoding="utf-8").replace("\n\n#", "\n#")
    (tmp_path / "handbook.md").write_text(text.replace("\n", " \r\n"), "utf-8-sig", newline="")
    monkeypatch.setattr(AGENT, "FOLDER", tmp_path)
    assert AGENT.handbook() == expected


@given(st.lists(st.text() | st.sampled_from([*'"*^:()-_\0', "NOT", "NEAR(", "AND", "text:"])))
def test_no_text_round_a_word_keeps_it_from_being_found(noise):
    query = " ".join([*noise, "parrots", *noise])
    assert AGENT.keyword_search(query, {"H1": "parrot"}, 3) == ["H1"]
