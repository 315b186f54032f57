"""Hold the grades against the roster: who is missing, late, doubled or unmatched."""

from collections.abc import Sequence
from dataclasses import dataclass

from agentlab.classroom.grading.grader import Row
from agentlab.classroom.grading.roster import Entry, Roster


@dataclass(frozen=True)
class Attendance:
    roster: Roster
    by_learner: dict[Entry, list[Row]]  # everyone on the roster, in its order
    unmatched: list[Row]

    @classmethod
    def take(cls, roster: Roster, rows: Sequence[Row]) -> "Attendance":
        taken = cls(roster, {entry: [] for entry in roster}, [])
        for row in rows:
            learner = row.submission.learner
            (taken.by_learner[learner] if learner else taken.unmatched).append(row)
        return taken

    @property
    def missing(self) -> list[Entry]:
        return [entry for entry, rows in self.by_learner.items() if not rows]

    @property
    def settled(self) -> dict[Entry, Row]:
        """Those with one whole grade. Nobody else belongs in a gradebook."""
        return {
            entry: rows[0]
            for entry, rows in self.by_learner.items()
            if len(rows) == 1 and rows[0].passed is not None
        }

    @property
    def needs_a_decision(self) -> bool:
        return bool(self.unmatched) or any(len(rows) > 1 for rows in self.by_learner.values())

    def statuses(self, row: Row) -> list[str]:
        """Return all that is out of the ordinary about a submission."""
        submission = row.submission
        has_rival = submission.learner and len(self.by_learner[submission.learner]) > 1
        found = {
            "late": submission.is_late,
            "doubled": has_rival or any(each.is_doubled for each in submission.work.values()),
            "unmatched": not submission.learner,
            "not graded": row.passed is None,
            "not started": row.passed == 0 and not any(mark.verdicts for mark in row.marks),
        }
        return [status for status, holds in found.items() if holds]
