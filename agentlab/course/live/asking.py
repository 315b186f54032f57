"""Ask a module's solution a question, and note what it said and which tools it ran.

The solution runs in this process, so a model is loaded once. While it runs, its storage is a
temporary folder, GitHub is the practice tracker, and nobody is asked to type.
"""

import asyncio
import io
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from unittest.mock import patch

import httpx

from agentlab import console, github, keys, llm, pyfile, storage
from agentlab.catalog import agenda
from agentlab.console import screen
from agentlab.course.modules import Module, shown
from agentlab.course.variants import foreign
from agentlab.errors import AgentlabError, OutputError
from agentlab.evals import overhearing
from agentlab.loop import Call
from agentlab.wire import faults


@dataclass
class Heard:
    question: str
    answers: list[str] = field(default_factory=list)  # some solutions answer more than once
    calls: list[Call] = field(default_factory=list)
    earlier_calls: list[Call] = field(default_factory=list)  # in the same conversation
    notes: list[str] = field(default_factory=list)  # the solution's own [code] lines
    notices: list[str] = field(default_factory=list)  # the library's, such as a retry
    fault: str = ""  # why there is no answer to judge

    @property
    def scripted(self) -> bool:
        """True for the practice model's words, even when they came through a proxy."""
        return any(answer.startswith("[scripted]") for answer in self.answers)


def why_not(module: Module) -> str | None:
    """Return why the solution cannot run here, such as a missing extra, or None if it can."""
    with scratch() as folder, _apart(folder, Heard(""), approve=False):
        try:
            pyfile.load(module.solution)
        except SystemExit as error:
            return str(error)
        except Exception as error:
            return crash(error, module.solution)
    return None


def scratch() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="agentlab-", ignore_cleanup_errors=True)


@dataclass
class Conversation:
    """One run of a solution. It starts with no history, and saves only into `folder`."""

    module: Module
    folder: str
    on_agenda: Sequence[str]
    solution: ModuleType | None = None
    calls: list[Call] = field(default_factory=list)

    def ask(self, question: str, approve: bool) -> Heard:
        heard = Heard(question, earlier_calls=self.calls.copy())
        with _apart(self.folder, heard, approve):
            try:
                answer = self._answer(question)
                if answer or not heard.answers:
                    heard.answers.append(str(answer or ""))
            except OutputError as error:  # the model's own failure, and no fault of its provider
                heard.answers, heard.notices = [""], [*heard.notices, str(error)]
            except httpx.HTTPError as error:  # from a request that the lesson made by hand
                heard.fault = str(faults.from_httpx(error, llm.connect()))
            except Exception as error:
                heard.fault = crash(error, self.module.solution)
        if heard.fault:  # a solution may quote the server itself, and a server may quote the key
            heard.fault = keys.hide_one(heard.fault, _key())
        public = foreign.public_names(self.module)  # the judges know only these
        heard.calls = [replace(c, name=public.get(c.name, c.name)) for c in heard.calls]
        self.calls += heard.calls
        return heard

    def _answer(self, question: str) -> object:
        if not self.solution:
            self.solution = pyfile.load(self.module.solution)
            for session_id in self.on_agenda:
                agenda.add_to_agenda(session_id)
        answer = self.solution.answer(question)
        return asyncio.run(answer) if asyncio.iscoroutine(answer) else answer


@contextmanager
def _apart(folder: str, heard: Heard, approve: bool) -> Iterator[None]:
    """Keep the solution from the learner's things and from the terminal."""

    def say(label: str, text: str, file: object = None) -> None:
        if label == "model":
            heard.answers.append(text)
        elif label == "code":
            heard.notes.append(text)

    log = logging.getLogger("agentlab")
    with (
        patch.object(storage, "folder", lambda: Path(folder)),
        patch.object(github, "connect", github.practice),
        patch("builtins.input", lambda prompt="": "y" if approve else "n"),
        patch.object(console, "say", say),
        patch.object(screen, "say", say),
        patch.object(log, "handlers", [_Listener(heard)]),
        patch.object(log, "propagate", False),
        redirect_stdout(io.StringIO()),
        overhearing.calls_into(heard.calls),  # not every solution prints them
    ):
        yield


class _Listener(logging.Handler):
    """Keeps the library's notices."""

    def __init__(self, heard: Heard) -> None:
        super().__init__(logging.WARNING)
        self._heard = heard

    def emit(self, record: logging.LogRecord) -> None:
        self._heard.notices.append(f"Note: {record.getMessage()}")


def _key() -> str | None:
    try:
        return llm.connect().api_key
    except AgentlabError:
        return None


def crash(error: BaseException, path: Path) -> str:
    """Say where in a file an error happened, and what it was."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, AgentlabError):
        return str(error)
    line = pyfile.line_of(error, path)
    place = shown(path) + (f":{line}" if line else "")
    return f"{place} stopped: {pyfile.describe(error)}"
