"""A program's screen and keyboard, and its way to wait for the page.

Where the browser can pause Python (JSPI), a wait is just that. Elsewhere the program is ended, and
later run again from the start with the answers so far. Nothing happens twice: the disk is put back
first, and a request that was sent is answered from that record.
"""

import io
import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Protocol
from unittest.mock import patch

from agentlab.errors import AgentlabError

Json = dict[str, Any]


class Page(Protocol):
    def write(self, text: str) -> None: ...
    def report(self, verdicts: str) -> None: ...
    def ask(self, question: str) -> Any: ...  # a promise of JSON


class Paused(BaseException):
    """Ends the program for now."""


class Terminal(io.TextIOBase):
    encoding = "utf-8"

    def __init__(self, page: Page, answers: list[tuple[Json, Json]], shown: int) -> None:
        self.page = page
        self.question: Json | None = None  # what it was paused for
        self.written = 0
        self.tail = ""
        self._answers, self._shown = answers, shown

    def isatty(self) -> bool:
        return True

    def write(self, text: str) -> int:
        if not self.question:  # a `finally` may print on the way out of a pause
            if new := text[max(0, self._shown - self.written) :]:
                self.page.write(new.encode(errors="backslashreplace").decode())
            self.written += len(text)
            self.tail = (self.tail + text)[-4000:]
        return len(text)

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        line = f"{self.wait({'for': 'line'})['line']}\n"
        self.write(line)
        return line

    def wait(self, question: Json) -> Json:
        """Return the page's answer, or raise what it says went wrong."""
        from pyodide.ffi import can_run_sync, run_sync

        if self._answers:
            asked, answer = self._answers.pop(0)
            if asked != question:
                raise AgentlabError(
                    "This browser runs a program again after each wait, and yours took another "
                    "path this time. Leave out what depends on the clock, or use Chrome or Edge."
                )
        elif can_run_sync():
            answer = json.loads(run_sync(self.page.ask(json.dumps(question))))
        else:
            self.question = self.question or question
            raise Paused
        if "stop" in answer:
            raise KeyboardInterrupt
        if "error" in answer:
            raise AgentlabError(answer["error"])
        return answer

    @contextmanager
    def attached(self) -> Iterator[None]:
        sleep = time.sleep

        def sleep_only_once(seconds: float) -> None:
            if not self._answers:
                sleep(seconds)

        with (
            patch.multiple(sys, stdin=self, stdout=self, stderr=self),
            patch.object(time, "sleep", sleep_only_once),
        ):
            yield
