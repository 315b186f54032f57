"""Insert the step-through into each lesson that has a recording, just before its exercise."""

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util import logging

from agentlab.errors import AgentlabError
from course_site import parts, recordings

log = logging.getLogger(__name__)

TITLE = "Step through a run"


def render(run: recordings.Run, slug: str) -> str:
    return parts.render("steps", run=run, frames=recordings.frames(run), slug=slug)


def _insert(app: Sphinx, doctree: nodes.document) -> None:
    folder, _, slug = app.env.docname.partition("/")
    try:
        runs = recordings.load(slug) if folder == "modules" else []
    except AgentlabError as error:
        log.warning("%s", error)
        return
    if not runs:
        return
    sections = doctree.findall(nodes.section)
    exercise = next((each for each in sections if "the-exercise" in each["ids"]), None)
    if exercise is None:
        log.warning('The step-through needs a heading "The exercise".', location=app.env.docname)
        return
    body = parts.render("runs", runs=[render(run, slug) for run in runs])
    section = nodes.section("", nodes.title("", TITLE), parts.raw(body), ids=[nodes.make_id(TITLE)])
    exercise.parent.insert(exercise.parent.index(exercise), section)


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", _insert, priority=400)  # before the contents list is made
