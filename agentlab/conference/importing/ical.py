"""Read iCalendar (RFC 5545). It has no field for speakers, so each exporter has its own way."""

import re
from collections import Counter
from datetime import datetime, timedelta, tzinfo
from typing import Any

from icalendar import Calendar

from agentlab.conference.importing import text, times
from agentlab.conference.importing.schedule import MAX_ENTRIES, Entry, Person, Schedule

_ZONE_LINES = ("X-WR-TIMEZONE", "TIMEZONE-ID", "VTIMEZONE", "TZID", "TIMEZONE")
_PROPERTY = re.compile(
    r"[A-Z][A-Z0-9_-]*[;:]|(?i:begin|end|dt\w+|summary|description|location)[;:]"
)
_SPEAKER_LINE = re.compile(r"(?im)^ *(?:(?:speaker|presenter)(?:s|\(s\))?:|presented by:?) *(.+)$")
_BY = re.compile(r"(?P<title>.+) \(\w+ by (?P<names>.+)\)")
_PRETALX_TITLE = re.compile(r"(?P<title>.+) -(?: (?P<names>.*))?")
_SCHED = re.compile(r"-//Sched\.com (.+)//\w+")
_NO_NAME = ("", "ical", "calendar", "event calendar")


def read(content: bytes) -> Schedule:
    if content.count(b"BEGIN:VEVENT") > MAX_ENTRIES:  # before the parser, which is slow
        raise ValueError(f"it has over {MAX_ENTRIES:,} entries. Export a part of it")
    calendars: Any = Calendar.from_ical(_mended(content), multiple=True)
    if not calendars:
        raise ValueError("the calendar is cut short: it has no END:VCALENDAR")
    head = calendars[0]
    events = [event for calendar in calendars for event in calendar.walk("VEVENT")]
    schedule = Schedule("iCalendar", name=_event_name(head))
    is_pretalx = "pretalx" in _text(head, "PRODID").lower()
    # One organiser for a whole programme is its host, and not its speaker.
    organisers = {_name(each) for event in events for each in _all(event, "ORGANIZER")}
    has_host = len(organisers) == 1 and sum("ORGANIZER" in event for event in events) > 3
    changed = {(_text(event, "UID"), _moment(event, "RECURRENCE-ID")) for event in events}
    for event in events:
        with schedule.reading(_text(event, "SUMMARY")):
            if _is_first_date_off(event, changed):
                raise ValueError("it repeats, and its first date was changed or taken out")
            schedule.entries.append(_entry(event, is_pretalx, has_host))
    if repeating := sum("RRULE" in event for event in events):
        schedule.notes.append(f"Events that repeat are listed on their first date: {repeating}.")
    schedule.zone = _zone(head, schedule.entries)
    return schedule


def _mended(content: bytes) -> bytes:
    """Put right what exporters get wrong, and the parser would refuse."""
    # A long line is folded onto several. Join them before decoding, as a fold may split a letter.
    unfolded = re.sub(rb"(?:\r{0,2}\n|\r)[ \t]", b"", content).decode()
    lines: list[list[str]] = []
    for line in filter(None, map(str.strip, re.split(r"[\r\n]+", unfolded))):
        if found := re.fullmatch(r"(DT(?:START|END)(?:;[^:]*)?): *(\d[\dTZ:-]+)", line):
            line = f"{found[1]}:{re.sub('[:-]', '', found[2])}"  # 2027-03-09T10:45:00
        if _PROPERTY.match(line) or not lines:
            lines.append([line])
        elif lines[-1][0].upper().startswith("DESCRIPTION"):  # a line break that was not escaped
            lines[-1].append(line)
    return "".join("\\n".join(parts) + "\r\n" for parts in lines).encode()


def _event_name(calendar: Any) -> str:
    """Sched names its calendar by a part of its web address, and FOSDEM names its own "iCal"."""
    if found := _SCHED.fullmatch(_text(calendar, "PRODID")):
        return found[1]
    names = (_text(calendar, name) for name in ("X-WR-CALNAME", "NAME", "X-WR-CALDESC"))
    return next((name for name in names if name.lower() not in _NO_NAME), "")


