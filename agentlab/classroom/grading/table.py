"""Show the grades in a terminal: a table, what needs a look, and the commonest mistakes."""

import unicodedata
from collections.abc import Sequence

from agentlab import console
from agentlab.classroom.grading import points
from agentlab.classroom.grading.attendance import Attendance
from agentlab.classroom.grading.grader import Mark, Row
from agentlab.course.verdict import Verdict

_WIDEST_NAME = 30
_MOST_MISTAKES = 5


def show(rows: Sequence[Row]) -> None:
    names = [_cut(one_line(row.submission.name)) for row in rows]
    width = max(map(_width, ["Learner", *names]))
    numbers = (mark.exercise.module.number.rjust(3) for mark in rows[0].marks)
    totals = "Total   Points" if rows[0].has_points else "Total"
    print(console.paint(f"{'Learner':{width}}  {' '.join(numbers)}  {totals}", "strong"))
    for name, row in zip(names, rows, strict=True):
        total = "?" if row.passed is None else f"{row.passed}/{row.possible}"
        if row.has_points:
            earned = "?" if row.points is None else points.shown(row.points)
            total = f"{total:>5}  {earned:>7}"
        padding = " " * (width - _width(name))
        print(f"{name}{padding}  {' '.join(map(_cell, row.marks))}  {total:>5}")
    print(console.paint("TODOs passed.   - not started   ? could not be graded", "faint"))


def show_notes(rows: Sequence[Row], skipped: Sequence[str]) -> None:
    notes = [f"{row.submission.name}: {note}" for row in rows for note in row.notes]
    notes += [f"Skipped {name}, which is no folder, zip or Python file." for name in skipped]
    if notes:
        print(console.paint("\nNotes", "strong"))
    for note in notes:
        console.paragraph(one_line(note))


def show_attendance(attendance: Attendance, rows: Sequence[Row]) -> None:
    lists = {"missing": [entry.title for entry in attendance.missing]}
    for row in rows:
        for status in attendance.statuses(row):
            lists.setdefault(status, []).append(f"{row.submission.title}: {row.submission.source}")
    for status, lines in lists.items():
        if lines:
            print(console.paint(f"\n{status.capitalize()}", "strong"))
        for line in lines:
            console.paragraph(one_line(line))


def show_mistakes(rows: Sequence[Row]) -> None:
    if found := commonest_mistakes(rows):
        print(console.paint("\nCommonest mistakes", "strong"))
    for slug, failed, count in found[:_MOST_MISTAKES]:
        print(f"{count} {'learner' if count == 1 else 'learners'} in {slug}, TODO {failed.todo}")
        console.paragraph(failed.summary or str(failed.hint).partition("\n")[0])


def commonest_mistakes(rows: Sequence[Row]) -> list[tuple[str, Verdict, int]]:
    """Count only the first failure in a module, since the later ones often follow from it."""
    alike: dict[tuple[str, int, str], list[Verdict]] = {}
    for mark in (mark for row in rows for mark in row.marks):
        if (failed := mark.first_failure) and failed.is_mistake:
            key = (mark.exercise.module.slug, failed.todo, str(failed.id))
            alike.setdefault(key, []).append(failed)
    ranked = sorted(alike.items(), key=lambda pair: (-len(pair[1]), pair[0]))
    return [(slug, failures[0], len(failures)) for (slug, _, _), failures in ranked]


def one_line(text: str) -> str:
    return console.safe(" ".join(text.split()))


def _cell(mark: Mark) -> str:
    if mark.problem:
        return console.paint("  ?", "bad")
    if not mark.verdicts:
        return console.paint("  -", "faint")
    style = "open" if mark.first_failure else "good"
    return console.paint(f"{mark.passed}/{len(mark.verdicts)}", style)


def _cut(name: str) -> str:
    """Shorten a name in the middle, as the end is often what tells two apart."""
    return name if len(name) <= _WIDEST_NAME else f"{name[: _WIDEST_NAME - 13]}...{name[-10:]}"


def _width(text: str) -> int:
    spacing = (each for each in text if unicodedata.category(each) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in spacing)
