"""Read who is in a class: from a plain CSV, a Canvas gradebook or a Moodle grading worksheet."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from agentlab.classroom.grading import names, sheet
from agentlab.classroom.grading.names import CANVAS, MOODLE
from agentlab.classroom.grading.sheet import Sheet
from agentlab.errors import AgentlabError

_FULL = ("full name", "name", "student name", "learner name", "student", "learner")
_FIRST = ("first name", "given name", "forename", "first")
_LAST = ("last name", "family name", "surname", "last")
_IDS = (  # the first that a row has is its id
    *("id", "student id", "learner id", "sid", "id number", "student number", "identifier"),
    *("user id", "SIS User ID", "SIS Login ID", "username", "login", "email", "email address"),
)
_NOBODY = ("", "pointspossible")
_PARTICIPANT = re.compile(r"(\D{2,})(\d+)")  # "Participant 12", in the teacher's language
_NUMBER = re.compile(r"\d+([.,]\d+)?")


@dataclass(frozen=True)
class Entry:
    id: str  # no two in a roster are alike, even in another letter case
    name: str
    aliases: tuple[str, ...] = ()  # every id, login and email address that the row has
    lms_id: str = ""  # the number in the names of this learner's downloaded files
    is_late: bool = False
    line: int = field(default=0, compare=False)

    @property
    def title(self) -> str:
        return self.name if self.id == self.name else f"{self.name} ({self.id})"


@dataclass(frozen=True)
class Roster(Sequence[Entry]):
    entries: list[Entry]
    lms: str | None  # CANVAS, MOODLE, or None for a plain list
    sheet: Sheet

    def __getitem__(self, index: int) -> Entry:  # type: ignore[override]
        return self.entries[index]

    def __len__(self) -> int:
        return len(self.entries)


def read(path: Path) -> Roster:
    """Return the learners in the file's order. An id stays the same from one export to the next."""
    table = sheet.read(path, _is_headings)
    if table and _is_moodle(table):
        roster = Roster(list(_from_moodle(table)), MOODLE, table)
    elif table and _has_names(table):
        lms = CANVAS if _is_canvas(table) else None
        roster = Roster(list(_from_list(table, lms, path)), lms, table)
    else:
        raise AgentlabError(
            f"{path} has no column of names. Give it a first line such as: id,name,email\n"
            "A Canvas gradebook export or a Moodle grading worksheet also works."
        )
    if not roster:
        raise AgentlabError(f"{path} lists nobody. Add a line for each learner.")
    _require_own_ids(roster, path)
    return roster


def maximum_column(worksheet: Sheet) -> int | None:
    """Find Moodle's "Maximum grade". In any language, it is one number all the way down."""
    if _is_english_worksheet(worksheet):
        return worksheet.column("Maximum grade")
    for place in reversed(range(3, len(worksheet.headings) - 2)):
        cells = {row[place] for row in worksheet.rows.values()}
        if len(cells) == 1 and _NUMBER.fullmatch(cells.pop()):
            return place
    return None


def points_possible(export: Sheet) -> list[str] | None:
    """Find Canvas's row of each assignment's maximum."""
    rows = export.rows.values()
    return next((row for row in rows if "pointspossible" in map(sheet.key, row)), None)


def _is_headings(cells: list[str]) -> bool:
    return _has_names(Sheet(cells, {})) or _has_moodles_shape(cells)


def _has_names(table: Sheet) -> bool:
    return table.has(*_FULL) or (table.has(*_FIRST) and table.has(*_LAST))


def _has_moodles_shape(headings: list[str]) -> bool:
    """The brackets are those of "Last modified (grade)", which every worksheet has."""
    return len(headings) > 5 and any(re.search(r"[(\uff08]\D+[)\uff09]", h) for h in headings)


def _is_english_worksheet(table: Sheet) -> bool:
    return table.has("Identifier") and table.has("Last modified (grade)")


def _is_moodle(table: Sheet) -> bool:
    if _is_english_worksheet(table):
        return True
    found = [_PARTICIPANT.fullmatch(row[0]) for row in table.rows.values()]
    is_numbered = all(found) and len({each[1] for each in found if each}) == 1
    return is_numbered and _has_moodles_shape(table.headings) and bool(maximum_column(table))


def _is_canvas(table: Sheet) -> bool:
    is_export = table.has("SIS User ID", "SIS Login ID") or points_possible(table)
    return bool(is_export) and table.has("ID") and table.has("Section")


def _from_moodle(table: Sheet) -> Iterator[Entry]:
    for line, row in table.rows.items():
        if _is_english_worksheet(table):
            identifier, name = table.cell(row, "Identifier"), table.cell(row, "Full name")
            details = [table.cell(row, "Email address")]
        else:
            identifier, name, *details = row[:6]
        if not (found := _PARTICIPANT.fullmatch(identifier)):
            continue  # such as a line of totals, which Moodle passes over too
        number = found[2]
        # Each assignment numbers its participants afresh, so that is the last choice for an id.
        emails = [each for each in details if re.fullmatch(r"\S+@\S+", each)]
        others = [table.cell(row, title) for title in ("ID number", "Username")]
        aliases = tuple(filter(None, [*emails, *others, number]))
        is_late = bool(re.search(r"\blate\b", table.cell(row, "Status"), re.IGNORECASE))
        yield Entry(aliases[0], names.tidy(name or identifier), aliases, number, is_late, line)


def _from_list(table: Sheet, lms: str | None, path: Path) -> Iterator[Entry]:
    for line, row in table.rows.items():
        first, last = table.cell(row, *_FIRST), table.cell(row, *_LAST)
        full = table.cell(row, *_FULL)
        if last and not first and last not in full:  # the headings are "Name" and "Surname"
            first = full
        name = names.tidy(f"{first} {last}" if first and last else full or first or last)
        aliases = tuple(filter(None, (names.tidy(table.cell(row, each)) for each in _IDS)))
        if lms and (name == "Student, Test" or (not aliases and sheet.key(name) in _NOBODY)):
            continue  # the rows for points and posting, and Canvas's own stand-in for a learner
        if not name and not aliases:
            raise AgentlabError(f"Line {line} of {path} has no name. Add one, or delete the line.")
        id = aliases[0] if aliases else name
        yield Entry(id, name or id, aliases, table.cell(row, "ID") if lms else "", line=line)


def _require_own_ids(roster: Roster, path: Path) -> None:
    seen: dict[str, Entry] = {}
    for entry in roster:
        if (first := seen.setdefault(entry.id.casefold(), entry)) is not entry:
            raise AgentlabError(
                f"Lines {first.line} and {entry.line} of {path} are both {entry.id!r}.\n"
                "If they are two people, give each their own value in a column called id. "
                "If not, delete one."
            )
