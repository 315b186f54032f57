"""Let plain pytest run a checkpoint: `pytest code/02-tools [--solution | --file PATH]`.

The checks run in a process of their own, just as for `agentlab check`. Pytest shows the verdicts.
"""

import sys
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest

from agentlab.course import runner, starters
from agentlab.course.modules import Module
from agentlab.errors import AgentlabError

# To import this file, pytest registers this folder as the module `code`. That hides the
# standard library's `code`, which pdb needs. Dropping it lets the next import find the real one.
if hasattr(sys.modules.get("code"), "__path__"):
    del sys.modules["code"]

collect_ignore = ["18-coder/project"]  # its tests fail on purpose, for an agent to fix


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("agentlab")
    group.addoption("--solution", action="store_true", help="check the solution, not the starter")
    group.addoption("--file", type=Path, metavar="PATH", help="check this file, not the starter")


def pytest_pycollect_makemodule(module_path: Path, parent: pytest.Collector) -> pytest.File | None:
    if module_path.name == "test_checkpoint.py":
        return Checkpoint.from_parent(parent, path=module_path)
    return None


class Checkpoint(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        self.course_module = module = Module(self.path.parents[2], self.path.parent.name)
        file, solution = (self.config.getoption(name, None) for name in ("file", "solution"))
        if file and solution:
            raise self.CollectError("Give --solution or --file, not both.")
        if solution and module.is_homework:
            raise self.CollectError("This is a homework copy, so it has no solution to check.")
        self.agent: Path = file or (module.solution if solution else module.starter)
        for number in starters.numbers(module):
            yield Todo.from_parent(self, name=f"todo_{number}", checkpoint=self, number=number)

    @cached_property
    def verdicts(self) -> dict[int, runner.Verdict]:
        return {each.todo: each for each in runner.check(self.course_module, self.agent)}


class Todo(pytest.Item):
    def __init__(self, *, checkpoint: Checkpoint, number: int, **options: Any) -> None:
        super().__init__(**options)
        self.checkpoint, self.number = checkpoint, number

    def runtest(self) -> None:
        verdict = self.checkpoint.verdicts[self.number]
        if not verdict.passed:
            raise AgentlabError(verdict.advice(self.checkpoint.agent))

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, AgentlabError):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.path.parent.name} TODO {self.number}"
