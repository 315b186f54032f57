"""Put a learner's own agent where the evals can ask it questions."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

from pydantic import BaseModel

from agentlab import pyfile
from agentlab.errors import AgentlabError
from agentlab.evals import overhearing, runner
from agentlab.loop import Call, Run
from agentlab.registry import Toolbox
from agentlab.schema.running import await_if_needed


@contextmanager
def load(path: Path, chosen: dict[str, str | None], vague: bool) -> Iterator[runner.Agent]:
    """Give the agent of a file with an `answer(question)`. `chosen` overrides its settings."""
    if not path.is_file():
        raise AgentlabError(f"There is no file {path}. Give --agent the path of your agent.py.")
    overrides = {f"AGENTLAB_{name.upper()}": value for name, value in chosen.items() if value}
    if (beside := path.with_name(".env")).is_file():
        overrides["AGENTLAB_ENV_FILE"] = os.environ.get("AGENTLAB_ENV_FILE") or str(beside)
    with (
        patch.dict(os.environ, overrides),
        patch.object(sys, "path", [*sys.path, str(path.parent)]),
    ):
        with _unattended():
            module = pyfile.require(path)
        if not callable(getattr(module, "answer", None)):
            raise AgentlabError(f"{path} needs a function answer(question) that returns act(...).")
        if vague:
            if not hasattr(module, "TOOLS"):
                raise AgentlabError(f"--vague replaces TOOLS, but {path} has no such name.")
            blurred = runner.vague(Toolbox(module.TOOLS))
            vars(module)["TOOLS"] = blurred if isinstance(module.TOOLS, Toolbox) else list(blurred)

        def ask(question: str) -> Run:
            calls: list[Call] = []
            try:
                with _unattended(), overhearing.calls_into(calls):
                    returned = await_if_needed(module.answer(question))
            except AgentlabError:
                raise
            except (Exception, SystemExit) as error:
                raise AgentlabError(
                    f"{pyfile.place_of(error, path)} failed on {question!r}: "
                    f"{pyfile.describe(error)}. Fix that, and run this again."
                ) from None
            if returned is None:
                raise AgentlabError(f"answer() in {path} returned None. Is a `return` missing?")
            if not isinstance(returned, Run):  # then only its requests show what it called
                return Run([], _in_words(returned), calls=calls)
            if returned.output is not None:  # as validated, with no fence or words around it
                return replace(returned, answer=_in_words(returned.output))
            return returned

        code = [
            each.read_bytes().hex() for each in sorted(path.parent.glob("*.py")) if each.is_file()
        ]
        about = {"agent": path.name, "vague": vague, "files": runner.digest(code)}
        yield runner.Agent(ask, about, tools=_tool_names(getattr(module, "TOOLS", None)))


def _tool_names(tools: object) -> list[str]:
    """In a loop of one's own, TOOLS may hold something else, such as schemas."""
    if isinstance(tools, Toolbox | list | tuple) and all(map(callable, tools)):
        return [schema["function"]["name"] for schema in Toolbox(tools).schemas]
    return []


@contextmanager
def _unattended() -> Iterator[None]:
    """Nobody is there to type, so every approval is refused. What it prints is dropped."""
    with redirect_stdout(io.StringIO()), patch.object(sys, "stdin", io.StringIO()):
        yield


def _in_words(value: object) -> str:
    """Write a result for the graders. To them, JSON's [5,120] is 5120, and null is no refusal."""
    match value:
        case BaseModel():
            return _in_words(value.model_dump(mode="json"))
        case dict():
            return "\n".join(f"{name}: {_in_words(each)}" for name, each in value.items())
        case list():
            return ", ".join(map(_in_words, value))
    return "unknown" if value is None else str(value)
