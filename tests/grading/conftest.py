import pytest

from agentlab.cli import main
from tests.course import conftest as course

workshop = course.workshop


@pytest.fixture
def inbox(tmp_path):
    (tmp_path / "inbox").mkdir()
    return tmp_path / "inbox"


@pytest.fixture
def agentlab(workshop, capsys):
    def run(*words):
        code = main([str(word) for word in words])
        return code, "".join(capsys.readouterr())

    return run
