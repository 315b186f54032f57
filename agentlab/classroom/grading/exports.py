"""Write the grades as CSV for a spreadsheet, and as JUnit XML for a CI system."""

import re
from collections.abc import Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from agentlab import console
from agentlab.classroom.grading import points, sheet
from agentlab.classroom.grading.attendance import Attendance
from agentlab.classroom.grading.grader import Mark, Row
from agentlab.classroom.grading.roster import Entry
from agentlab.classroom.grading.table import one_line

# A spreadsheet reads these as a formula, a number, a date or a truth value, even in quotes.
_NOT_TEXT = re.compile(
    r"""[\W\d_] | (?:true|false)$
    | (?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[\W\d]*\d$""",
    re.IGNORECASE | re.VERBOSE,
)


def as_csv(rows: Sequence[Row], attendance: Attendance | None = None) -> str:
    """Return a line for each learner. What could not be graded is empty, and never 0."""
    lines = [_line(row, attendance) for row in rows]
    for entry in attendance.missing if attendance else ():
        lines.append({"learner": _as_text(entry.name), "id": _as_id(entry), "status": "missing"})
    headings = list(lines[0])
    return sheet.as_csv([headings, *([line.get(each) for each in headings] for line in lines)])


def _line(row: Row, attendance: Attendance | None) -> dict[str, object]:
    failures = [
        f"{mark.exercise.module.slug} TODO {failed.todo}: {failed.hint}"
        for mark in row.marks
        if (failed := mark.first_failure)
    ]
    line: dict[str, object] = {
        "learner": _as_text(row.submission.name),
        **{mark.exercise.module.slug: mark.passed for mark in row.marks},
        "passed": row.passed,
        "possible": row.possible,
        "submission": _as_text(row.submission.source),
        "notes": _as_text(" | ".join(row.notes)),
        "failures": _as_text(" | ".join(failures)),
    }
    if row.has_points:
        line["points"] = None if row.points is None else points.shown(row.points)
        line["out_of"] = points.shown(row.out_of)
    if attendance:
        line["id"] = row.submission.learner and _as_id(row.submission.learner)
        line["status"] = ", ".join(attendance.statuses(row))
    return line


def _as_id(entry: Entry) -> str:
    """Leave a number that a spreadsheet keeps whole, so that it can be looked up in the roster."""
    return entry.id if re.fullmatch("[1-9][0-9]{0,10}", entry.id) else _as_text(entry.id)


def _as_text(cell: str) -> str:
    text = one_line(cell)
    cell = sheet.no_formula(text)
    is_marked = cell[:1] != text[:1]
    is_ours = re.match(r"\d\d-[a-z]+(?::| TODO)", cell)  # a note that begins with a slug
    return f"'{cell}" if _NOT_TEXT.match(cell) and not is_ours and not is_marked else cell


def as_junit(rows: Sequence[Row]) -> str:
    """Return a suite for each learner, with a case for each TODO."""
    root = Element("testsuites", name="agentlab")
    for row in rows:
        name = _for_xml(one_line(row.submission.name))
        suite = SubElement(root, "testsuite", name=name)
        for mark in row.marks:
            for todo in mark.exercise.todos:
                title = f"{mark.exercise.module.slug} TODO {todo}"
                _add_outcome(SubElement(suite, "testcase", classname=name, name=title), mark, todo)
        if row.notes:
            SubElement(suite, "system-out").text = _for_xml("\n".join(row.notes))
    for each in (root, *root):
        for count, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            each.set(count, str(len(each.findall(f".//{tag}"))))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


def _add_outcome(case: Element, mark: Mark, todo: int) -> None:
    verdict = mark.by_todo[todo]
    if mark.problem:
        SubElement(case, "error", message=_for_xml(mark.problem))
    elif not verdict:  # not "skipped", which most CI systems show as a pass
        SubElement(case, "failure", message="Not started.")
    elif verdict.hint is not None:
        hint = _for_xml(verdict.hint)
        failure = SubElement(case, "failure", message=hint.partition("\n")[0])
        failure.set("type", _for_xml(verdict.id or ""))
        failure.text = hint + (f"\nagent.py:{verdict.line}" if verdict.line else "")


def _for_xml(text: str) -> str:
    """XML has no way to write control codes, or these two."""
    return re.sub("[\ufffe\uffff]", "\ufffd", console.safe(text))
