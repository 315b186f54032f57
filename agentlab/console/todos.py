"""Find the TODOs in a learner's file by their comments, even if Python cannot read the file."""

import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_COMMENT = re.compile(r"(\s*)# TODO (\d+):")
_RAISE = re.compile(r"\s*raise NotImplementedError\(.TODO (\d+).\)")
_DEFINITION = re.compile(r"(async def|def|class|if __name__)\b")


@dataclass(frozen=True, order=True)
class Unwritten:
    number: int
    line: int
    raises: bool


def comments(source: str) -> dict[int, int]:
    """Return the line of each TODO's comment, by the TODO's number."""
    found = (_COMMENT.match(text) for text in source.split("\n"))
    return {int(each[2]): line for line, each in enumerate(found, start=1) if each}


def holding(source: str, line: int) -> int | None:
    """Return the TODO that this line stands in: the nearest above it, in the same definition."""
    definitions = 0
    for text in reversed(source.split("\n")[:line]):
        if found := _COMMENT.match(text):
            its_own = 0 if found[1] else 1  # a TODO at the top level asks for a definition
            return int(found[2]) if definitions <= its_own else None
        definitions += bool(_DEFINITION.match(text))
    return None


def first_unwritten(path: Path, source: str) -> Unwritten | None:
    """Return the lowest TODO that still has its `raise`, its stand-in code, or no code at all."""
    unwritten = [
        Unwritten(int(found[1]), line, raises=True)
        for line, text in enumerate(source.split("\n"), start=1)
        if (found := _RAISE.match(text))
    ]
    if unwritten:  # a starter that runs as it is, such as module 07's, is left to do so
        with suppress(OSError, ValueError, LookupError):
            unwritten += _without_a_raise(source, path.parent.parent)
    return min(unwritten, default=None)


def _without_a_raise(source: str, module: Path) -> Iterator[Unwritten]:
    listing = module / "stubs.toml"
    stubs = tomllib.loads(listing.read_text(encoding="utf-8-sig")) if listing.is_file() else {}
    handout = module / "handout.json"  # a homework copy has the starter here, and no solution
    if is_homework := handout.is_file():
        given = json.loads(handout.read_bytes())["starter"]
    else:
        given = (module / "solution" / "agent.py").read_text(encoding="utf-8-sig")
    for number, line in comments(source).items():
        above, _, below = source.partition(f"# TODO {number}:")
        given_above, _, given_below = given.partition(f"# TODO {number}:")
        theirs, ours = (_code(f"#{text}".partition("# TODO ")[0]) for text in (below, given_below))
        stub = _code(str(stubs.get(str(number), "")))
        if is_homework:
            is_as_given = theirs == ours and not any(map(_RAISE.match, ours[:1]))
        else:  # to the next TODO, it is the solution with the stand-in in place of its start
            is_as_given = any(theirs == stub + ours[end:] for end in range(1, len(ours) + 1))
        if is_as_given and (stub or above == given_above):  # an answer may be above an empty gap
            yield Unwritten(number, line, raises=False)


def _code(text: str) -> list[str]:
    lines = (line.strip() for line in text.split("\n"))
    return [line for line in lines if line and not line.startswith("#")]
