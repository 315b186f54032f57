"""Fill each page's `<!-- site: NAME -->` gaps, which show nothing on GitHub."""

import re
from collections.abc import Callable

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util import logging

from course_site import download, landing, parts, search

log = logging.getLogger(__name__)

_FILLERS: dict[str, Callable[[Sphinx], str]] = {
    "facts": landing.facts,
    "transcript": landing.transcript,
    "map": landing.module_map,
    "download": download.offer,
    "search": search.box,
}


def _fill(app: Sphinx, doctree: nodes.document) -> None:
    for node in list(doctree.findall(nodes.raw)):
        if not (gap := re.fullmatch(r"<!-- site: (\w+) -->", node.astext().strip())):
            continue
        if gap[1] in _FILLERS:
            node.replace_self(parts.raw(_FILLERS[gap[1]](app)))
        else:
            log.warning("A gap is one of: %s.", ", ".join(_FILLERS), location=node)


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", _fill)
