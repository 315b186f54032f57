"""What a lesson prints: who is answering, what the model said, and what our code did."""

import argparse
import io
import logging
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from agentlab.errors import AgentlabError

if TYPE_CHECKING:
    import httpx

_COLOURS = {"model": 32, "tool": 33, "result": 36, "code": 35, "error": 31, "todo": 35}
# Control codes could redraw the terminal, and direction marks could reorder a line.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_RESULT_WIDTH = 160


def tool(name: str, arguments: object) -> None:
    """Show a call that the model asked for."""
    say("tool", f"{name} {arguments}")


def result(text: object) -> None:
    """Show the start of what a tool returned."""
    text = str(text)
    more = f" ... ({len(text)} characters)" if len(text) > _RESULT_WIDTH else ""
    say("result", text[:_RESULT_WIDTH] + more)


def note(text: str) -> None:
    """Show something that our own code decided."""
    say("code", text)


def error(text: str) -> None:
    say("error", text, sys.stderr)


def wire(response: "httpx.Response") -> None:
    """Show a raw request and its reply, if --wire was given."""
    from agentlab.wire import trace

    trace.sent(response.request)
    trace.received(response, response.content)


def say(label: str, text: str, file: TextIO | None = None) -> None:
    """Print `[label] text`. Further lines are indented, so that none can pose as a label."""
    _streamed.end_line()
    file = file or sys.stdout
    _write(f"{_tag(label, file)} {_body(label, text)}\n", file)


@contextmanager
def streaming() -> Iterator[Callable[[str], None]]:
    """Give a function that prints each piece of an answer at once, under one [model] label.

    If `answer` then returns the same text, `run` does not print it a second time.
    """
    _streamed.pieces.clear()
    try:
        yield _streamed.show
    finally:
        _streamed.end_line()


def safe(text: str) -> str:
    """Spell out the characters that a terminal would obey instead of showing."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def prepare(wire: bool = False) -> None:
    """Make any `print` safe on any console, and show the library's notices."""
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and stream.errors != "backslashreplace":
            stream.reconfigure(errors="backslashreplace")
    logger = logging.getLogger("agentlab")
    logger.handlers = [_Notices()]
    logger.setLevel(logging.DEBUG if wire else logging.INFO)
    logger.propagate = False


def run(answer: Callable[[str], Any]) -> None:
    """Answer the question on the command line, or else keep asking for questions."""
    parser = argparse.ArgumentParser(description="Ask the agent a question.")
    parser.add_argument("question", nargs="*", help="leave it out to be asked for questions")
    parser.add_argument("--wire", action="store_true", help="print each request and reply")
    args = parser.parse_intermixed_args()
    prepare(args.wire)
    exit_code = converse(answer, " ".join(args.question))
    _mention_unreached_todo(Path(sys.argv[0]).resolve())
    sys.exit(exit_code)


def converse(answer: Callable[[str], Any], question: str = "") -> int:
    """Do what `run` does once the command line is read, and return the exit code."""
    from agentlab import llm

    try:
        say("using", llm.connect().label)
        if question.strip():
            return 0 if _ask(answer, question) else 1
        print('Type a question, or "exit".')
        while (question := input("\n> ").strip()).lower() not in ("exit", "quit"):
            if question:
                _ask(answer, question)
    except AgentlabError as fault:
        error(str(fault))
        return 1
    except EOFError:
        print()
    except KeyboardInterrupt:
        print("\nStopped.")
        return 130
    return 0


def _ask(answer: Callable[[str], Any], question: str) -> bool:
    import httpx

    from agentlab import concurrency, llm
    from agentlab.wire import faults

    _streamed.pieces.clear()
    try:
        reply = answer(question)
        reply = concurrency.wait_for(reply)
    except NotImplementedError as fault:
        frame = traceback.extract_tb(fault.__traceback__)[-1]
        _point_at_todo(Path(frame.filename), str(fault) or "This part", frame.lineno)
        sys.exit(1)
    except httpx.HTTPError as fault:  # from a request that the lesson made by hand
        error(str(faults.from_httpx(fault, llm.connect())))
    except AgentlabError as fault:
        error(str(fault))
    else:
        if reply is None:
            error("Your function returned None. Is a `return` missing?")
            return False
        if not _streamed.has_shown(str(reply)):
            say("model", str(reply))
        return True
    return False


def _point_at_todo(path: Path, todo: str, line: int | None) -> None:
    source = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    places = [
        f"{found[1]} at line {number}"
        for number, text in enumerate(source, start=1)
        if (found := re.match(r"\s*# (TODO \d+)", text))
    ]
    shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    say(
        "todo",
        f"{todo} is not written yet: {shown.as_posix()}:{line}\n"
        "Replace that `raise` line with your code."
        + (f"\nIn this file: {', '.join(places)}." if len(places) > 1 else ""),
    )


def _mention_unreached_todo(path: Path) -> None:
    """A question may never reach the missing code, and the starter would then seem finished."""
    source = path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
    if found := re.search(r'(?m)^ *raise NotImplementedError\("(TODO \d+)"\)', source):
        _point_at_todo(path, found[1], source.count("\n", 0, found.start()) + 1)


def _tag(label: str, file: TextIO) -> str:
    colour = _COLOURS.get(label, 2)
    return f"\x1b[{colour}m[{label}]\x1b[0m" if _wants_colour(file) else f"[{label}]"


def _body(label: str, text: str) -> str:
    return safe(text).replace("\n", "\n" + " " * len(f"[{label}] "))


def _write(text: str, file: TextIO) -> None:
    encoding = file.encoding or "utf-8"
    text = re.sub(" +\n", "\n", text)
    print(text.encode(encoding, "backslashreplace").decode(encoding), end="", file=file, flush=True)


def _wants_colour(file: TextIO) -> bool:
    understands = os.name != "nt" or "WT_SESSION" in os.environ or "TERM_PROGRAM" in os.environ
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return file.isatty() and understands and not plain


class _Streamed:
    """The answer that is being printed piece by piece. There is one, as there is one screen."""

    def __init__(self) -> None:
        self.pieces: list[str] = []
        self._line_is_open = False
        self._held = ""  # white space waits for more words: it may be half of a \r\n

    def show(self, piece: str) -> None:
        text = self._held + piece
        self.pieces.append(piece)
        words = text.rstrip()
        self._held = text[len(words) :]
        if words and self._line_is_open:
            _write(_body("model", words), sys.stdout)
        elif words:
            self._line_is_open = True
            _write(f"{_tag('model', sys.stdout)} {_body('model', words.lstrip())}", sys.stdout)

    def end_line(self) -> None:
        if self._line_is_open:
            print(flush=True)
        self._line_is_open, self._held = False, ""

    def has_shown(self, answer: str) -> bool:
        return "".join(self.pieces).rstrip().endswith(answer.strip())


_streamed = _Streamed()


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno == logging.DEBUG:
            say("wire", record.getMessage())
        else:
            say("note", record.getMessage(), sys.stderr)
