"""Ask a module's solution a question, and note what it said and which tools it ran.

The solution runs in this process, so a model is loaded once. While it runs, its storage is a
temporary folder, GitHub is the practice tracker, and nobody is asked to type.
"""

import io
import json
import logging
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any, Self
from unittest.mock import patch

import httpx

from agentlab import concurrency, console, github, llm, pyfile, storage
from agentlab.catalog import agenda
from agentlab.console import screen
from agentlab.course.modules import Module, shown
from agentlab.errors import AgentlabError
from agentlab.loop import Call
from agentlab.wire import faults
from agentlab.wire.server import hide_key


@dataclass
class Heard:
    question: str
    answers: list[str] = field(default_factory=list)  # modules 09 and 10 answer more than once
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
    with Conversation(module) as conversation, conversation.apart(Heard(""), approve=False):
        try:
            pyfile.load(module.solution)
        except (AgentlabError, SystemExit) as error:
            return str(error)
        except Exception as error:
            return crash(error, module.solution)
    return None


class Conversation:
    """One run of a solution. It starts with no history, and with these ids on the agenda."""

    def __init__(self, module: Module, on_agenda: Sequence[str] = ()) -> None:
        self._module, self._on_agenda = module, on_agenda
        self._folder = tempfile.TemporaryDirectory(prefix="agentlab-", ignore_cleanup_errors=True)
        self._solution: ModuleType | None = None
        self._calls: list[Call] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._folder.cleanup()

    def ask(self, question: str, approve: bool = False) -> Heard:
        heard = Heard(question, earlier_calls=self._calls.copy())
        with self.apart(heard, approve):
            try:
                if not self._solution:
                    self._solution = pyfile.load(self._module.solution)
                    for session_id in self._on_agenda:
                        agenda.add_to_agenda(session_id)
                answer = concurrency.wait_for(self._solution.answer(question))
                if answer or not heard.answers:
                    heard.answers.append(str(answer or ""))
            except httpx.HTTPError as error:  # from a request that the lesson made by hand
                heard.fault = str(faults.from_httpx(error, llm.connect()))
            except AgentlabError as error:
                heard.fault = str(error)
            except Exception as error:
                heard.fault = crash(error, self._module.solution)
        if heard.fault:  # module 08 quotes the server itself, and a server may quote the key
            heard.fault = hide_key(heard.fault, _key())
        self._calls += heard.calls
        return heard

    @contextmanager
    def apart(self, heard: Heard, approve: bool) -> Iterator[None]:
        """Keep the solution from the learner's things and from the terminal."""

        def say(label: str, text: str, file: object = None) -> None:
            if label == "model":
                heard.answers.append(text)
            elif label == "code":
                heard.notes.append(text)

        log = logging.getLogger("agentlab")
        with ExitStack() as stack:
            for change in (
                patch.object(storage, "folder", lambda: Path(self._folder.name)),
                patch.object(github, "connect", github.practice),
                patch("builtins.input", lambda prompt="": "y" if approve else "n"),
                patch.object(console, "say", say),
                patch.object(screen, "say", say),
                patch.object(log, "handlers", [_Listener(heard)]),
                patch.object(log, "propagate", False),
                redirect_stdout(io.StringIO()),
            ):
                stack.enter_context(change)
            stack.callback(log.setLevel, log.level)
            log.setLevel(logging.DEBUG)
            yield


class _Listener(logging.Handler):
    """Reads the calls off the wire, as --wire shows it. Not every solution prints them."""

    def __init__(self, heard: Heard) -> None:
        super().__init__()
        self._heard = heard

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno >= logging.WARNING:
            self._heard.notices.append(f"Note: {record.getMessage()}")
        elif request := getattr(record, "request", None):
            for call in _calls_in(json.loads(request.content)["messages"]):
                if call not in self._heard.calls:
                    self._heard.calls.append(call)


def _calls_in(messages: list[dict[str, Any]]) -> Iterator[Call]:
    """Yield the calls that were answered since the last question."""
    start = max(index for index, each in enumerate(messages) if each["role"] == "user")
    asked: dict[str, dict[str, str]] = {}
    round_number = 0
    for message in messages[start:]:
        if calls := message.get("tool_calls"):
            asked = {call.get("id"): call["function"] for call in calls}
            round_number += 1
        elif message["role"] == "tool":
            call_id = message["tool_call_id"]
            name, arguments = asked[call_id]["name"], _parsed(asked[call_id]["arguments"])
            yield Call(call_id, name, arguments, message["content"], round_number)


def _parsed(arguments: str) -> dict[str, Any]:
    try:
        value = json.loads(arguments)
    except ValueError:  # module 08 passes on whatever the model wrote
        return {}
    return value if isinstance(value, dict) else {}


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
    return f"{place} stopped with {type(error).__name__}: {error}"
