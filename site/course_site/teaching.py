"""Gather each module's `teaching.md` on the page of teaching notes."""

import re
from pathlib import Path

from sphinx.application import Sphinx

from agentlab.course.modules import Module, all_modules
from course_site import navigation

_GAP = "<!-- site: each module's notes -->"  # what follows it is for those who read on GitHub
# Code is matched whole, so that nothing inside it is taken for a heading or a link.
_PIECE = re.compile(
    r"(?P<ticks>`+).+?(?P=ticks) | (?P<heading>^\#+[ ]) | (?P<link>\]\((?!\#|[a-z]+:))",
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)


def section(module: Module) -> str:
    """Return a module's notes with each heading one level down, and each link made from site/."""

    def moved(piece: re.Match[str]) -> str:
        if piece["heading"]:
            return f"#{piece[0]}"
        return f"](../code/{module.slug}/" if piece["link"] else piece[0]

    return _PIECE.sub(moved, module.teaching_notes.read_text(encoding="utf-8-sig"))


def _with_slides(module: Module) -> str:
    heading, _, rest = section(module).lstrip().partition("\n")
    link = f'<p><a href="../{navigation.tabs(module)["Slides"]}.html">The slides</a></p>'
    return f"{heading}\n\n{link}\n\n{rest}"


def _gather(app: Sphinx, docname: str, source: list[str]) -> None:
    if docname == "site/teaching-notes":
        modules = [each for each in all_modules(Path(app.srcdir)) if each.teaching_notes.is_file()]
        source[0] = "\n\n".join([source[0].partition(_GAP)[0], *map(_with_slides, modules)])


def setup(app: Sphinx) -> None:
    app.connect("source-read", _gather)
