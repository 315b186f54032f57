"""What every format's reader takes and gives."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date, datetime, tzinfo

from agentlab.errors import AgentlabError

MAX_ENTRIES = 10_000


@dataclass(frozen=True)
class Choices:
    """What the user says, where a file leaves it open."""

    name: str | None = None
    zone: tzinfo | None = None
    dates: str | None = None  # "dmy" or "mdy"
    columns: dict[str, str] = field(default_factory=dict)  # our field, and its column's heading
    keep_breaks: bool = False


@dataclass
class Person:
    name: str
    role: str = ""
    organisation: str = ""
    bio: str = ""


@dataclass
class Entry:
    title: str
    start: datetime  # local time, unless it has a zone
    end: datetime | None = None
    room: str = ""
    level: str = ""
    track: str = ""
    texts: list[str] = field(default_factory=list)  # the abstract, the description and the like
    people: list[Person] = field(default_factory=list)
    is_break: bool = False  # the file says so
    day: date | None = None  # the programme's day, if not the one that it starts on
    day_name: str | None = None  # set if the date is not known, and `start` only gives the order


@dataclass
class Schedule:
    format: str
    name: str = ""
    address: str = ""
    zone: tzinfo | None = None
    is_markdown: bool = False
    entries: list[Entry] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)  # what, and why
    notes: list[str] = field(default_factory=list)

    @contextmanager
    def reading(self, what: str) -> Iterator[None]:
        """Read one entry. A ValueError skips it alone, and is the reason that the user sees."""
        try:
            yield
        except (ValueError, OverflowError) as error:
            self.skipped.append((what, str(error)))
        if len(self.entries) > MAX_ENTRIES:
            raise AgentlabError(f"The file has over {MAX_ENTRIES:,} entries. Export a part of it.")


def string(value: object) -> str:
    """Return a JSON value as text. pretalx may give one text for each language."""
    if isinstance(value, dict):
        value = value.get("name") or value.get("en") or next(iter(value.values()), "")
    return "" if value is None else str(value).strip()
