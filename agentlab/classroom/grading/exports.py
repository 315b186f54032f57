"""Write the grades as CSV for a spreadsheet, and as JUnit XML for a CI system."""

import csv
import io
import re
from collections.abc import Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from agentlab import console
from agentlab.classroom.grading.grader import Mark, Row
from agentlab.classroom.grading.table import one_line

# A spreadsheet reads these as a formula, a number, a date or a truth value, even in quotes.
_NOT_TEXT = re.compile(
    r"""[\W\d_] | (?:true|false)$
    | (?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[\W\d]*\d$""",
    re.IGNORECASE | re.VERBOSE,
)
_AFTER_SEMICOLON = re.compile(r';(?=[\s"]*[-=+@])')  # where many countries' Excel starts a cell


def as_csv(rows: Sequence[Row]) -> str:
    """Return a line for each learner. What could not be graded is empty, and never 0."""
    text = io.StringIO()
    text.write("\ufeff")  # without this mark, Excel garbles accents
    writer = csv.writer(text)
    slugs = [mark.exercise.module.slug for mark in rows[0].marks]
    writer.writerow(["learner", *slugs, "passed", "possible", "submission", "notes", "failures"])
    for row in rows:
        failures = [
            f"{mark.exercise.module.slug} TODO {failed.todo}: {failed.hint}"
            for mark in row.marks
            if (failed := mark.first_failure)
        ]
        numbers = [*(mark.passed for mark in row.marks), row.passed, row.possible]
        texts = [row.submission.source, " | ".join(row.notes), " | ".join(failures)]
        writer.writerow([_as_text(row.submission.name), *numbers, *map(_as_text, texts)])
    return text.getvalue()


def _as_text(cell: str) -> str:
    cell = _AFTER_SEMICOLON.sub(";'", one_line(cell))
    is_ours = re.match(r"\d\d-[a-z]+(?::| TODO)", cell)  # a note that begins with a slug
    return f"'{cell}" if _NOT_TEXT.match(cell) and not is_ours else cell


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
    verdict = next((each for each in mark.verdicts if each.todo == todo), None)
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
