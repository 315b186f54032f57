"""A Gradescope autograder, in the environment that its own setup.sh installs."""

import sys

import pytest

from agentlab.cli import main
from tests.grading.autograder import Container
from tests.grading.handed_in import submitted

pytestmark = [
    pytest.mark.package,
    pytest.mark.skipif(sys.platform == "win32", reason="Gradescope runs Linux"),
]


def test_it_installs_itself_and_grades(tmp_path):
    packed = tmp_path / "autograder.zip"
    assert main(["grade", "--gradescope", str(packed), "--points", "1=3", "2=7"]) == 0
    container = Container(packed, tmp_path / "autograder")
    container.run("source/setup.sh")
    assert container.grade(submitted("Ada"))["score"] == 7
