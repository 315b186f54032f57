"""Write the file that Canvas or Moodle imports.

Only a learner with one whole grade has a line. Even an empty cell could wipe out a grade, or an
excuse, that the instructor has entered by hand.
"""

import re
from dataclasses import dataclass

from agentlab.classroom.grading import points, sheet
from agentlab.classroom.grading.attendance import Attendance
from agentlab.classroom.grading.grader import Row
from agentlab.classroom.grading.names import CANVAS, MOODLE
from agentlab.classroom.grading.roster import Roster, maximum_column, points_possible
from agentlab.classroom.grading.sheet import Sheet
from agentlab.errors import AgentlabError

_CANVAS_COLUMNS = ("ID", "SIS User ID", "SIS Login ID", "Section")  # its importer needs this order


@dataclass(frozen=True)
class Column:
    """Where the grades go."""

    title: str
    place: int | None = None  # None if the import will create it
    maximum: float | None = None  # if the LMS has one, grades are scaled to it
    decimal_mark: str = "."

    def grade(self, row: Row) -> str:
        assert row.points is not None
        scaled = row.points * (self.maximum or row.out_of) / row.out_of
        return points.shown(scaled).replace(".", self.decimal_mark)


def column_for(roster: Roster | None, assignment: str | None) -> Column:
    if roster and roster.lms == MOODLE:
        return _moodle_column(roster.sheet, roster.sheet.rows[roster[0].line])
    if not roster or roster.lms != CANVAS:
        raise AgentlabError(
            "--gradebook needs the LMS's own list of the class.\n"
            "Give --roster a Canvas gradebook export, or the assignment's Moodle grading worksheet."
        )
    return _canvas_column(roster.sheet, " ".join((assignment or "").split()))


def as_csv(attendance: Attendance, column: Column, out_of: float) -> str:
    if attendance.roster.lms == CANVAS:
        lines = _for_canvas(attendance, column, out_of)
    else:
        lines = _for_moodle(attendance, column)
    return sheet.as_csv(map(sheet.no_formula, line) for line in lines)


def _canvas_column(export: Sheet, title: str) -> Column:
    assignments = {
        place: found
        for place, heading in enumerate(export.headings)
        if (found := re.fullmatch(r"(.+) \((\d+)\)", " ".join(heading.split())))
    }
    if not title:
        known = ", ".join(each[1] for each in assignments.values()) or "none yet"
        raise AgentlabError(f"Add --assignment and its title in Canvas. The export has: {known}.")
    places = [
        place
        for place, found in assignments.items()
        if title.casefold() in (found[0].casefold(), found[1].casefold())
    ]
    if len(places) > 1:
        both = " or ".join(repr(export.headings[each]) for each in places)
        raise AgentlabError(f"Canvas has several of that title. Give --assignment {both}.")
    if not places:
        return Column(title)
    [place] = places
    stated = points_possible(export)
    return Column(export.headings[place], place, _number(stated[place]) if stated else None)


def _moodle_column(worksheet: Sheet, any_row: list[str]) -> Column:
    place = maximum_column(worksheet)
    if place is None or not (maximum := _number(any_row[place])):
        raise AgentlabError(
            "The worksheet has no maximum grade. In Moodle, set the assignment's grade type to "
            "Point, and download the worksheet again."
        )
    grade = worksheet.column("Grade")
    if grade is None:
        grade = place - 1  # which is its place in any language
    decimal_mark = "," if re.search(r",\d+$", any_row[place]) else "."
    return Column(worksheet.headings[grade], grade, maximum, decimal_mark)


def _number(text: str) -> float | None:
    """Read 100, 100.00, 100,00 or 1,000.00. Only groups of three can be thousands."""
    if not (
        found := re.fullmatch(r"([1-9]\d{0,2}(?:[.,\s]\d{3})+(?=[.,])|\d+)(?:[.,](\d+))?", text)
    ):
        return None
    whole = re.sub(r"\D", "", found[1])
    return float(f"{whole}.{found[2] or 0}")


def _for_canvas(attendance: Attendance, column: Column, out_of: float) -> list[list[str]]:
    export, blanks = attendance.roster.sheet, [""] * len(_CANVAS_COLUMNS)
    lines = [
        ["Student", *_CANVAS_COLUMNS, column.title],
        ["Points Possible", *blanks, points.shown(column.maximum or out_of)],
    ]
    for entry, row in attendance.settled.items():
        cells = [export.cell(export.rows[entry.line], title) for title in _CANVAS_COLUMNS]
        lines.append([entry.name, *cells, column.grade(row)])
    return lines


def _for_moodle(attendance: Attendance, column: Column) -> list[list[str]]:
    """Fill in the worksheet's own lines, since Moodle wants them in the teacher's language."""
    assert column.place is not None
    worksheet = attendance.roster.sheet
    lines = [worksheet.headings]
    for entry, row in attendance.settled.items():
        cells = list(worksheet.rows[entry.line])
        cells[column.place] = column.grade(row)
        lines.append(cells)
    return lines
