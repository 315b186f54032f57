"""The process in which a learner's code runs. `runner` starts it and reads its verdicts.

Usage: python -m agentlab.course.child CHECKPOINT AGENT VERDICTS
"""

import io
import json
import os
import re
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import FrameType
from typing import Any, NoReturn

import dotenv
import httpx

from agentlab import concurrency, pyfile
from agentlab.course.checkpoint import Check
from agentlab.course.hints import NotYet
from agentlab.course.scripted import ScriptedModel
from agentlab.errors import AgentlabError
from agentlab.servers.loopback import ChatServer, Request

_MAX_REFUSALS = 20
_MAIN_GUARD = 'Code that starts the program belongs under `if __name__ == "__main__":`.'


class Attempt:
    """One TODO's check, on a fresh copy of the learner's module and a fresh model."""

    def __init__(self, check: Check, path: Path, verdicts: Path) -> None:
        self.check, self.path, self.verdicts = check, path, verdicts
        self.model = ScriptedModel()

    def run(self) -> None:
        # The server ends with the process. Closing it would only add a wait to every check.
        server = ChatServer(self.model.name, self._respond)
        _point_settings_at(server.base_url, self.model)
        sys.stdin = _NoKeyboard()
        hint, line = None, None
        try:
            threading.settrace(self._trace)
            sys.settrace(self._trace)
            concurrency.wait_for(self.check.function(pyfile.load(self.path), self.model))
        except BaseException as error:
            line = pyfile.line_of(error, self.path)
            hint = _explain(error, self.check.todo, in_their_code=line is not None)
        sys.settrace(None)
        if self.model.problem:  # the cause of whatever went wrong afterwards
            hint, line = self.model.problem, None
        self._record(hint, line)

    def _respond(self, request: Request) -> Any:
        if self.model.problem and self.model.refused > _MAX_REFUSALS:
            self.abandon(self.model.problem, None)
        return self.model.respond(request)

    def _trace(self, frame: FrameType, event: str, arg: object) -> Callable[..., Any] | None:
        if frame.f_code.co_filename != str(self.path):
            return None
        # Python 3.11 reports no lines for `while True: pass`, one instruction that jumps to itself.
        frame.f_trace_opcodes = sys.version_info < (3, 12)
        return _LoopWatch(self).step

    def abandon(self, hint: str, line: int | None) -> NoReturn:
        """End the process, since a bare `except:` in the loop would swallow anything raised."""
        self._record(hint, line, last=True)
        os._exit(0)

    def _record(self, hint: str | None, line: int | None, last: bool = False) -> None:
        verdict = {"todo": self.check.todo, "hint": hint, "line": line, "last": last}
        with self.verdicts.open("a", encoding="utf-8") as file:
            print(json.dumps(verdict), file=file)


class _LoopWatch:
    """Counts the lines that one call of a learner's function runs between two requests."""

    def __init__(self, attempt: Attempt) -> None:
        self.attempt = attempt
        self.lines, self.requests, self.instruction, self.deadline = 0, 0, -1, 0.0

    def step(self, frame: FrameType, event: str, arg: object) -> Callable[..., Any]:
        if event == "opcode" and frame.f_lasti != self.instruction:
            self.instruction = frame.f_lasti
            return self.step
        requests, limit = len(self.attempt.model.requests), self.attempt.check.max_lines
        self.lines = self.lines + 1 if requests == self.requests else 1
        self.requests = requests
        # A loop that runs a tool on each turn would take long to reach the limit, so a long loop
        # is also timed. Processor time, unlike the clock, does not depend on what else is running.
        if self.lines <= max(limit // 25, 1):
            self.deadline = time.process_time() + limit / 10_000
        elif frame.f_lineno and (self.lines > limit or time.process_time() > self.deadline):
            self.attempt.abandon(
                "A loop here went round and round, so the check stopped it.\n"
                "What should end it, and does anything inside the loop change that?",
                frame.f_lineno,
            )
        return self.step


class _NoKeyboard(io.StringIO):
    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        raise NotYet(
            f"Your code waits for someone to type, and nobody does in a check.\n{_MAIN_GUARD}"
        )


def _point_settings_at(base_url: str, model: ScriptedModel) -> None:
    values = {
        "AGENTLAB_BASE_URL": base_url,
        "AGENTLAB_MODEL": model.name,
        "AGENTLAB_API_KEY": model.api_key,
    }
    os.environ.update(values)
    # A learner who reads .env by hand must reach the scripted model too, and spend no money.
    vars(dotenv).update(
        load_dotenv=lambda *args, **options: True,
        dotenv_values=lambda *args, **options: dict(values),
    )


def _explain(error: BaseException, todo: int, in_their_code: bool) -> str:
    words = str(error)[:400]
    named = type(error).__name__ + (f": {words}" if words else "")
    if isinstance(error, NotYet):
        return str(error)
    if isinstance(error, SyntaxError):
        return f"Python cannot read your file: {error.msg}.\nLook at this line and the one above."
    if isinstance(error, SystemExit):
        return f"Your code exits the program instead of returning.\n{_MAIN_GUARD}"
    if isinstance(error, NotImplementedError) and (found := re.fullmatch(r"TODO (\d+)", words)):
        if int(found[1]) > todo:
            return (
                f"Your code ran on into {words}, which this check should not need.\n"
                "Look for a missing `return`, or a loop that ends too soon."
            )
        return f"{words} is not written yet.\nReplace its `raise` line with your code."
    if isinstance(error, AgentlabError):
        return words
    if isinstance(error, httpx.HTTPStatusError):
        with suppress(httpx.ResponseNotRead, ValueError, LookupError, TypeError):
            reason = error.response.json()["error"]["message"]
            return f"The server refused your request with a {error.response.status_code}.\n{reason}"
    if in_their_code:
        return f"Your code raised {named}"
    if isinstance(error, AttributeError) and words.startswith("module 'agentlab_file_"):
        return f"Your file has no `{error.name}`. The check needs it, under that name."
    return f"The check could not use what your code defined, sent or returned.\n{named}"


def main() -> NoReturn:
    checkpoint, path, verdicts = map(Path, sys.argv[1:])
    checks = [each for each in vars(pyfile.load(checkpoint)).values() if isinstance(each, Check)]
    verdicts.touch()  # from here on, whatever goes wrong is the learner's code
    os.dup2(1, 2)
    sys.argv = [str(path)]
    sys.path.append(str(path.parent))  # as in a script, a file next to it can be imported
    for check in sorted(checks, key=lambda check: check.todo):
        Attempt(check, path, verdicts).run()
    os._exit(0)  # without waiting for any thread that the learner's code left running


if __name__ == "__main__":
    main()
