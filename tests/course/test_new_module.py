"""Add a module to a copy of the course with `agentlab scaffold`, which edits no other file."""

import os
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


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    files.lay_out(files.fresh(ROOT), root)
    with chdir(root):
        assert main(["scaffold", " 99 Door signs"]) == 0
    return root


@pytest.fixture
def python(course):
    def run(*words, exits=0):
        environment = os.environ | {"AGENTLAB_PROVIDER": "practice", "PYTHONUTF8": "1"}
        environment["PATH"] = ""  # with no npm, the site fetches nothing
        command = [sys.executable, *words]
        result = subprocess.run(command, cwd=course, env=environment, capture_output=True)
        printed = (result.stdout + result.stderr).decode()
        assert result.returncode == exits, printed
        return printed

    return run


def test_it_is_listed_and_checked(python):
    assert SLUG in python("-m", "agentlab")
    python("-m", "agentlab", "check", "99", "--solution")
    assert "TODO 1 not yet" in python("-m", "agentlab", "check", "99", exits=1)


def test_the_practice_model_answers_its_question(python):
    assert "Quiet, please." in python("-m", "agentlab", "ask", QUESTION)


def test_the_live_check_asks_its_question(python):
    assert f"{QUESTION} ... right" in python("-m", "agentlab", "check", "--live", "99")


def test_a_fresh_copy_has_its_files_and_no_other_changed(course):
    added = {name for name, _ in files.fresh(course).items() - files.fresh(ROOT).items()}
    assert len(added) == 10 and all(SLUG in name for name in added)


@pytest.mark.parametrize("name", ["99-other", "00-mine", "signs", "30-", "30-a/../x", "3-a"])
def test_a_name_that_is_taken_or_unfit_writes_nothing(course, monkeypatch, name):
    monkeypatch.chdir(course)
    before = set(course.glob("*/*"))
    assert main(["scaffold", name]) == 2
    assert set(course.glob("*/*")) == before


def test_the_site_has_it_with_its_teaching_notes(python, course):
    python("scripts/build_site.py")
    site = course / "build/site"
    assert f'href="modules/{SLUG}.html"' in (site / "index.html").read_text(encoding="utf-8")
    page = (site / "site/teaching-notes.html").read_text(encoding="utf-8")
    notes = page.partition(f'id="{SLUG}"')[2]
    assert "code can make sure" in notes
    assert f'href="../code/{SLUG}/solution/agent.py.html"' in notes


def test_the_tests_take_it_in_as_they_are(python):
    """Run those that every module has, and those that look at the list of modules."""
    python("scripts/lessons.py")
    python("scripts/starters.py", "--check")
    python("scripts/mutate.py", "99")
    chosen = [SLUG, "door", "readme", "one_slug", "every_lesson", "rooms_limits"]
    chosen.append("(console_block and site/)")  # a transcript must not count the modules
    printed = python("-m", "pytest", "-v", "-k", " or ".join(chosen))
    for file in ("every_module", "learner", "lessons", "live", "manual", "practice", "site"):
        assert f"test_{file}.py::" in printed
