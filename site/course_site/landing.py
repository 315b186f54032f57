"""Make the parts of the front page from the lessons and the recordings."""

import re
from dataclasses import dataclass
from pathlib import Path

import pygments
from markupsafe import Markup
from pygments.formatters import HtmlFormatter
from sphinx.application import Sphinx
from sphinx.util import logging

from agentlab.errors import AgentlabError
from course_site import lab, parts, recordings
from course_site.blocks import SessionLexer

log = logging.getLogger(__name__)

SHOWN = "02-tools"  # whose recording is the transcript

Part = tuple[str, str]  # its name, and why to take it


@dataclass(frozen=True)
class Lesson:
    slug: str
    title: str
    minutes: int


def course_map(root: Path, starts: dict[str, Part]) -> dict[Part, list[Lesson]]:
    """Group the lessons into parts. A new lesson joins the part before it."""
    found: dict[Part, list[Lesson]] = {}
    part = ("The course", "")
    for path in sorted(root.glob("modules/[0-9][0-9]-*.md")):
        text = path.read_text(encoding="utf-8-sig")
        title = re.search(r"^# +(?:\d+\. )?(.+)", text, re.MULTILINE)
        minutes = re.search(r"^About (\d+) minutes", text, re.MULTILINE)
        if not (title and minutes):
            log.warning('A lesson needs a title and "About N minutes".', location=str(path))
            continue
        part = starts.get(path.name[:2], part)
        found.setdefault(part, []).append(Lesson(path.stem, title[1].strip(), int(minutes[1])))
    return found


def transcript(app: Sphinx) -> str:
    try:
        runs = recordings.load(SHOWN)
    except AgentlabError:
        return ""  # its lesson reports the damage
    if not runs:
        log.warning("Module %s has no recording. Run scripts/record_runs.py.", SHOWN)
        return ""
    text = f"[you] {runs[0].question}\n{runs[0].printed}"
    lines = pygments.highlight(text, SessionLexer(), HtmlFormatter(nowrap=True))
    return parts.render("transcript", run=runs[0], lines=Markup(lines), slug=SHOWN)


def facts(app: Sphinx) -> str:
    course = course_map(Path(app.srcdir), app.config.course_parts)
    return parts.render("facts", course=course, in_browser=bool(lab.runtime()))


def module_map(app: Sphinx) -> str:
    return parts.render("map", course=course_map(Path(app.srcdir), app.config.course_parts))


def setup(app: Sphinx) -> None:
    app.add_config_value("course_parts", {}, "env")
