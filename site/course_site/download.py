"""Pack a fresh copy of the course into the site, as a zip."""

from functools import cache
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.util import logging

from agentlab import keys
from agentlab.course import files
from agentlab.errors import AgentlabError
from course_site import parts

log = logging.getLogger(__name__)

FOLDER = "agentlab-course"  # not "agentlab", which Python would take for the package


@cache
def pack(root: Path) -> bytes:
    """Return the zip. `files.fresh` keeps `.env`, backups and a learner's work out of it."""
    course = files.fresh(root)
    if place := keys.first_place(course):  # as in a notebook's output
        raise AgentlabError(f"{place} seems to hold a key, so the site has no zip. Take it out.")
    return files.zipped(course, f"{FOLDER}/")


def offer(app: Sphinx) -> str:
    """Write the zip, and return a link to it from the page that is being read."""
    try:
        packed = pack(Path(app.srcdir))
    except AgentlabError as error:
        log.warning("%s", error)
        return ""
    name = f"{FOLDER}.zip"
    (Path(app.outdir) / name).write_bytes(packed)
    address = "../" * app.env.docname.count("/") + name
    return parts.render("download", address=address, name=name, size=len(packed))
