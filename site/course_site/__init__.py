"""The Sphinx extension that turns a repository written for GitHub into the course site."""

from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

from course_site import (
    blocks,
    fixes,
    gaps,
    lab,
    landing,
    moved,
    navigation,
    search,
    slides,
    sources,
    steps,
    teaching,
)


def setup(app: Sphinx) -> ExtensionMetadata:
    pages = (navigation, blocks, sources, steps, landing, gaps, teaching, search, fixes)
    for part in (*pages, lab, slides, moved):
        part.setup(app)
    return {"parallel_read_safe": False}
