import pytest

from agentlab.cli import main
from agentlab.course import runner, starters
from tests.course import conftest as course
from tests.grading.handed_in import HALF

workshop = course.workshop


@pytest.fixture
def inbox(tmp_path):
    (tmp_path / "inbox").mkdir()
    return tmp_path / "inbox"


@pytest.fixture
def no_checks(monkeypatch):
    """For tests of what happens around a check: all passes at once, but for HALF's TODO 2."""

    def check(module, path, *limits, **more):
        failing = {2: "No."} if path.read_text(encoding="utf-8") == HALF else {}
        return [runner.Verdict(todo, failing.get(todo)) for todo in starters.answers(module)]

    monkeypatch.setattr(runner, "check", check)


@pytest.fixture
def agentlab(workshop, capsys):
    def run(*words):
        code = main([str(word) for word in words])
        return code, "".join(capsys.readouterr())

    return run
