"""Show GitHub's Markdown well: terminal sessions, text diagrams and heading anchors."""

import re
from typing import ClassVar

from docutils import nodes
from pygments.lexer import RegexLexer, bygroups
from pygments.token import Generic, Text
from sphinx.application import Sphinx

from course_site import parts

_DRAWN = re.compile(r"--->|<--|-->|\+--|[─│]")  # arrows or lines
_COLUMNS = re.compile(r"\S {3,}\S")
_PRINTED = re.compile(r"\[(using|you|model|tool|result|code|note|error)\] ")


class SessionLexer(RegexLexer):
    """Colour a terminal session by who speaks, as the step-through does."""

    tokens: ClassVar = {
        "root": [
            (r"^(\$ )((?:.*\\\n)*.*\n)", bygroups(Generic.Prompt, Generic.Command)),
            (r"^(> |\[you\])(.*\n)", bygroups(Generic.You, Text)),
            (r"^(\[(?:model|tool|thinking)\])(.*\n)", bygroups(Generic.Model, Text)),
            (r"^(\[(?:result|code)\])(.*\n)", bygroups(Generic.Ours, Text)),
            (r"^\[using\].*\n", Generic.Aside),
            (r".*\n", Text),
        ]
    }


def is_diagram(text: str) -> bool:
    """Say whether plain text depends on its layout, so that its lines must never wrap."""
    lines = [line for line in text.splitlines() if line.strip()]
    is_table = sum(bool(_COLUMNS.search(line)) for line in lines) > len(lines) / 4
    return not _PRINTED.match(text) and (is_table or bool(_DRAWN.search(text)))


def _mark_blocks(app: Sphinx, doctree: nodes.document) -> None:
    for block in list(doctree.findall(nodes.literal_block)):
        if block.get("language", "text") not in ("text", "none", "default"):
            continue
        text = block.astext()
        if _PRINTED.match(text):
            block["language"] = "console"
            block["classes"].append("transcript")
        elif is_diagram(text):
            # The style sheet needs the width, to shrink the type until the diagram fits.
            columns = max(map(len, text.splitlines()))
            block["classes"].append("diagram")
            start = parts.raw(f'<div class="diagram-frame" style="--columns: {columns}">')
            block.parent.insert(block.parent.index(block), start)
            block.parent.insert(block.parent.index(block) + 1, parts.raw("</div>"))


def _prefer_github_anchors(app: Sphinx, doctree: nodes.document) -> None:
    """MyST adds GitHub's anchor as a second id. Make it the one that permalinks use."""
    for section in doctree.findall(nodes.section):
        if (slug := section.get("slug")) in section["ids"]:
            section["ids"].sort(key=slug.__ne__)


def setup(app: Sphinx) -> None:
    app.add_lexer("console", SessionLexer)
    app.connect("doctree-read", _mark_blocks)
    app.connect("doctree-read", _prefer_github_anchors, priority=400)  # before the contents list
