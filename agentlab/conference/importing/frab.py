"""Read the schedule of frab, pretalx and Pentabarf: days, which hold rooms, which hold events.

The JSON and the XML have the same fields. See https://c3voc.de/wiki/schedule.
"""

from contextlib import suppress
from datetime import datetime, timedelta
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from agentlab.conference.importing import text, times
from agentlab.conference.importing.schedule import Entry, Person, Schedule, string
from agentlab.errors import AgentlabError
from agentlab.storage import Json

_DAWN = timedelta(hours=6)  # a later time is morning, even if the file's day changes at 09:00


def from_json(document: Json) -> Schedule:
    whole = document.get("schedule", document)
    about = whole["conference"]
    schedule = _begin("pretalx or frab JSON", about)
    for day in about.get("days") or whole.get("days") or []:
        for room, events in (day.get("rooms") or {}).items():
            for event in events or []:
                _add(schedule, event, room, _date(day, schedule), about)
    return schedule


def from_xml(content: bytes) -> Schedule:
    try:
        root: Element = ElementTree.fromstring(content)
    except DefusedXmlException:
        raise AgentlabError(
            "This XML declares entities, which can read other files or fill the memory, so it "
            "is refused. Export it again, or take out its <!DOCTYPE ...>."
        ) from None
    except ParseError as error:
        raise ValueError(f"it is not valid XML ({error})") from None
    if root.tag != "schedule":
        raise ValueError(f"it starts with <{root.tag}>, not <schedule>")
    about = next(map(_fields, root.findall("conference")), {})
    schedule = _begin("frab or Pentabarf XML", about)
    profiles = {each.get("id"): _fields(each) for each in root.findall("persons/person[@id]")}
    for day in root.iter("day"):
        for room in day.findall("room"):
            for event in room.findall("event"):
                people = [
                    {"name": each.text} | profiles.get(each.get("id"), {}) | _fields(each)
                    for each in event.findall("persons/person")
                ]
                for each in event.findall("person"):  # a site's own template may have no list
                    people += [{"name": name} for name in text.usually_one_name(each.text or "")]
                fields = _fields(event) | {"persons": people}
                _add(schedule, fields, room.get("name", ""), _date(day.attrib, schedule), about)
    return schedule


def _fields(element: Element) -> Json:
    return {child.tag: " ".join(child.itertext()) for child in element}


def _first(fields: Json, *names: str) -> str:
    return next(filter(None, (string(fields.get(name)) for name in names)), "")


def _begin(format: str, about: Json) -> Schedule:
    return Schedule(
        format,
        name=_first(about, "title", "acronym"),
        address=", ".join(filter(None, [_first(about, "venue"), _first(about, "city")])),
        zone=times.zone(_first(about, "time_zone_name")),
        is_markdown=True,
    )


def _date(day: Json, within: Schedule) -> str:
    """Return a day's local date. wafer, which DebConf uses, writes the date in UTC."""
    start = times.stamp(_first(day, "start", "day_start"))
    if start and start.tzname() == "UTC" and within.zone:
        with suppress(OverflowError):
            return start.astimezone(within.zone).date().isoformat()
    return _first(day, "date")


def _add(schedule: Schedule, event: Json, room: str, listed_under: str, about: Json) -> None:
    with schedule.reading(title := _first(event, "title")):
        day = times.stamp(listed_under.strip()[:10])
        [day_change, *_] = times.clocks(_first(about, "day_change")) or [timedelta(hours=4)]
        start = _start(event, day, min(day_change, _DAWN), schedule)
        length = times.length(_first(event, "duration"))
        is_late = day and timedelta() <= start.replace(tzinfo=None) - day < times.DAY + _DAWN
        entry = Entry(
            title,
            start,
            start + length if length else None,
            room=_first(event, "room") or room,
            level=_first(event, "level", "difficulty"),
            track=_first(event, "track"),
            texts=[_first(event, name) for name in ("subtitle", "abstract", "description")],
            people=[_person(each) for each in event.get("persons") or []],
            is_break=_first(event, "type").lower() == "break",
            day=day.date() if day and is_late else None,
        )
        schedule.entries.append(entry)


def _start(event: Json, day: datetime | None, night_ends: timedelta, within: Schedule) -> datetime:
    """An event's `start` is the local clock. Its `date` may be in UTC, or may be missing."""
    written = _first(event, "start")
    if "T" in written and (whole := times.stamp(written)):
        return whole
    stamp, clocks = times.stamp(_first(event, "date")), times.clocks(written)
    if stamp and ":" not in _first(event, "date"):  # a date alone
        day, stamp, night_ends = stamp, None, timedelta()
    if not clocks:
        if not stamp:
            raise ValueError("it has no start time")
        return stamp
    if stamp:
        if stamp.tzinfo and within.zone:
            stamp = stamp.astimezone(within.zone)
        near = stamp.replace(tzinfo=None)
        start = near.replace(hour=0, minute=0, second=0, microsecond=0) + clocks[0]
        return min(start, start - times.DAY, start + times.DAY, key=lambda each: abs(each - near))
    if not day:
        raise ValueError("its day has no date")
    return day + clocks[0] + (times.DAY if clocks[0] < night_ends else timedelta())


def _person(fields: Json | str) -> Person:
    if isinstance(fields, str):
        return Person(fields)
    name = _first(fields, "public_name", "full_public_name", "name")
    bio = _first(fields, "biography", "abstract")
    return Person(name, bio=bio.replace(r"\r\n", "\n"))  # some have their line ends escaped twice