def _is_first_date_off(event: Any, changed: set[tuple[str, Any]]) -> bool:
    """EXDATE takes a date out of a series, and an event with a RECURRENCE-ID replaces one."""
    start = _moment(event, "DTSTART")
    if not start or "RRULE" not in event or "RECURRENCE-ID" in event:
        return False
    taken_out = [each.dt for line in _all(event, "EXDATE") for each in _dates(line)]
    return start in taken_out or (_text(event, "UID"), start) in changed


def _dates(line: Any) -> Any:
    try:
        return line.dts
    except (ValueError, AttributeError):  # it is broken
        return []


def _entry(event: Any, is_pretalx: bool, has_host: bool) -> Entry:
    if _text(event, "STATUS").upper() == "CANCELLED":
        raise ValueError("it is cancelled")
    if _text(event, "CLASS").upper() in ("PRIVATE", "CONFIDENTIAL"):
        raise ValueError("it is private")
    start, end, length = (_moment(event, name) for name in ("DTSTART", "DTEND", "DURATION"))
    if not isinstance(start, datetime):
        raise ValueError("it lasts all day" if start else "it has no start time that can be read")
    if isinstance(length, timedelta):
        end = end or start + length

    title = _text(event, "SUMMARY")
    about = text.paragraphs(_text(event, "DESCRIPTION"), is_markdown=is_pretalx)
    names = [_name(each) for each in _all(event, "ATTENDEE") if _is_speaker(each)]
    if found := (_PRETALX_TITLE if is_pretalx else _BY).fullmatch(title):
        title, names = found["title"], names or text.names(found["names"] or "")
    if not names and (found := _SPEAKER_LINE.search(about)):
        is_plural = re.search(r"(?i)s\)?:", found[0].removesuffix(found[1]))
        split = text.names if is_plural else text.usually_one_name
        names, about = split(found[1]), about.replace(found[0], "", 1)
    if not names and not has_host:
        for organiser in _all(event, "ORGANIZER"):
            names += text.usually_one_name(_name(organiser))
    tracks = [str(name) for each in _all(event, "CATEGORIES") for name in getattr(each, "cats", [])]
    return Entry(
        title,
        start,
        end if isinstance(end, datetime) else None,
        room=_text(event, "LOCATION"),
        track=", ".join(tracks),
        texts=[text.Plain(about.strip())],
        people=list(map(Person, names)),
    )


def _is_speaker(attendee: Any) -> bool:
    """FOSDEM lists speakers as attendees, with no email address. People invited have one."""
    role = str(attendee.params.get("ROLE", "")).upper()
    return role in ("CHAIR", "SPEAKER") or "@" not in str(attendee)


def _zone(calendar: Any, entries: list[Entry]) -> tzinfo | None:
    """Return the zone that most events are given in, or else one that the calendar names."""
    zones = {str(each.start.tzinfo): each.start.tzinfo for each in entries}
    used = Counter(str(each.start.tzinfo) for each in entries)
    named = [_text(calendar, name) for name in _ZONE_LINES]
    named += [_text(each, "TZID") for each in calendar.walk("VTIMEZONE")]
    candidates = [*(zones[name] for name, _ in used.most_common()), *map(times.zone, named)]
    return next((each for each in candidates if each and str(each) not in ("UTC", "GMT")), None)


def _all(component: Any, name: str) -> list[Any]:
    found = component.get(name, [])
    return found if isinstance(found, list) else [found]


def _text(component: Any, name: str) -> str:
    return str(next(iter(_all(component, name)), "")).strip()


def _moment(event: Any, name: str) -> Any:
    try:
        return _all(event, name)[0].dt
    except (IndexError, ValueError, AttributeError):  # it is missing, or broken
        return None


def _name(address: Any) -> str:
    name = address.params.get("CN", "")
    return ", ".join(name) if isinstance(name, list) else str(name)  # an unquoted comma splits it
