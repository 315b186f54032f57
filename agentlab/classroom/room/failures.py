"""Say what went wrong in a check, in the course's own words only.

A hint can quote a learner's code, a path or a key, and no pattern could spot them all. So this
works the other way round: a phrase is kept only if it stands in the source of the checks.
"""

import ast
import builtins
import re
import textwrap
from functools import cache
from pathlib import Path

from agentlab import course
from agentlab.classroom.room.protocol import MAX_FAILURE, MAX_TODOS
from agentlab.course import mistakes

_BLANK = "..."
_MARKS = " ,.:;?'\"`()"
_WRITE_HINTS = ("child.py", "hints.py", "runner.py", "scripted.py")
_ERRORS = {name for name in vars(builtins) if name.endswith(("Error", "Exception"))} | {
    *("JSONDecodeError", "ConnectError", "HTTPStatusError", "ReadTimeout", "StopIteration")
}


def describe(hint: str | None, checkpoint: Path) -> str | None:
    """Return the part of a hint that is safe to send, or None if it tells of no mistake."""
    if not hint or not mistakes.is_one(hint):
        return None
    # Splitting on a group gives what lies between the phrases at the even places.
    parts = _phrases(checkpoint).split(mistakes.kind(hint))
    if len(parts) == 1:
        return None
    parts[::2] = map(_blanked, parts[::2])
    return textwrap.shorten("".join(parts), MAX_FAILURE, placeholder=f" {_BLANK}")


def _blanked(between: str) -> str:
    if len(between) <= 8 and not between.strip(_MARKS):
        return between
    return f": {_BLANK} " if between.startswith(":") else f" {_BLANK} "


@cache
def _phrases(checkpoint: Path) -> re.Pattern[str]:
    files = [checkpoint, *(Path(course.__file__).with_name(name) for name in _WRITE_HINTS)]
    phrases = {
        phrase.strip(_MARKS)
        for file in files
        for line in _lines_of_strings(file)
        for phrase in mistakes.kind(line).split(_BLANK)
    }
    phrases |= _ERRORS | {f"TODO {number}" for number in range(1, MAX_TODOS + 1)}
    worded = filter(re.compile("[A-Za-z]{2}").search, phrases)
    longest_first = sorted(worded, key=len, reverse=True)
    return re.compile(rf"(?<!\w)({'|'.join(map(re.escape, longest_first))})(?!\w)")


def _lines_of_strings(file: Path) -> list[str]:
    try:
        tree = ast.parse(file.read_bytes())
    except (OSError, SyntaxError, ValueError):
        return []  # fewer phrases only means that less is sent
    return [
        line
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
        for line in node.value.split("\n")
    ]
