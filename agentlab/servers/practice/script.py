"""What a script is written with, and where scripts are found. See site/writing-a-module.md."""

import importlib.util
import pkgutil
import re
import sys
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from agentlab import pyfile, settings
from agentlab.errors import LLMError
from agentlab.servers.chat import Json

Call = tuple[str, Json]  # a tool's name and its arguments
Answer = str | Json  # the text, or a whole assistant message
Play = Generator[list[Call], list[Any], Answer]  # yields a round's calls, is sent their results
Slots = dict[str, str]

LONGEST = 1000  # no question that we know is this long, and a pattern could take ages


@dataclass(frozen=True)
class Turn:
    """What a script knows about the question that it is answering."""

    request: Json
    slots: Slots  # the pattern's named groups, as typed; "" if one did not match
    earlier: list[Json]  # the messages before the question
    tools: frozenset[str]  # on offer now, or already called for this question

    @property
    def system(self) -> str:
        prompts = (m["content"] for m in self.earlier if m["role"] in ("system", "developer"))
        return "\n".join(prompts)

    @property
    def thinking(self) -> str:
        """Return "full", "low" or "off", as the request's thinking switch has it."""
        switch = self.request.get("chat_template_kwargs") or {}
        if not switch.get("enable_thinking"):
            return "off"
        return "low" if switch.get("low_effort") else "full"


class ToolFailed(Exception):
    """Raised at a `yield` if any result is an error. Unless caught, the results are reported."""

    def __init__(self, results: list[Any]) -> None:
        self.results = results


class NotUnderstood(Exception):
    """Raise this to refuse a question after all."""


@dataclass(frozen=True)
class Script:
    examples: Sequence[str]
    match: Callable[[str], Slots | None]  # is given a question as it was typed
    function: Callable[[Turn], Play | Answer]
    guess: str | None = None
    suggest: bool = True
    exact: bool = True
    preferred: bool = False  # a refusal offers its examples before any others

    @property
    def file(self) -> Path:
        return Path(self.function.__code__.co_filename)


Function = TypeVar("Function", bound=Callable[[Turn], Play | Answer])
_registered: list[Script] = []
_loading = threading.RLock()  # the first requests may come together


def script(
    example: str, pattern: str, guess: str | None = None, *, suggest: bool = True
) -> Callable[[Function], Function]:
    """Register a script for the questions that `pattern` matches in full, in any letter case.

    The question's closing punctuation is dropped first. `guess` is what the model makes up
    when it has no tools at all, and may use the slots, as in "{name} gives the keynote."
    With `suggest=False`, a refusal never offers the example as a question to try.
    """
    compiled = re.compile(pattern, re.IGNORECASE)

    def match(question: str) -> Slots | None:
        text = " ".join(question.replace("\u2019", "'").split())
        found = compiled.fullmatch(text.strip("\"'\u201c\u201d").rstrip(" ?!."))
        return found.groupdict("") if found else None

    def register(function: Function) -> Function:
        _registered.append(Script([example], match, function, guess, suggest))
        return function

    return register


def fallback(
    examples: Sequence[str],
    understands: Callable[[str], bool],
    function: Callable[[Turn], Play],
    preferred: bool = False,
) -> None:
    """Register loose rules, for questions that no pattern matches. The one slot is "question"."""

    def match(question: str) -> Slots | None:
        return {"question": question} if understands(question) else None

    _registered.append(Script(examples, match, function, exact=False, preferred=preferred))


def call(name: str, /, **arguments: Any) -> Call:
    """Describe one call. Arguments that are None are left out."""
    return name, {key: value for key, value in arguments.items() if value is not None}


def find(question: str, exact: bool = True) -> tuple[Script, Slots] | None:
    """Return the script for a question, and its slots. `exact=False` asks the loose rules."""
    if len(question.strip()) > LONGEST:
        return None
    scripts = (each for each in known() if each.exact == exact)
    found = [(each, slots) for each in scripts if (slots := each.match(question)) is not None]
    # The pattern that leaves least to its slots is the most exact. In a tie, the first one wins.
    return min(found, key=lambda each: sum(map(len, each[1].values())), default=None)


def known() -> list[Script]:
    """Return the course's scripts, in the order of its modules, and then any others."""
    with _loading:
        return [*_load(settings.workshop_root()), *_registered]


@cache
def _load(workshop: Path) -> list[Script]:
    """Run every file of scripts, and return those that belong to this workshop's course."""
    folder = Path(__file__).with_name("scripts")
    for added in pkgutil.iter_modules([str(folder)]):
        with blaming(folder / f"{added.name}.py"):
            importlib.import_module(f"{__package__}.scripts.{added.name}")

    roots = [settings.course_source()]
    if settings.is_workshop(workshop):  # or else it is just the current folder
        roots.append(workshop)
    # A copy with only some of the modules keeps the others' scripts in code/left-out.
    folders = [root / name for root in roots for name in ("code/left-out", "code")]
    pattern = "[0-9][0-9]-*/practice.py"
    files = {path.parent.name: path for each in folders for path in each.glob(pattern)}
    others = len(_registered)
    try:
        for _, path in sorted(files.items()):
            with blaming(path):
                _run(path)
        return _registered[others:]
    finally:
        del _registered[others:]  # they must not answer in another workshop


def _run(path: Path) -> None:
    """Import a file by its path. Unlike `pyfile.load`, this keeps its bytecode for next time."""
    spec = importlib.util.spec_from_file_location(f"agentlab_practice_{path.parent.name}", path)
    assert spec and spec.loader  # every .py file has them
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)


@contextmanager
def blaming(file: Path) -> Iterator[None]:
    """Turn a crash into an error that names the file, and the line in it."""
    try:
        yield
    except (Exception, SystemExit) as error:
        line = pyfile.line_of(error, file)
        place = f"{file}:{line}" if line else file
        fault = pyfile.describe(error).rstrip(".")
        raise LLMError(
            f"The practice model cannot use {place}: {fault}.\nFix that file, or move it away."
        ) from error
