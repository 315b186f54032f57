"""What a check concludes. Programs go by a failure's id, and only people read its hint."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from agentlab import console
from agentlab.course.modules import shown
from agentlab.errors import AgentlabError

NOT_WRITTEN = "not-written"  # the learner has not touched this TODO
NOT_CHECKED = "not-checked"
PENDING = "pending"  # only while the checks are still running
UNREADABLE = ("syntax-error", "not-utf-8")


class NotYet(BaseException):
    """Ends a check with a hint. It is no Exception, so a learner's `except` lets it through.

    Each `{name}` in the hint stands for the value of that name. A hint that has an id must get
    a learner's text only in that way, because the rest of its first line is shown to the class.
    """

    def __init__(self, hint: str, id: str | None = None, **values: object) -> None:
        self.id, self.values = id, {name: str(value) for name, value in values.items()}
        super().__init__(_filled(hint, self.values))
        blanked = _filled(hint.partition("\n")[0], dict.fromkeys(values, "..."))
        self.summary = blanked.replace("....", "...") if id else None


def _filled(hint: str, values: dict[str, str]) -> str:
    # Not str.format, which would trip over the JSON that many hints show.
    return re.sub(r"\{(\w+)\}", lambda found: values.get(found[1], found[0]), hint)


def expect(condition: object, hint: str, id: str | None = None, **values: object) -> None:
    """End the check with this hint, unless the condition holds."""
    if not condition:
        raise NotYet(hint, id, **values)


def out_of_time(seconds: float) -> NotYet:
    return NotYet(
        "Your code was still running after {seconds} seconds, so it was stopped.\n"
        "Look for a long sleep, or a wait for something that never comes.",
        id="out-of-time",
        seconds=f"{seconds:g}",
    )


@dataclass(frozen=True)
class Verdict:
    todo: int
    hint: str | None  # None when the TODO passed
    line: int | None = None  # where to look in the learner's file
    id: str | None = None  # the same for everyone who makes this mistake
    values: dict[str, str] = field(default_factory=dict)  # may quote the learner's code
    summary: str | None = None  # one line that quotes nothing

    @property
    def passed(self) -> bool:
        return self.hint is None

    @property
    def is_mistake(self) -> bool:
        return not self.passed and self.id not in (NOT_WRITTEN, NOT_CHECKED)

    def failing(self, why: NotYet, line: int | None = None) -> "Verdict":
        return Verdict(self.todo, str(why), line or self.line, why.id, why.values, why.summary)

    def advice(self, path: Path) -> str:
        """Return the hint and the place to look, made safe for a terminal."""
        return console.safe(f"{self.hint}\n{shown(path)}" + (f":{self.line}" if self.line else ""))


def cut_short(verdicts: Sequence[Verdict], why: NotYet) -> list[Verdict]:
    """Return the verdicts of a check that was ended. Those that it had not reached fail."""
    return [each.failing(why) if each.id == PENDING else each for each in verdicts]


def first_failure(verdicts: Sequence[Verdict]) -> Verdict | None:
    """One hint at a time: a later TODO often fails only because an earlier one does."""
    failures = (each for each in verdicts if not each.passed)
    return min(failures, key=lambda each: each.id == NOT_CHECKED, default=None)  # the cause first


def read_answer(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise AgentlabError(
            f"Cannot read {shown(path)}: {error.strerror}. Give the path of an agent.py file."
        ) from None
