"""What happens in the process that runs a learner's code. `runner` reads its verdicts.

To debug a checkpoint: python -m agentlab.course.child CHECKPOINT AGENT VERDICTS
"""

import io
import json
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

import dotenv
import httpx

from agentlab import extras, pyfile
from agentlab.course import endless
from agentlab.course.checkpoint import Check
from agentlab.course.hints import NotYet
from agentlab.course.scripted import ScriptedModel
from agentlab.errors import AgentlabError
from agentlab.schema.running import wait_for
from agentlab.servers.chat import Request
from agentlab.servers.loopback import ChatServer

_MAX_REFUSALS = 20
_ENDLESS = (
    "A loop here went round and round, so the check stopped it.\n"
    "What should end it, and does anything inside the loop change that?"
)
_MAIN_GUARD = 'Code that starts the program belongs under `if __name__ == "__main__":`.'


_compiled = cache(endless.compile_watched)


class Attempt:
    """One TODO's check, on a fresh copy of the learner's module and a fresh model."""

    def __init__(
        self, check: Check, path: Path, verdicts: Path, leave: Callable[[], NoReturn]
    ) -> None:
        self.check, self.path, self.verdicts, self.leave = check, path, verdicts, leave
        self.model = ScriptedModel()
        self.requests = 0
        self.over = False

    def run(self) -> None:
        # The server ends with the process. Closing it would only add a wait to every check.
        server = ChatServer(self.model.name, self._respond)
        _point_settings_at(server.base_url, self.model)
        sys.stdin = _NoKeyboard()
        hint, line = None, None
        try:
            wait_for(self.check.function(self._load(), self.model))
        except BaseException as error:
            line = pyfile.line_of(error, self.path)
            hint = _explain(error, self.check.todo, in_their_code=line is not None)
        self.over = True
        if self.model.problem:  # the cause of whatever went wrong afterwards
            hint, line = self.model.problem, None
        self._record(hint, line)

    def _load(self) -> ModuleType:
        agent = ModuleType("agentlab_file_checked")
        vars(agent).update({"__file__": str(self.path), endless.WATCH: self._watch})
        sys.modules[agent.__name__] = agent  # dataclasses and pydantic look a module up by name
        exec(_compiled(self.path), vars(agent))
        return agent

    def _watch(self, line: int) -> endless.Loop:
        stop = partial(self._abandon, _ENDLESS, line)
        return endless.Loop(self.check.max_lines, lambda: self.requests, stop)

    def _respond(self, request: Request) -> Any:
        self.requests += 1
        if self.model.problem and self.model.refused > _MAX_REFUSALS:
            self._abandon(self.model.problem, None)
        return self.model.respond(request)

    def _abandon(self, hint: str, line: int | None) -> None:
        """End the process, since a bare `except:` in the loop would swallow anything raised."""
        if self.over:  # a thread that outlived its check must not change that check's verdict
            raise SystemExit
        self._record(hint, line, last=True)
        self.leave()

    def _record(self, hint: str | None, line: int | None, last: bool = False) -> None:
        _report(self.verdicts, todo=self.check.todo, hint=hint, line=line, last=last)


def _report(verdicts: Path, **record: object) -> None:
    with verdicts.open("a", encoding="utf-8") as file:
        file.write(json.dumps(record) + "\n")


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


def _why_not_started(error: BaseException, checkpoint: Path) -> str:
    if isinstance(error, AgentlabError | SystemExit):  # worded for the user already
        return str(error)
    if isinstance(error, ModuleNotFoundError) and error.name:
        from importlib import metadata

        package = error.name.partition(".")[0]
        pattern = rf"""{re.escape(package)}(?![\w-]).*extra == ['"](\w+)"""
        try:
            for requirement in metadata.requires("agentlab-workshop") or []:
                if found := re.match(pattern, requirement):
                    extras.require(found[1], package)
        except AgentlabError as missing:
            return str(missing)
        except metadata.PackageNotFoundError:
            pass
    return (
        f"{checkpoint} did not start: {type(error).__name__}: {error}\n"
        "Your own code is not the cause. Run the setup again, or restore that file."
    )


def run(checkpoint: Path, path: Path, verdicts: Path, leave: Callable[[], NoReturn]) -> NoReturn:
    """Append a line of JSON to `verdicts` for each check, and end the process with `leave`."""
    try:
        defined = vars(pyfile.load(checkpoint)).values()
    except BaseException as error:
        _report(verdicts, not_started=_why_not_started(error, checkpoint))
        leave()
    checks = [each for each in defined if isinstance(each, Check)]
    verdicts.touch()  # from here on, whatever goes wrong is the learner's code
    sys.argv = [str(path)]
    sys.path.append(str(path.parent))  # as in a script, a file next to it can be imported
    for check in sorted(checks, key=lambda check: check.todo):
        Attempt(check, path, verdicts, leave).run()
    leave()  # without waiting for any thread that the learner's code left running


if __name__ == "__main__":
    run(Path(sys.argv[1]), Path(sys.argv[2]), Path(sys.argv[3]), leave=lambda: os._exit(0))
