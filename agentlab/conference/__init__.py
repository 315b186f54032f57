"""Load and check the conference files. data/README.md gives their format."""

import datetime
import json
import os
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from agentlab import settings
from agentlab.conference.search import key
from agentlab.errors import AgentlabError

DAYS = ("Day 1", "Day 2")
LEVELS = ("Beginner", "Intermediate", "Advanced")

SETTING = "AGENTLAB_CONFERENCE"
FILES = ("sessions", "speakers", "venue")
VERSION = 2

_LUMEN = "lumen"  # as the setting's value, the same as no value
_SETS_IT = re.compile(rb"(?im)^[^#\n]*AGENTLAB_CONFERENCE")  # a line of .env
_MINUTES_A_DAY = 24 * 60
_CLOCK = r"([01]?[0-9]|2[0-3]):([0-5][0-9])"
_DASH = r"\s*[-\u2013\u2014]\s*"


@dataclass
class Session:
    id: str
    title: str
    day: str
    time: str
    room: str
    level: str
    track: str
    speakers: list[str]
    abstract: str

    def __post_init__(self) -> None:
        self.id = tidy_id(self.id)
        if not re.fullmatch(r"S[0-9]+", self.id):
            raise ValueError(f"field 'id' is {self.id!r}. Use S and a number, such as S03")
        self._check()

    def _check(self) -> None:
        try:
            self.day = one_of("day", self.day, DAYS)
            self.level = one_of("level", self.level, LEVELS)
        except AgentlabError as error:  # pydantic notes which entry raised a ValueError
            raise ValueError(f"field {error}".removesuffix(".")) from None
        if len(clocks := _clocks(self.time)) != 2 or clocks[0] >= clocks[1]:
            raise ValueError(
                f"field 'time' is {self.time!r}. Give a start and a later end, as in 13:30-14:15"
            )
        self.time = "-".join(clocks)

    @property
    def span(self) -> tuple[int, int]:
        """Its start and end in minutes, to compare with another session's."""
        clocks = [int(each[:2]) * 60 + int(each[3:]) for each in self.time.split("-")]
        start = self._day_number() * _MINUTES_A_DAY + clocks[0]
        return start, start + ((clocks[-1] - clocks[0]) % _MINUTES_A_DAY or 1)

    def _day_number(self) -> int:
        return int(self.day.removeprefix("Day "))


@dataclass
class AnySession(Session):
    """A session in version 2, which fits any event."""

    room: str = ""
    level: str = ""
    track: str = ""
    speakers: list[str] = field(default_factory=list)
    abstract: str = ""
    date: str = ""  # that it starts on. After midnight, it may still count to the day before.

    def _check(self) -> None:
        if not self.title:
            raise ValueError("field 'title' is blank. Fill it in")
        if not (day := re.fullmatch(r"day([0-9]{1,5})", key(self.day))):
            raise ValueError(f"field 'day' is {self.day!r}. Use Day and a number, such as Day 3")
        if not (clocks := _clocks(self.time)):
            raise ValueError(f"field 'time' is {self.time!r}. Write it as in 13:30-14:15")
        self.day = f"Day {int(day[1])}"
        self.time = "-".join(clocks)
        try:
            self._day_number()
        except ValueError:
            raise ValueError(f"field 'date' is {self.date!r}. Write it as in 2027-05-14") from None

    def _day_number(self) -> int:
        if self.date:
            return datetime.date.fromisoformat(self.date).toordinal()
        return super()._day_number()


@dataclass
class Speaker:
    name: str
    role: str
    organisation: str
    bio: str


@dataclass
class AnySpeaker(Speaker):
    """A speaker in version 2, of whom only the name need be known."""

    role: str = ""
    organisation: str = ""
    bio: str = ""


@dataclass
class Conference:
    sessions: list[Session]
    speakers: list[Speaker]
    venue: dict[str, str]

    def choices(self, field: str) -> tuple[str, ...]:
        """Return the days, levels, tracks or rooms that there are, in order of time."""
        if field in ("day", "level") and not isinstance(self.sessions[0], AnySession):
            return DAYS if field == "day" else LEVELS
        values = (getattr(each, field) for each in sorted(self.sessions, key=lambda s: s.span))
        return tuple(dict.fromkeys(filter(None, values)))


