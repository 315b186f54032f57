"""What a script is written with. site/writing-a-lesson.md shows how to add one."""

import importlib
import pkgutil
import re
from collections.abc import Callable, Generator
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from agentlab.servers.chat import Json

Call = tuple[str, Json]  # a tool's name and its arguments
Answer = str | Json  # the text, or a whole assistant message
Play = Generator[list[Call], list[Any], Answer]  # yields a round's calls, is sent their results

LONGEST = 1000  # no question that we know is this long, and a pattern could take ages


@dataclass(frozen=True)
class Turn:
    """What a script knows about the question that it is answering."""

    request: Json
    slots: dict[str, str]  # the pattern's named groups, as typed; "" if one did not match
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
    example: str
    pattern: re.Pattern[str]
    guess: str | None
    function: Callable[[Turn], Play | Answer]
    suggest: bool = True


Function = TypeVar("Function", bound=Callable[[Turn], Play | Answer])
_registered: list[Script] = []


def script(
    example: str, pattern: str, guess: str | None = None, *, suggest: bool = True
) -> Callable[[Function], Function]:
    """Register a script for the questions that `pattern` matches in full, in any letter case.

    The question's closing punctuation is dropped first. `guess` is what the model makes up
    when it has no tools at all, and may use the slots, as in "{name} gives the keynote."
    With `suggest=False`, a refusal never offers the example as a question to try.
    """

    def register(function: Function) -> Function:
        compiled = re.compile(pattern, re.IGNORECASE)
        _registered.append(Script(example, compiled, guess, function, suggest))
        return function

    return register


def call(name: str, /, **arguments: Any) -> Call:
    """Describe one call. Arguments that are None are left out."""
    return name, {key: value for key, value in arguments.items() if value is not None}


@cache
def known() -> list[Script]:
    """Return every script in the scripts folder."""
    package = importlib.import_module(f"{__package__}.scripts")
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{package.__name__}.{module.name}")
    return _registered


def find(question: str) -> tuple[Script, dict[str, str]] | None:
    """Return the script for a question, and its slots."""
    text = " ".join(question.replace("\u2019", "'").split()).strip("\"'\u201c\u201d").rstrip(" ?!.")
    if len(text) > LONGEST:
        return None
    found = [(s, match.groupdict("")) for s in known() if (match := s.pattern.fullmatch(text))]
    # The pattern that leaves least to its slots is the most exact, so file order never matters.
    return min(found, key=lambda each: sum(map(len, each[1].values())), default=None)
