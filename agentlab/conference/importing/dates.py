"""Read a spreadsheet's days: 2027-05-14, 14/5/27, "Friday, May 14", or only "Day 2"."""

import re
from datetime import datetime

from dateutil import parser

from agentlab.conference.importing import times
from agentlab.conference.search import key
from agentlab.errors import AgentlabError

_YEAR_FIRST = re.compile(r"(?<!\d)(\d{4})[-/.]?(\d\d|(?<=\D)\d)[-/.]?(\d\d?)(?!\d)")
_YEAR_LAST = re.compile(r"(?<![\d/.:-])(\d\d?)([-/.]) ?(\d\d?)(?:\2 ?(\d{4}|\d\d))?(?![\d:])")
_MONTH = rf"(?:{'|'.join(name for names in parser.parserinfo.MONTHS for name in names)})\b\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_IN_WORDS = re.compile(
    rf"\b(?:{_DAY}[ -]{_MONTH}(?:-\d\d\b)?|{_MONTH} {_DAY}\b)(?:,?[ -]\d{{4}})?", re.IGNORECASE
)
_NAMED = re.compile(r"(?i)\b(?:day ?(\d\d?)|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b")
_SERIAL = re.compile(r"^[3-6]\d{4}$")  # a spreadsheet's own count of days, in an unformatted cell
_NO_YEAR = datetime(1904, 1, 1)  # a leap year, so that it has every date


class Dates:
    """One sheet's dates. They are read together, since 13/5/27 settles what 12/5/27 means."""

    def __init__(self, cells_by_row: dict[int, list[str]], order: str | None) -> None:
        cells = [(row, _no_times(cell)) for row, each in cells_by_row.items() for cell in each]
        self._day_first = order == "dmy" if order else _is_day_first(cells)
        self._has_dates = any(_has_date(cell) for _, cell in cells)
        years = (re.search(r"\b(19|20)\d\d\b", cell) for _, cell in cells)
        self._default = _NO_YEAR.replace(year=next((int(y[0]) for y in years if y), _NO_YEAR.year))
        self._names: dict[str, int] = {}

    @staticmethod
    def is_heading(text: str) -> bool:
        """Say whether the text names a day."""
        return len(text) < 80 and (_has_date(_no_times(text)) or bool(_NAMED.search(text)))

    def read(self, written: str) -> tuple[datetime, str | None]:
        """Return the day's midnight, and a name for the day if its full date is not known."""
        text = _no_times(written)
        if not self._has_dates:
            named = _NAMED.search(text)
            number = (named and named[1]) or (text if text.isdecimal() else None)
            seen = self._names.setdefault(key(named[0] if named else text), len(self._names) + 1)
            return _NO_YEAR + times.DAY * int(number or seen), named[0] if named else text
        try:
            day = self._date(text)
        except ValueError:
            raise ValueError(
                f"{written!r} is not a date" if written else "it has no date"
            ) from None
        return day, f"{day.day} {day:%B}" if day.year == _NO_YEAR.year else None

    def _date(self, text: str) -> datetime:
        if found := _IN_WORDS.search(text):
            day: datetime = parser.parse(found[0], default=self._default, dayfirst=True)
            return day
        if found := _YEAR_LAST.search(text):
            first, second = int(found[1]), int(found[3])
            year = int(found[4]) if found[4] else self._default.year
            month, number = (second, first) if self._day_first else (first, second)
            return datetime(year + 2000 if year < 100 else year, month, number)
        if found := _YEAR_FIRST.search(text):
            return datetime(int(found[1]), int(found[2]), int(found[3]))
        if _SERIAL.match(text):
            return datetime(1899, 12, 30) + times.DAY * int(text)
        raise ValueError


def _no_times(text: str) -> str:
    without_offset = re.sub(r"(?<=:\d\d) ?(\+\d\d:?|-\d\d)\d\d$", "", text)
    return " ".join(times.CLOCK.sub(" ", without_offset).split()).strip(" -\u2013")


def _has_date(text: str) -> bool:
    return any(form.search(text) for form in (_YEAR_FIRST, _YEAR_LAST, _IN_WORDS, _SERIAL))


def _is_day_first(cells: list[tuple[int, str]]) -> bool:
    found = [(row, each) for row, cell in cells if (each := _YEAR_LAST.search(cell))]
    day_first = any(int(each[1]) > 12 for _, each in found)
    month_first = any(int(each[3]) > 12 for _, each in found)
    if day_first != month_first:
        return day_first
    for row, each in found:
        if int(each[1]) != int(each[3]):
            raise AgentlabError(
                f"Row {row} has the date {each[0]}, and the file does not settle whether the day "
                "or the month comes first. Add --dates dmy or --dates mdy."
            )
    return True
