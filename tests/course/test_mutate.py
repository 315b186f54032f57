"""scripts/mutate.py, on a small module whose check has a hole."""

import sys

import pytest

from agentlab import pyfile
from tests.course.conftest import ROOT

SOLUTION = """\
def shout(words):
    given = list(words)
    # TODO 1: Return each word in capitals.
    print("¡Olé!", end="")
    return [word.upper() for word in given]
"""
CHECKPOINT = """\
from agentlab.course.checkpoint import expect, todo

@todo(1)
def test_it_shouts(agent, model):
    words = {words}
    expect(agent.shout(words) == [word.upper() for word in words], "Too quiet.", id="quiet")
"""
HARMLESS = """\
[survivors]
'TODO 1: drop `print("¡Olé!", end="")`' = "Only shows something."
'TODO 1: drop the argument `end=""`' = "Only shows something."
"""
HOLE = "TODO 1: only the first of `given`"


@pytest.mark.parametrize(
    ("words", "listed", "status"),
    [(["a"], False, 1), (["a"], True, 0), (["a", "b"], True, 1), (["a", "b"], False, 0)],
    ids=["a hole", "a hole with a reason", "a stale reason", "no hole"],
)
def test_only_what_is_not_accounted_for_fails(workshop, monkeypatch, capsys, words, listed, status):
    folder = workshop / "code/99-shout"
    (folder / "solution").mkdir(parents=True)
    files = {
        "solution/agent.py": SOLUTION,
        "test_checkpoint.py": CHECKPOINT.format(words=words),
        "answers.toml": HARMLESS + (f"'{HOLE}' = 'One is enough.'" if listed else ""),
    }
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    monkeypatch.setattr(sys, "argv", ["mutate.py", "99"])

    assert pyfile.load(ROOT / "scripts/mutate.py").main() == status
    named = [line for line in capsys.readouterr().out.splitlines() if "TODO" in line]
    assert [HOLE in line for line in named] == [True] * status
