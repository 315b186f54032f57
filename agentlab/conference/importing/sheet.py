"""Read a spreadsheet's CSV, which has a row of headings and then one session in each row."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice

from agentlab.conference.importing import columns, text, times
from agentlab.conference.importing.dates import Dates
from agentlab.conference.importing.schedule import Choices, Entry, Person, Schedule
from agentlab.conference.search import plain

_ABOVE_THE_HEADINGS = 30  # rows, at most
_MAX_ROWS = 20_000
_END = "end of file"  # added as a last row, which goes missing if a quote is never closed
_NIGHT_OR_AFTERNOON = re.compile(r"[1-6][:.]\d\d(?![./\d])(?!.*[mM])")
# "0930", and the 9 of "9-10am"
_SHORT_TIME = re.compile(r"(?i)^(\d\d?)(\d\d)$|^(\d\d?)(?= ?[-\u2013] ?[\d:]+ ?[ap]\.?m)")
_NOT_ON = re.compile(r"reject\w*|declined|withdrawn|cancell?ed|deleted|draft|submitted|private")


def read(content: str, choices: Choices) -> Schedule:
    rows, top = _table(content, choices)
    places = columns.find(rows[top], choices.columns)
    above = [filled[0] for row in rows[:top] if (filled := list(filter(str.strip, row)))]
    titles = [each for each in above if not each.lower().startswith("sep=")]
    schedule = Schedule("CSV", name=next(iter(titles), ""))
    schedule.notes.append(columns.describe(rows[top], places))

    records = {
        number: (row, _cells(row, places))
        for number, row in enumerate(rows[top + 1 :], top + 2)
        if any(map(str.strip, row)) and row != rows[top]
    }
    written = {
        number: [cells["date"], cells["start"], cells["end"], _heading(row)]
        for number, (row, cells) in records.items()
    }
    day = "" if places["date"] else next(filter(Dates.is_heading, reversed(titles)), "")
    dates = Dates({top: [day]} | written, choices.dates)
    for number, (row, cells) in records.items():
        with schedule.reading(f"row {number} {cells['title']}"):
            if heading := _heading(row):
                day = heading
                raise ValueError("it is a day's heading")
            day = cells["date"] or day  # a merged cell is saved in its first row only
            names = _speakers(row, rows[top], places["speakers"])
            schedule.entries.append(_entry(cells, names, day, dates))
    if any(_NIGHT_OR_AFTERNOON.match(cells["start"]) for _, cells in records.values()):
        schedule.notes.append("Times such as 2:30 are read as night. For the afternoon, add pm.")
    return schedule


def _table(content: str, choices: Choices) -> tuple[list[list[str]], int]:
    """Return the rows and the place of the headings, split so that most headings are known."""
    best: tuple[int, str, int] = (-1, ",", 0)
    for separator in ",;\t|":
        with suppress(csv.Error):
            for top, row in enumerate(islice(_rows(content, separator), _ABOVE_THE_HEADINGS)):
                if (known := columns.count_known(row, choices.columns)) > best[0]:
                    best = known, separator, top
    _, separator, top = best
    try:
        *rows, last = islice(_rows(f"{content}\n{_END}", separator), _MAX_ROWS)
    except csv.Error as error:
        raise ValueError(f"it cannot be read as CSV ({error})") from None
    if len(rows) + 1 == _MAX_ROWS:
        raise ValueError(f"it has {_MAX_ROWS:,} rows or more, which is too many")
    if last != [_END]:  # the open quote has swallowed all that follows it
        raise ValueError(f"row {len(rows) + 1} has a quote that is not closed")
    return rows, top


def _rows(content: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(content, newline=""), delimiter=separator, skipinitialspace=True)


def _cells(row: list[str], places: dict[str, list[int]]) -> dict[str, str]:
    cells = {}
    for field in columns.FIELDS:
        found = [row[place].strip() for place in places.get(field, []) if place < len(row)]
        if field in columns.SEVERAL:
            cells[field] = "\n\n".join(dict.fromkeys(filter(None, found)))
        else:
            cells[field] = " ".join(" ".join(found).split())
    for field in ("start", "end"):
        cells[field] = _SHORT_TIME.sub(
            lambda each: f"{each[1] or each[3]}:{each[2] or '00'}", cells[field]
        )
    return cells


def _heading(row: list[str]) -> str:
    filled = list(filter(str.strip, row))
    return filled[0].strip() if len(filled) == 1 and Dates.is_heading(filled[0]) else ""


def _speakers(row: list[str], headings: list[str], places: list[int]) -> list[str]:
    names = []
    for place in (each for each in places if each < len(row)):
        split = text.usually_one_name if columns.is_for_one(headings[place]) else text.names
        names += split(row[place])
    return list(dict.fromkeys(names))


def _entry(cells: dict[str, str], names: list[str], day: str, dates: Dates) -> Entry:
    if not cells["title"]:
        raise ValueError("it has no title")
    if _NOT_ON.fullmatch(status := plain(cells["status"])):
        raise ValueError(f"its status is {status}")
    is_private = plain(cells["private"]) in ("y", "yes", "true", "1")
    if is_private or plain(cells["public"]) in ("n", "no", "false", "0"):
        raise ValueError("it is private")
    start, end, day_name = _when(cells, day, dates)
    if not end and (length := times.length(cells["duration"])):
        end = start + length
    people = list(map(Person, names))
    if len(people) == 1:  # with several, there is no telling whose these are
        people = [Person(people[0].name, cells["role"], cells["organisation"], cells["bio"])]
    return Entry(
        cells["title"],
        start,
        end,
        room=cells["room"],
        level=cells["level"],
        track=cells["track"],
        texts=[cells["abstract"]],
        people=people,
        is_break=plain(cells["type"]) in ("break", "breaks"),
        day_name=day_name,
    )


def _when(
    cells: dict[str, str], day: str, dates: Dates
) -> tuple[datetime, datetime | None, str | None]:
    """Return the start, the end if it is given, and the day's name if its date is not."""
    written = cells["start"] or cells["date"]
    is_range = re.search(r" \d\d:\d\d ?-", written)  # ISO would take its end for an offset
    if ":" in written and not is_range and (start := times.stamp(written)):
        midnight, name = start.replace(hour=0, minute=0, second=0, microsecond=0), None
        clocks = [start - midnight]
    else:
        if not (clocks := times.clocks(written)):
            raise ValueError(f"{written!r} is not a time" if written else "it has no start time")
        midnight, name = dates.read(written if Dates.is_heading(written) else day)
        start = midnight + clocks[0]
    if ":" in cells["end"] and (end := times.stamp(cells["end"])):
        return start, end, name
    if not (ends := times.clocks(cells["end"]) or clocks[1:]):
        return start, None, name
    end = midnight + ends[0]
    if end < start:
        is_afternoon = clocks[0] < timedelta(hours=13) and end + times.NOON > start  # "11:30-1:00"
        end += times.NOON if is_afternoon else times.DAY
    return start, end, name
