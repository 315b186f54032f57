"""Write a deck of slides for each module. reveal.js presents it. See architecture.md."""

from pathlib import Path

from sphinx.application import Sphinx

from agentlab.course.modules import Module, all_modules
from course_site import lab, navigation, parts
from course_site.slides import deck


def write(module: Module, site: Path, *, has_reveal: bool) -> Path:
    """Put a module's deck in the site's folder. Without reveal.js, it is a page that scrolls."""
    path = site / f"{navigation.tabs(module)['Slides']}.html"
    path.parent.mkdir(parents=True, exist_ok=True)
    page = parts.render("deck", module=module, slides=deck.slides(module), has_reveal=has_reveal)
    path.write_text(page, encoding="utf-8")
    return path


def _write_all(app: Sphinx, error: Exception | None) -> None:
    if not error:
        for module in all_modules(Path(app.srcdir)):
            write(module, Path(app.outdir), has_reveal=bool(lab.runtime()))


def setup(app: Sphinx) -> None:
    app.connect("build-finished", _write_all)
