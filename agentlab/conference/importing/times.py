"""Read times, lengths and zones as people and programs write them."""

import re
from datetime import datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

DAY = timedelta(days=1)
NOON = timedelta(hours=12)

# 9:30, 09:30:00, 9h30, 9.30 and 9 pm, but no part of 14.05.2027.
CLOCK = re.compile(
    r"(?<![\d.:/+])(?P<hour>\d{1,2})"
    r"(?:[:h](?P<minute>\d\d)(?::\d\d(?:\.\d+)?)?"
    r"|\.(?P<dotted>\d\d)(?![\d./])|h\b|(?= ?[ap]\.?m\b))"
    r"(?: ?(?P<half>[ap])\.?m\b\.?)?",
    re.IGNORECASE,
)
_IN_WORDS = re.compile(
    r"(?:(?P<hours>\d+(?:[.,]\d+)?) ?h[a-z]*\.? ?)?"
    r"(?:(?P<minutes>\d+)(?:\.0+)? ?(?:m[a-z]*\.?|')?)?"
)


def clocks(text: str) -> list[timedelta]:
    """Return each time of day in the text, as the time since midnight."""
    found = list(CLOCK.finditer(text))
    times = []
    for each in found:
        hour, minute = int(each["hour"]), int(each["minute"] or each["dotted"] or 0)
        if hour > 29 or minute > 59:  # some programmes write 25:00 for one in the night
            raise ValueError(f"{each[0]!r} is not a time")
        if each["half"]:
            hour = hour % 12 + (12 if each["half"].lower() == "p" else 0)
        times.append(timedelta(hours=hour, minutes=minute))
    if len(found) == 2 and found[1]["half"] and not found[0]["half"] and times[0] + NOON < times[1]:
        times[0] += NOON  # "1:00-2:00 pm"
    return times


def length(text: str) -> timedelta | None:
    """Read 0:45, 00:45:00, 45, "45 min" or "1h 30m"."""
    if found := re.fullmatch(r"(\d+):(\d\d)(?::\d\d)?", text):
        return timedelta(hours=int(found[1]), minutes=int(found[2]))
    if text and (found := _IN_WORDS.fullmatch(text.lower())):
        hours = float((found["hours"] or "0").replace(",", "."))
        return timedelta(hours=hours, minutes=int(found["minutes"] or 0))
    return None


def stamp(text: str) -> datetime | None:
    """Read a date and time in the form of ISO 8601."""
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return None


def zone(name: str) -> tzinfo | None:
    try:
        return ZoneInfo(name.strip(' "'))
    except (ValueError, LookupError, OSError):
        return None
