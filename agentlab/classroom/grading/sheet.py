"""Read a CSV file as a spreadsheet saves it, and write one that a spreadsheet will not run."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

from agentlab import console
from agentlab.errors import AgentlabError

MAX_BYTES = 10_000_000

_MOST_ABOVE = 20  # lines of title above the headings
_AFTER_SEMICOLON = re.compile(r';(?=[\s"]*[-=+@])')  # where many countries' Excel starts a cell


@dataclass(frozen=True)
class Sheet:
    headings: list[str]
    rows: dict[int, list[str]]  # by line number. Each is as long as the headings.

    def column(self, *titles: str) -> int | None:
        """Return the place of the first of these titles that is a heading."""
        return next((self._places[each] for each in map(key, titles) if each in self._places), None)

    def has(self, *titles: str) -> bool:
        return self.column(*titles) is not None

    def cell(self, row: Sequence[str], *titles: str) -> str:
        place = self.column(*titles)
        return "" if place is None else row[place]

    @cached_property
    def _places(self) -> dict[str, int]:
        """Of two headings that are alike, the first counts."""
        return {key(heading): place for place, heading in reversed(list(enumerate(self.headings)))}


def key(heading: str) -> str:
    """Return what "E-mail address" and "email_address" have in common."""
    return re.sub(r"[\W_]", "", heading.casefold())


def read(path: Path, is_headings: Callable[[list[str]], bool]) -> Sheet | None:
    """Return the table that starts at the first row of headings, or None if there is none."""
    text = _text(path)
    for delimiter in ",;\t":
        lines = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        with suppress(csv.Error):
            if any(map(is_headings, islice(lines, _MOST_ABOVE))):
                return _table(path, text, delimiter, is_headings)
    return None


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise AgentlabError(f"{path} is over {MAX_BYTES:,} bytes. Is it the right file?")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise AgentlabError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise AgentlabError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from None


def _table(
    path: Path, text: str, delimiter: str, is_headings: Callable[[list[str]], bool]
) -> Sheet:
    text = re.sub(f'" +(?={delimiter}|$)', '"', text, flags=re.MULTILINE)  # stray spaces
    # Strict, or a quote that is never closed would swallow every row below it.
    lines = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows = {}
    try:
        headings = [each.strip() for each in next(filter(is_headings, lines))]
        for line in lines:
            cells = [each.strip() for each in line]
            if any(cells[len(headings) :]):
                raise csv.Error("it has more cells than there are headings")
            if any(cells) and cells != headings:
                rows[lines.line_num] = (cells + [""] * len(headings))[: len(headings)]
    except csv.Error as error:
        raise AgentlabError(
            f"Cannot read line {lines.line_num} of {path}: {error}.\n"
            "Put quotes around a cell that has a comma in it, and close every quote."
        ) from None
    return Sheet(headings, rows)


def as_csv(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    text.write("\ufeff")  # without this mark, Excel garbles accents
    csv.writer(text).writerows(rows)
    return text.getvalue()


def no_formula(cell: str) -> str:
    """Return the text with a ' wherever a spreadsheet would start a formula. A lone - is none."""
    cell = _AFTER_SEMICOLON.sub(";'", console.safe(cell))
    return f"'{cell}" if re.match(r"\s*[-=+@]", cell) and cell != "-" else cell
