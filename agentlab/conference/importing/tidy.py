"""Turn any format's entries into sessions, speakers and facts about the venue."""

import re
from collections import Counter
from dataclasses import asdict, dataclass, replace
from datetime import date, datetime, tzinfo

from agentlab.conference.importing import text, times, venue
from agentlab.conference.importing.schedule import Choices, Entry, Person, Schedule
from agentlab.conference.search import key
from agentlab.errors import AgentlabError
from agentlab.storage import Json

_BLANKS = {"n/a", "none", "null", "tba", "tbc", "tbd", "no track", "no description"}


@dataclass
class Programme:
    sessions: list[Json]
    speakers: list[Json]
    venue: dict[str, str]
    format: str
    skipped: list[tuple[str, str]]  # what, and why
    notes: list[str]


def tidy(schedule: Schedule, choices: Choices, unnamed: str) -> Programme:
    zone = choices.zone or schedule.zone
    kept: dict[object, Entry] = {}
    breaks = []
    for written in schedule.entries:
        with schedule.reading(written.title or f"the entry at {written.start:%Y-%m-%d %H:%M}"):
            entry = _cleaned(written, zone, schedule.is_markdown)
            if not entry.title:
                raise ValueError("it has no title")
            if not choices.keep_breaks and venue.is_break(entry):
                breaks.append(entry)
                raise ValueError("it is a break or a service slot (--keep-breaks keeps these)")
            who = tuple(person.name for person in entry.people)
            if kept.setdefault((entry.title, entry.start, entry.room, who), entry) is not entry:
                raise ValueError("it is listed twice")
    skipped = [(text.line(what, 60), text.line(why)) for what, why in schedule.skipped]
    if not kept:
        counts = Counter(why for _, why in skipped).most_common(5)
        reasons = "".join(f"\nSkipped {count}, as {why}." for why, count in counts)
        raise AgentlabError(
            f"Read as {schedule.format}, the file has no sessions. "
            f"Export a schedule that has titles and times.{reasons}"
        )

    entries = sorted(kept.values(), key=lambda each: (_day(each), each.start, each.room))
    dates = dict.fromkeys(map(_day, entries))
    days = {each: f"Day {number}" for number, each in enumerate(dates, 1)}
    speakers = _speakers(entries)
    sessions = [_session(n, each, days, speakers) for n, each in enumerate(entries, 1)]
    for field in ("room", "level", "track"):  # "Main Hall" and "main hall" are one room
        spellings: dict[str, str] = {}
        for session in sessions:
            session[field] = spellings.setdefault(session[field].casefold(), session[field])

    name = text.line(choices.name or schedule.name, 100)
    notes = [text.line(each, 1000) for each in schedule.notes]
    if not name:
        notes.append('The file does not name the event. To do so, add --name "NAME".')
    if is_utc := not zone and any(each.start.tzname() == "UTC" for each in schedule.entries):
        notes.append("The times are in UTC. For local ones, add such as --timezone Europe/Lisbon.")
    if endless := sum(each.end is None for each in entries):
        notes.append(f"Sessions with no end, or none within a day, have only a start: {endless}.")
    facts = {
        "name": name or text.line(unnamed, 100) or "this conference",
        "address": text.line(schedule.address),
        "timezone": "UTC" if is_utc else getattr(zone, "key", ""),
        "dates": venue.dates({days[_day(each)]: _day_name(each) for each in entries}),
    }
    on_a_day = [(days[_day(each)], _time(each), each) for each in breaks if _day(each) in days]
    facts = venue.describe(facts, sessions, on_a_day)
    people = list(map(asdict, speakers.values()))
    return Programme(sessions, people, facts, schedule.format, skipped, notes)


def _cleaned(entry: Entry, zone: tzinfo | None, is_markdown: bool) -> Entry:
    zone = zone or entry.start.tzinfo
    start, end = _local(entry.start, zone), entry.end and _local(entry.end, zone)
    texts = [
        each if isinstance(each, text.Plain) else text.paragraphs(each, is_markdown)
        for each in entry.texts
    ]
    people = [
        Person(
            _label(each.name),
            _label(each.role),
            _label(each.organisation),
            text.paragraphs(each.bio, is_markdown),
        )
        for each in entry.people
    ]
    return replace(
        entry,
        title=text.line(entry.title),
        start=start,
        end=end if end and start < end < start + times.DAY else None,
        room=_label(entry.room),
        level=_label(entry.level),
        track=_label(entry.track),
        texts=[each for each in texts if each and each.lower() not in _BLANKS],
        people=[each for each in people if each.name],
    )


def _local(moment: datetime, zone: tzinfo | None) -> datetime:
    local = moment.astimezone(zone) if moment.tzinfo and zone else moment
    return local.replace(tzinfo=None, second=0, microsecond=0)


def _label(written: str) -> str:
    line = text.line(written, 120).strip(" ,")  # Sched writes "Hall, " if it has no address
    return line if key(line) and line.lower() not in _BLANKS else ""


def _day(entry: Entry) -> date:
    return entry.day or entry.start.date()


def _day_name(entry: Entry) -> str:
    return f"{_day(entry):%A %Y-%m-%d}" if entry.day_name is None else text.line(entry.day_name, 40)


def _time(entry: Entry) -> str:
    return f"{entry.start:%H:%M}" + (f"-{entry.end:%H:%M}" if entry.end else "")


def _speakers(entries: list[Entry]) -> dict[str, Person]:
    """Return each person once, with whatever any of their sessions says of them."""
    speakers: dict[str, Person] = {}
    for person in (person for entry in entries for person in entry.people):
        if found := re.fullmatch(r"(\w.*?) [(\[]([^()\[\]]+)[)\]]", person.name):
            person.name = found[1]
            if not re.fullmatch(r"(?i)(s?he|they) ?/.*|@.*", found[2]):  # pronouns, or a handle
                person.organisation = person.organisation or found[2]
        known = speakers.setdefault(key(person.name), person)
        known.role, known.bio = known.role or person.role, known.bio or person.bio
        known.organisation = known.organisation or person.organisation
    return speakers


def _session(number: int, entry: Entry, days: dict[date, str], speakers: dict[str, Person]) -> Json:
    # A description often starts with the abstract, or is the same.
    texts = list(dict.fromkeys(entry.texts))
    texts = [each for each in texts if sum(each in other for other in texts) == 1]
    return {
        "id": f"S{number:02}",
        "title": entry.title,
        "day": days[_day(entry)],
        "date": entry.start.date().isoformat() if entry.day_name is None else "",
        "time": _time(entry),
        "room": entry.room,
        "level": entry.level,
        "track": entry.track,
        "speakers": list(dict.fromkeys(speakers[key(each.name)].name for each in entry.people)),
        "abstract": "\n".join(texts),
    }
