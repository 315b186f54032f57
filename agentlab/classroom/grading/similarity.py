"""Lay out the class's code for a similarity checker, such as JPlag or Dolos."""

from collections.abc import Sequence

from agentlab.classroom.grading import names
from agentlab.classroom.grading.grader import Row
from agentlab.classroom.grading.work import AGENT


def files(rows: Sequence[Row]) -> dict[str, bytes]:
    """Return, for each module, `submissions/NAME/` and the starter in `base/`."""
    laid_out = {}
    starters: dict[str, list[str]] = {}
    folders = names.for_files([row.submission.title for row in rows])
    for folder, row in zip(folders, rows, strict=True):
        for mark in row.marks:
            slug = mark.exercise.module.slug
            if not (work := row.submission.work.get(slug)) or not work.files:
                continue
            starters.setdefault(slug, []).extend(mark.exercise.untouched)
            for name, content in work.files.items():
                if name.lower().endswith(".py"):
                    laid_out[f"{slug}/submissions/{folder}/{name}"] = content
    for slug, given in starters.items():
        for number, text in enumerate(dict.fromkeys(given), 1):  # learners' starters can differ
            name = AGENT if number == 1 else f"agent-{number}.py"
            laid_out[f"{slug}/base/{name}"] = f"{text}\n".encode()
    return laid_out
