"""What the given code must do. No check can ask for it, as an earlier starter may lack it."""

import io
from pathlib import Path

import pytest

from agentlab import pyfile
from agentlab.console import todos
from agentlab.course import modules, starters

ROOT = Path(__file__).parents[2]


def test_a_dropped_in_file_may_have_its_hints_as_text(tmp_path):
    agent = pyfile.load(modules.find("04", ROOT).solution)
    source = "from __future__ import annotations\ndef greet(name: str, times: 'int' = 1): ..."
    (tmp_path / "greet.py").write_text(source)
    agent.discover(tmp_path)
    parameters = agent.schema_of(agent.REGISTRY["greet"])["function"]["parameters"]
    assert parameters["properties"] == {"name": {"type": "string"}, "times": {"type": "integer"}}


@pytest.mark.parametrize(
    ("first", "is_filed"),
    [("Report: the hall is cold.", True), ("Summarise the abstract of S25.", False)],
)
def test_only_a_strangers_text_holds_up_a_report(first, is_filed, monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.setenv("AGENTLAB_PROVIDER", "practice")
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    agent = pyfile.load(modules.find("07", ROOT).solution)
    agent.answer(first)
    agent.answer("Report: the lift is slow.")
    assert ("lift is slow" in str(agent.repository().list_issues())) is is_filed


def test_an_answer_above_its_comment_is_not_called_unwritten():
    module = modules.find("02", ROOT)
    source = starters.generate(module).replace("    # TODO 1:", "    MINE,\n    # TODO 1:")
    assert todos.first_unwritten(module.starter, source).number == 2
