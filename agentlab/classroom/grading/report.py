"""A graded class: save what the instructor asked for, and show the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from agentlab import console, keys, storage
from agentlab.classroom.grading import exports, feedback, gradebook, points, similarity, table
from agentlab.classroom.grading.attendance import Attendance
from agentlab.classroom.grading.grader import Row
from agentlab.course import files, modules


@dataclass(frozen=True)
class Report:
    rows: Sequence[Row]
    attendance: Attendance | None = None  # if there is a roster
    column: gradebook.Column | None = None  # if there is a gradebook to write

    @property
    def is_complete(self) -> bool:
        if self.attendance and self.attendance.needs_a_decision:
            return False
        return all(row.passed is not None for row in self.rows)

    def save(self, places: Mapping[str, Path]) -> None:
        """`places` has a file or a folder for each output, by the name of its option."""
        texts = {
            "csv": lambda: exports.as_csv(self.rows, self.attendance),
            "junit": lambda: exports.as_junit(self.rows),
            "gradebook": self._gradebook,
        }
        folders = {"feedback": feedback.pages, "similarity": similarity.files}
        for option, path in places.items():
            if option in texts:
                storage.write_text(path, keys.hide(texts[option]()))
            else:
                files.lay_out(folders[option](self.rows), path)

    def show(self, skipped: Sequence[str]) -> None:
        table.show(self.rows)
        table.show_notes(self.rows, skipped)
        table.show_mistakes(self.rows)
        if self.attendance:
            table.show_attendance(self.attendance, self.rows)

    def sum_up(self, places: Mapping[str, Path]) -> None:
        complete = sum(row.passed is not None for row in self.rows)
        perfect = sum(row.passed == row.possible for row in self.rows)
        print(f"\nGraded {complete} of {len(self.rows)}. Passed every TODO: {perfect}.")
        for option, path in places.items():
            print(f"Saved {console.safe(modules.shown(path))}")
            if option == "gradebook":
                console.paragraph(self._about_gradebook())

    def _gradebook(self) -> str:
        assert self.attendance and self.column
        return gradebook.as_csv(self.attendance, self.column, self.rows[0].out_of)

    def _about_gradebook(self) -> str:
        assert self.attendance and self.column
        roster, out_of = self.attendance.roster, self.rows[0].out_of
        said = [f"It has {len(self.attendance.settled)} of {len(roster)} learners' grades."]
        if len(self.attendance.settled) < len(roster):
            said.append("The others are left out, and get no 0 from it.")
        if self.column.maximum and self.column.maximum != out_of:
            ours, theirs = points.shown(out_of), points.shown(self.column.maximum)
            said.append(f"Grades are scaled from {ours} points to {roster.lms}'s {theirs}.")
        if self.column.place is None:
            said.append(f"The export has no {self.column.title!r}, so Canvas will offer to add it.")
        return "\n".join(said)