_SHAPES: dict[str, dict[str, Any]] = {  # of each file, in each version
    "1": {"sessions": list[Session], "speakers": list[Speaker], "venue": dict[str, str]},
    "2": {"sessions": list[AnySession], "speakers": list[AnySpeaker], "venue": dict[str, str]},
}


def load() -> Conference:
    """Return the conference as the files have it now. A broken file raises AgentlabError."""
    folder = settings.workshop_root() / "data"
    if not (folder / "sessions.json").exists():
        folder = settings.course_source() / "data"
    advice = "Restore it from the workshop's data folder."
    # Every tool call comes here and the setting is rare, so take a quick look for it first.
    is_set = SETTING in os.environ or _SETS_IT.search(settings.env_file().content)
    if is_set and (own := own_folder()):
        folder = own
        advice = f"Set {SETTING} to a folder that `agentlab conference import` wrote, or unset it."
    paths = [folder / f"{name}.json" for name in FILES]
    try:
        files = [(path, path.read_bytes()) for path in paths]
    except OSError as error:
        raise AgentlabError(
            f"{error.filename} cannot be read: {error.strerror}. {advice}"
        ) from None
    return deepcopy(_checked(*files))  # a copy, which the caller is free to change


def own_folder() -> Path | None:
    """Return the folder that AGENTLAB_CONFERENCE names, or None for the summit."""
    if not os.environ.get(SETTING) and not _SETS_IT.search(settings.env_file().content):
        return None  # a fault elsewhere in .env must not stop the tools
    if not (named := settings.get(SETTING)) or named == _LUMEN:
        return None
    in_terminal = os.environ.get(SETTING, "").strip()
    base = Path.cwd() if in_terminal else settings.env_file().path.parent
    return (base / os.path.expanduser(named)).resolve()  # noqa: PTH111 (it never raises)


def own_name() -> str | None:
    """Return the name of the conference in that folder, or None for the summit."""
    folder = own_folder()
    return load().venue.get("name") or folder.name if folder else None


@contextmanager
def keeping_to_lumen(what: str) -> Iterator[None]:
    """Set the setting aside, for work that expects the summit's facts. Import `tools` inside."""
    if not own_folder():
        yield
        return
    from unittest.mock import patch  # slow to import

    print(f"{what} keeps to the Lumen AI Summit, whatever {SETTING} says.", file=sys.stderr)
    with patch.dict(os.environ, {SETTING: _LUMEN}):
        yield


@lru_cache(maxsize=1)  # every tool call loads the files, and they seldom change
def _checked(*files: tuple[Path, bytes]) -> Conference:
    sessions_file, speakers_file, venue_file = (path for path, _ in files)
    sessions: list[Session] = _read(*files[0])
    speakers: list[Speaker] = _read(*files[1])
    venue: dict[str, str] = _read(*files[2])
    _check_unique(sessions_file, "field 'id'", (session.id for session in sessions))
    _check_unique(speakers_file, "field 'name'", (speaker.name for speaker in speakers))
    _check_unique(venue_file, "the topic", venue)

    names = {key(speaker.name): speaker.name for speaker in speakers}
    for number, session in enumerate(sessions, 1):
        for name in session.speakers:
            if key(name) not in names:
                raise AgentlabError(
                    f"{sessions_file}, entry {number} ({session.id!r}): field 'speakers' has "
                    f"{name!r}, who is not in speakers.json. Fix the name, or add them there."
                )
        session.speakers = [names[key(name)] for name in session.speakers]
    return Conference(sessions, speakers, {topic.lower(): fact for topic, fact in venue.items()})


def tidy_id(text: str) -> str:
    """Turn "s3", " 03 " or "Session 3" into "S03". Other text comes back as it was."""
    words = re.sub(r"[\W_]+", " ", unicodedata.normalize("NFKC", text)).strip().lower()
    found = re.fullmatch(r"(?:session ?)?(?:s ?)?([0-9]{1,6})", words)
    return f"S{int(found[1]):02}" if found else text


