"""Add a module to a copy of the course with `agentlab scaffold`, which edits no other file."""

import subprocess
import sys
from contextlib import chdir

import pytest

from agentlab.cli import main
from agentlab.course import files
from tests.course.conftest import ROOT

pytestmark = pytest.mark.xdist_group("new-module")  # so that one copy serves every test

SLUG = "99-door-signs"
QUESTION = "Write a door sign."
TESTS = [
    *(f"tests/course/test_{name}.py" for name in ("every_module", "learner", "live")),
    *(f"tests/test_{name}.py" for name in ("lessons", "manual", "practice", "site", "slides")),
    "tests/room/test_failures.py",
]


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    files.lay_out(files.fresh(ROOT), root)
    with chdir(root):
        assert main(["scaffold", " 99 Door signs"]) == 0
    return root


@pytest.fixture
def agentlab(course, unguarded, monkeypatch, capsys):
    monkeypatch.chdir(course)
    monkeypatch.setenv("AGENTLAB_PROVIDER", "practice")

    def run(*words, exits=0):
        code, printed = main(words), "".join(capsys.readouterr())
        assert code == exits, printed
        return printed

    return run


def test_it_is_listed_and_checked(agentlab):
    assert SLUG in agentlab()
    agentlab("check", "99", "--solution")
    assert "TODO 1 not yet" in agentlab("check", "99", exits=1)


def test_the_practice_model_answers_its_question(agentlab):
    assert "Quiet, please." in agentlab("ask", QUESTION)
    assert f"{QUESTION} ... right" in agentlab("check", "--live", "99")


def test_a_fresh_copy_has_its_files_and_no_other_changed(course):
    added = {name for name, _ in files.fresh(course).items() - files.fresh(ROOT).items()}
    assert len(added) == 10 and all(SLUG in name for name in added)


@pytest.mark.parametrize("name", ["99-other", "00-mine", "signs", "30-", "30-a/../x", "3-a"])
def test_a_name_that_is_taken_or_unfit_writes_nothing(course, monkeypatch, name):
    monkeypatch.chdir(course)
    before = set(course.glob("*/*"))
    assert main(["scaffold", name]) == 2
    assert set(course.glob("*/*")) == before


def test_the_tests_take_it_in_as_they_are(course):
    """Run those that every module has, and those that look at the list of modules."""

    def python(*words):
        command = [sys.executable, "-X", "utf8", *words]
        done = subprocess.run(command, cwd=course, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    python("scripts/lessons.py")
    python("scripts/starters.py", "--check")
    python("scripts/mutate.py", "99")
    chosen = [SLUG, "door", "readme", "one_slug", "every_lesson", "rooms_limits"]
    chosen.append("(console_block and site/)")  # a transcript must not count the modules
    options = ("-v", "--assert=plain", "-k", " or ".join(chosen))
    printed = python("-m", "pytest", *options, *TESTS, f"solutions/{SLUG}.ipynb")
    assert [each for each in (*TESTS, "Cell 0") if each not in printed] == []
