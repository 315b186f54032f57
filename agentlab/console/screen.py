"""What a lesson prints: who is answering, what the model said, and what our code did."""

import io
import logging
import os
import re
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    import httpx

_COLOURS = {"model": 32, "tool": 33, "result": 36, "code": 35, "error": 31, "todo": 35}
_STYLES = {"good": 32, "open": 33, "bad": 31, "strong": 1, "faint": 2}
# Control codes could redraw the terminal, and direction marks could reorder a line.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_RESULT_WIDTH = 160
_OUR_OWN_WORDS = ("code", "error", "note", "todo")  # the other labels show text just as it is


def tool(name: str, arguments: object) -> None:
    """Show a call that the model asked for."""
    say("tool", f"{name} {arguments}")


def result(text: object) -> None:
    """Show the start of what a tool returned."""
    text = str(text)
    more = f" ... ({len(text)} characters)" if len(text) > _RESULT_WIDTH else ""
    say("result", text[:_RESULT_WIDTH] + more)


def note(text: object) -> None:
    """Show something that our own code decided."""
    say("code", str(text))


def error(text: object) -> None:
    say("error", _without_keys(str(text)), sys.stderr)


def wire(response: "httpx.Response") -> None:
    """Show a raw request and its reply, if --wire was given."""
    from agentlab.wire import trace

    trace.sent(response.request)
    trace.received(response, response.content)


def say(label: str, text: str, file: TextIO | None = None) -> None:
    """Print `[label] text`. Further lines are indented, so that none can pose as a label."""
    _streamed.end_line()
    file = file or sys.stdout
    if label in _OUR_OWN_WORDS:
        text = _fitted(safe(text), label, file)
    _write(f"{_tag(label, file)} {_body(label, text)}\n", file)


@contextmanager
def streaming() -> Iterator[Callable[[str], None]]:
    """Give a function that prints each piece of an answer at once, under one [model] label.

    If `answer` then returns the same text, `run` does not print it a second time.
    """
    new_question()
    try:
        yield _streamed.show
    finally:
        _streamed.end_line()


def new_question() -> None:
    """Forget what was streamed for the last question."""
    _streamed.pieces.clear()


def answer(text: str) -> None:
    """Show the model's answer, unless it has just been streamed."""
    if not _streamed.has_shown(text):
        say("model", text)


def safe(text: str) -> str:
    """Spell out the characters that a terminal would obey instead of showing."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def paint(text: str, style: str) -> str:
    """Return the text in a style such as "good", if it is going to a screen that wants colour."""
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if _wants_colour(sys.stdout) else text


def paragraph(text: str) -> None:
    """Print indented text. A screen gets it in lines of under 80 columns; a pipe gets it whole."""
    width = min(shutil.get_terminal_size().columns, 80) - 3 if sys.stdout.isatty() else sys.maxsize
    for line in safe(_without_keys(text)).split("\n"):
        print("\n".join(f"  {part}" for part in _wrap(line, width)))


def clear() -> None:
    """Start a fresh screen, or else leave a blank line."""
    print("\x1b[2J\x1b[H" if _wants_colour(sys.stdout) else "\n", end="", flush=True)


def prepare(wire: bool = False) -> None:
    """Make any `print` safe on any console, and show the library's notices."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # it was closed, as by `<&-`
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: PTH123, SIM115
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and stream.errors != "backslashreplace":
            stream.reconfigure(errors="backslashreplace")
    logger = logging.getLogger("agentlab")
    logger.handlers = [_Notices()]
    logger.setLevel(logging.DEBUG if wire else logging.INFO)
    logger.propagate = False


def _without_keys(text: str) -> str:
    """An error can quote anything: a file's name, a line of code, or a server's reply."""
    try:
        from agentlab import keys
    except ImportError:  # the install is broken, which must still be said
        return text
    return keys.hide(text)


def _fitted(text: str, label: str, file: TextIO) -> str:
    """Break long sentences between words, as a terminal would break them inside one."""
    try:
        room = os.get_terminal_size(file.fileno()).columns - len(f"[{label}] ") - 1
    except (OSError, ValueError):  # a pipe, a notebook or a web page
        return text
    lines = []
    for line in text.split("\n"):
        is_sentence = line.endswith((".", ":", "?"))  # a command stays whole, to be copied
        lines += _wrap(line, room) if is_sentence and 0 < room < len(line) else [line]
    return "\n".join(lines)


def _wrap(line: str, width: int) -> list[str]:
    return textwrap.wrap(line, max(width, 20), break_long_words=False, break_on_hyphens=False)


def _tag(label: str, file: TextIO) -> str:
    colour = _COLOURS.get(label, 2)
    return f"\x1b[{colour}m[{label}]\x1b[0m" if _wants_colour(file) else f"[{label}]"


def _body(label: str, text: str) -> str:
    return safe(text).replace("\n", "\n" + " " * len(f"[{label}] "))


def _write(text: str, file: TextIO) -> None:
    encoding = file.encoding or "utf-8"
    text = re.sub("(?<! ) +\n", "\n", text)  # (?<! ) tries each run of spaces only once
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
        self._held: list[str] = []  # white space waits for more words: it may be half of a \r\n

    def show(self, piece: str) -> None:
        self.pieces.append(piece)
        if not (words := piece.rstrip()):
            self._held.append(piece)
            return
        words, self._held = "".join(self._held) + words, [piece[len(words) :]]
        if self._line_is_open:
            _write(_body("model", words), sys.stdout)
        else:
            self._line_is_open = True
            _write(f"{_tag('model', sys.stdout)} {_body('model', words.lstrip())}", sys.stdout)

    def end_line(self) -> None:
        if self._line_is_open:
            print(flush=True)
        self._line_is_open, self._held = False, []

    def has_shown(self, answer: str) -> bool:
        return "".join(self.pieces).rstrip().endswith(answer.strip())


_streamed = _Streamed()


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno == logging.DEBUG:
            say("wire", record.getMessage())
        else:
            say("note", _without_keys(record.getMessage()), sys.stderr)
