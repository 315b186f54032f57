"""Read a folder of benchmarks/questions, and judge a run by string rules.

NAME.toml holds cases for the tools in NAME.py, or with no such file, for the conference tools.
"""

import inspect
import json
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agentlab import conference, prompts, pyfile, tools
from agentlab.evals import cases, graders, text
from agentlab.evals.expected import Expected, Lookup
from agentlab.loop import Call

KINDS = ("one-call", "chain", "no-tool", "no-answer", "own-tools")
_MOST_WORDS = 150  # room for a chatty answer, but not for a whole file


@dataclass(frozen=True)
class Case:
    kind: str
    question: str
    says: list[list[str]]  # each fact that a right answer states, in any of these wordings
    never: tuple[str, ...] = ()


@dataclass(frozen=True)
class ToolSet:
    name: str
    system: str | None
    tools: list[Callable[..., Any]]
    cases: list[Case]


def load(folder: Path) -> list[ToolSet]:
    return [_tool_set(path) for path in sorted(folder.glob("*.toml"))]


def _tool_set(path: Path) -> ToolSet:
    written = tomllib.loads(path.read_text("utf-8-sig"))
    found = [Case(**each) for each in written["case"]]
    if not path.with_suffix(".py").is_file():
        return ToolSet(path.stem, prompts.WITH_TOOLS, list(tools.TOOLBOX), found)
    module = pyfile.load(path.with_suffix(".py"))
    functions = [
        each
        for name, each in vars(module).items()
        if inspect.isfunction(each) and each.__module__ == module.__name__ and name[0] != "_"
    ]
    return ToolSet(path.stem, written.get("system"), list(functions), found)


def problems(case: Case, answer: str, calls: list[Call]) -> list[str]:
    """Return what is wrong, so [] is a pass."""
    said = text.plain(answer)
    found = [f"says {each}" for each in case.never if text.states(said, text.phrase(each))]
    for wordings in case.says:
        if not any(text.states(said, text.phrase(each)) for each in wordings):
            found.append(f"does not say {wordings[0]}")
    if not 0 < len(answer.split()) <= _MOST_WORDS:
        found.append("is empty or too long")
    if case.kind == "no-answer":  # `agentlab eval` already knows a refusal from an invention
        as_eval = cases.Case("", "unanswerable", "", case.question, Expected(no_will_do=True))
        return found + graders.grade_answer(as_eval, answer, calls, Lookup(conference.load()))
    if case.kind == "no-tool":
        return found + [f"called {call.name}" for call in calls[:1]]
    needed = 2 if case.kind == "chain" else 1
    if sum(not _is_error(call.result) for call in calls) < needed:  # or it was a lucky guess
        found.append(f"had fewer than {needed} results")
    return found


def _is_error(result: str) -> bool:
    value = json.loads(result)
    return isinstance(value, dict) and "error" in value
