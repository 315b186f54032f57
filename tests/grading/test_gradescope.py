"""The autograder, on this Python. tests/package runs its setup.sh."""

import sys

import pytest

from agentlab.classroom.grading import autograder
from agentlab.classroom.grading.grader import Mark, Row
from agentlab.classroom.grading.submissions import Submission
from agentlab.classroom.grading.work import Work
from agentlab.errors import AgentlabError
from tests.grading.autograder import Container
from tests.grading.handed_in import COURSE, HALF, TWO, put, submitted, zipped


@pytest.mark.skipif(sys.platform == "win32", reason="Gradescope runs Linux")
def test_the_zips_own_script_grades_an_upload(agentlab, workshop, tmp_path):
    put(workshop, {".env": "", "data/.env": "", TWO: HALF})
    assert agentlab("grade", "--gradescope", "auto.zip", "--points", "2=5")[0] == 0
    container = Container(workshop / "auto.zip", tmp_path / "autograder")
    assert not [*container.source.rglob(".env"), *container.source.rglob("starter")]
    (container.source / ".venv").symlink_to(sys.prefix)

    results = container.grade(submitted("Ada", HALF))
    scores = [(each["score"], each["max_score"], each["status"]) for each in results["tests"]]
    assert scores == [(2.5, 2.5, "passed"), (0, 2.5, "failed")]
    assert (results["score"], results["output"]) == (2.5, "")
    assert "agentlab submit" in container.grade(zipped({"essay.pdf": ""}))["output"]


def test_a_check_that_breaks_down_gives_no_score():
    submission = Submission("Ada", "a.zip", {"02-tools": Work({"agent.py": b""})})
    with pytest.raises(AgentlabError, match="full"):
        autograder.results(Row(submission, [Mark(COURSE[1], problem="The disk is full.")]))


def test_no_zip_is_replaced(agentlab, workshop):
    put(workshop, {"submissions.zip": "precious"})
    assert agentlab("grade", "--gradescope", "submissions.zip", "--modules", 2)[0] == 2
    assert (workshop / "submissions.zip").read_bytes() == b"precious"
