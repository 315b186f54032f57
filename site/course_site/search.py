"""Save each section's text as a script, so that search can quote it without a web server."""

import json
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx

from course_site import parts


def box(app: Sphinx) -> str:
    """Return a search box for the page that is being read."""
    return parts.render("search", address=app.builder.get_relative_uri(app.env.docname, "search"))


def _own_text(section: nodes.section) -> str:
    blocks = (
        block for block in section.children[1:] if not isinstance(block, nodes.section | nodes.raw)
    )
    return " ".join(" ".join(block.astext() for block in blocks).split())


def _save(app: Sphinx, error: Exception | None) -> None:
    if error:
        return
    pages = {
        f"{name}.html": [
            (section["ids"][0], section[0].astext(), _own_text(section))
            for section in app.env.get_doctree(name).findall(nodes.section)
        ]
        for name in sorted(app.env.found_docs)
    }
    script = f"const SECTIONS = {json.dumps(pages)};\n"
    (Path(app.outdir) / "_static" / "sections.js").write_text(script, encoding="utf-8")


def setup(app: Sphinx) -> None:
    app.connect("build-finished", _save)
