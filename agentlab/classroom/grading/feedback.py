"""Tell each learner what passed and what went wrong, and never how to put it right.

A failure's hint often goes on to spell out the code, and its values can hold what was expected, or
any file that the learner's code chose to read. So only its summary is shown, if even that.
"""

import re
from collections.abc import Sequence
from pathlib import Path

import jinja2

from agentlab import console, keys
from agentlab.classroom.grading import names, points
from agentlab.classroom.grading.grader import Row
from agentlab.course.verdict import NOT_CHECKED, NOT_WRITTEN, Verdict

_CODE = re.compile(r'"[\w-]+": ')  # such as "strict": False, which is ready to paste
_PLAIN = {
    NOT_WRITTEN: "Not written yet, or it needs an earlier TODO that is not.",
    NOT_CHECKED: "Not checked, because the check could not get this far.",
}


def outcome(verdict: Verdict | None) -> str:
    """Return a sentence or two on one TODO. With no verdict, its module was not started."""
    if not verdict:
        return "Not started."
    if verdict.passed:
        return "Passed."
    if verdict.id in _PLAIN:
        return _PLAIN[verdict.id]
    said = verdict.summary or ""
    if not names.words(said) or _CODE.search(said):  # a hint that is just a value leaves no words
        said = "It did not pass."
    return f"{said} (agent.py, line {verdict.line})" if verdict.line else said


def pages(rows: Sequence[Row]) -> dict[str, bytes]:
    """Return a page for each row, by the name of its file."""
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {"points": points.shown, "outcome": outcome}
    page = environment.from_string(Path(__file__).with_suffix(".html").read_text(encoding="utf-8"))
    stems = names.for_files([row.submission.title for row in rows])
    return {
        f"{stem}.html": keys.hide(console.safe(page.render(row=row))).encode()
        for stem, row in zip(stems, rows, strict=True)
    }
