"""An edit to data/ costs only the questions that rest on what was edited."""

import json
from dataclasses import replace

import pytest

from agentlab import conference, pyfile
from agentlab.cli import main
from agentlab.conference import Conference
from agentlab.course import modules
from agentlab.course.live import questions
from agentlab.evals import cases

SUMMIT = conference.load()
NEW = replace(
    SUMMIT.sessions[0], id="S30", title="New", abstract="An exploration.", time="07:00-08:00"
)


@pytest.fixture
def edit(monkeypatch):
    def edit(**changes):
        monkeypatch.setattr(conference, "load", lambda: replace(SUMMIT, **changes))
        return {case.id for case in cases.load() if case.expected.unfit}

    return edit


def without(id):
    return [each for each in SUMMIT.sessions if each.id != id]


@pytest.mark.parametrize(
    ("changes", "unfit"),
    [
        ({}, set()),
        ({"sessions": [*SUMMIT.sessions, replace(NEW, day="Day 2", level="Advanced")]}, set()),
        ({"sessions": [*SUMMIT.sessions, replace(NEW, title="LoRA")]}, {"tune-multi-step-5"}),
        (
            {"sessions": [*SUMMIT.sessions, replace(NEW, speakers=["Mateo Ishikari"])]},
            {"tune-multi-step-6"},
        ),
        ({"sessions": [*without("S03"), replace(NEW, id="S03", speakers=[])]}, {"tune-one-step-1"}),
        ({"venue": SUMMIT.venue | {"pets": "Dogs are welcome."}}, {"tune-unanswerable-6"}),
        ({"venue": SUMMIT.venue | {"parking": "None."}}, {"tune-one-step-12"}),
    ],
)
def test_an_edit_makes_just_its_own_cases_unfit(edit, changes, unfit):
    assert edit(**changes) == unfit


def test_with_any_one_session_gone_no_case_is_left_that_any_answer_would_pass(edit):
    for session in SUMMIT.sessions:
        edit(sessions=without(session.id))
        for case in cases.load():
            assert case.expected.unfit or case.expected.facts or case.kind == "unanswerable"


def test_eval_runs_the_rest_and_names_what_it_skipped(edit, tmp_path, capsys):
    edit(sessions=without("S03"))
    command = ["eval", "--provider=practice", "--json", f"--out={tmp_path}", "--case"]
    assert main([*command, "tune-one-step-1,tune-one-step-2"]) == 0
    printed = capsys.readouterr()
    report = json.loads(printed.out)
    assert (report["graded"], list(report["setup"]["skipped"])) == (1, ["tune-one-step-1"])
    assert "tune-one-step-1" in printed.err and "S03" in printed.err
    assert main([*command, "tune-one-step-1"]) == 2


def test_with_another_conference_everything_still_loads(monkeypatch):
    other = Conference([replace(NEW, speakers=[])], SUMMIT.speakers[:1], {"cloakroom": "Left."})
    monkeypatch.setattr(conference, "load", lambda: other)
    assert {c.kind for c in cases.load() if not c.expected.unfit} >= {"no-tool"}
    for module in modules.all_modules():
        for question in questions.load(module).questions:
            assert "S0" not in question.text and not question.agenda
            assert question.text != "Add it to my agenda."
    evals = pyfile.load(modules.find("evals").solution)
    assert [case.question for case in evals.load_cases()] == ["Hello!"]