def one_of(field: str, value: str, choices: tuple[str, ...]) -> str:
    """Return the choice that `value` spells, whatever its case and spaces."""
    for choice in choices:
        if key(value) == key(choice):
            return choice
    raise AgentlabError(f"{field!r} is {value!r}. Use one of: {', '.join(choices)}.")


def _clocks(text: str) -> list[str]:
    """Turn "9:00 - 9:45" into ["09:00", "09:45"]. The end is optional, and other text gives []."""
    if not re.fullmatch(rf"{_CLOCK}(?:{_DASH}{_CLOCK})?", text):
        return []
    return [f"{hour:0>2}:{minute}" for hour, minute in re.findall(_CLOCK, text)]


def _read(path: Path, content: bytes) -> Any:
    from pydantic import TypeAdapter, ValidationError  # slow to import, so wait for a tool call

    document = _read_json(path, content)
    if not isinstance(document, dict) or not {"version", path.stem} <= document.keys():
        raise AgentlabError(
            f'{path} must have the form {{"version": {VERSION}, "{path.stem}": ...}}. '
            "See data/README.md."
        )
    if (version := str(document["version"]).removesuffix(".0")) not in _SHAPES:
        raise AgentlabError(
            f"{path}: field 'version' is {document['version']!r}, but this agentlab reads "
            f"versions 1 and {VERSION}. Correct it, or update agentlab if the file is newer."
        )
    entries = document[path.stem]
    if not entries and (version == "1" or path.stem == "sessions"):
        raise AgentlabError(f"{path}: field {path.stem!r} is empty. Add at least one entry.")
    try:
        shape, shortest = _SHAPES[version][path.stem], 1 if version == "1" else 0
        checker = TypeAdapter(
            shape, config={"str_strip_whitespace": True, "str_min_length": shortest}
        )
        return checker.validate_python(entries)
    except ValidationError as error:
        raise AgentlabError(_explain(path, entries, error.errors()[0])) from None


def _read_json(path: Path, content: bytes) -> Any:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        # json would keep the last of two equal keys and silently drop the first.
        seen: dict[str, Any] = {}
        for name, value in pairs:
            if name in seen:
                raise AgentlabError(
                    f"{path}: field {name!r} appears twice in the entry that starts with "
                    f"{pairs[0][0]!r}: {pairs[0][1]!r:.40}. Remove one."
                )
            seen[name] = value
        return seen

    try:
        return json.loads(content.decode("utf-8-sig"), object_pairs_hook=without_repeats)
    except UnicodeDecodeError:
        problem = "is not saved as UTF-8. Open it in your editor and save it with that encoding"
    except (ValueError, RecursionError) as error:
        problem = f"is not valid JSON ({error}). Check the commas, quotes and brackets there"
    raise AgentlabError(f"{path} {problem}.")


def _explain(path: Path, entries: Any, fault: Any) -> str:
    """Turn one of pydantic's faults into a sentence with the file, the entry and the field."""
    where, steps = str(path), fault["loc"]
    if steps and isinstance(steps[0], int):
        entry = entries[steps[0]]
        label = entry.get("id", entry.get("name")) if isinstance(entry, dict) else None
        where += f", entry {steps[0] + 1}" + (f" ({label!r:.40})" if label else "")
        steps = steps[1:]
    field = f"field {steps[0] if steps else path.stem!r}"
    match fault["type"]:
        case "value_error":
            problem = str(fault["ctx"]["error"])
        case "missing":
            problem = f"{field} is missing. Add it, spelt exactly so"
        case "string_too_short":
            problem = f"{field} is blank. Fill it in"
        case "dataclass_type":
            problem = "it should be an object with named fields, in { }"
        case _:
            problem = f"{field} has {fault['input']!r:.40}. {fault['msg']}"
    return f"{where}: {problem}. See data/README.md."


def _check_unique(path: Path, what: str, values: Iterable[str]) -> None:
    first: dict[str, int] = {}
    for number, value in enumerate(values, 1):
        if (earlier := first.setdefault(key(value), number)) != number:
            raise AgentlabError(
                f"{path}, entry {number}: {what} is {value!r}, the same as in entry {earlier}. "
                "Change or remove one."
            )
