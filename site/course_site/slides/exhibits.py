"""Make the body of a slide from a diagram, a run, code, a table or a picture.

Whatever is too wide is dealt with here. slides.js splits what is too tall, as only the browser
knows its fonts.
"""

import base64
import mimetypes
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote

from markdown_it.tree import SyntaxTreeNode as Block
from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import TextLexer, get_lexer_by_name
from pygments.util import ClassNotFound

from course_site import blocks, sources
from course_site.slides import prose

COLUMNS = 83  # of 24 px type, across a slide
_ROUTINE = re.compile(r"^(\[using\].*|\n> exit)\n", re.MULTILINE)
_DATA = re.compile(r'\[result\] (?!\{"error")')


def language(block: Block) -> str | None:
    """Return what a block of code is written in, or None for any other block."""
    if block.type != "fence":
        return None
    return (block.info.lower().split() or ["text"])[0]


def is_diagram(block: Block) -> bool:
    return language(block) == "text" and blocks.is_diagram(block.content)


def of(block: Block, lesson: Path, command: str = "") -> list[Markup]:
    """Return a body for each slide that a block needs. `command` is what printed the block."""
    if block.type == "table":
        return [prose.html([block])]
    if is_diagram(block):
        return _diagram(block.content)
    if language(block) in ("console", "text"):
        return [_listing(_ROUTINE.sub("", command + block.content), "console")]
    if (name := language(block)) and name not in ("sh", "powershell"):
        return [_listing(block.content, name)]
    images = [each for each in block.walk() if each.type == "image"]
    return [body for image in images if (body := _picture(image, lesson))]


def _listing(code: str, name: str) -> Markup:
    try:
        lexer = blocks.SessionLexer() if name == "console" else get_lexer_by_name(name)
    except ClassNotFound:
        lexer = TextLexer()
    lines = [_shortened(line.rstrip()) for line in code.strip("\n").splitlines()]
    if name == "python" and any(len(line) > COLUMNS for line in lines):
        lines = [line[_indent(line) // 2 :] for line in lines]
    coloured = highlight("\n".join(lines), lexer, HtmlFormatter(nowrap=True)).splitlines()
    return _box("listing", lines, [Markup(line) for line in coloured])


def _shortened(line: str) -> str:
    """Give a tool's data one row, as its start says enough, and any other line three."""
    room = COLUMNS - 4 if _DATA.match(line) else COLUMNS * 3
    return line if len(line) <= room else line[: room - 1] + "…"


def _diagram(drawing: str) -> list[Markup]:
    """A diagram cannot wrap, so a wide one goes on, to the right, on the next slide."""
    lines = [line.rstrip() for line in drawing.expandtabs().splitlines()]
    return [
        _box("drawing", lines, [line[left : left + COLUMNS] for line in lines])
        for left in range(0, max(map(len, lines)), COLUMNS)
    ]


def _box(kind: str, plain: list[str], shown: Sequence[str]) -> Markup:
    """The style sheet needs the text's shape, to enlarge its type and to indent what wraps."""
    row = Markup('<div class="line" style="--indent: {}">{}</div>')
    rows = Markup().join(row.format(_indent(a), b) for a, b in zip(plain, shown, strict=False))
    box = Markup('<div class="{}" style="--columns: {}; --rows: {}">{}</div>')
    return box.format(kind, max(map(len, plain), default=1), len(plain), rows)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _picture(image: Block, lesson: Path) -> Markup | None:
    """Put the file in the page. One from the web would not be there offline."""
    path = lesson.parent / unquote(str(image.attrs["src"]))
    if not (path.is_file() and sources.may_publish(path, lesson.parents[1])):
        return None
    kind, data = mimetypes.guess_type(path)[0], base64.b64encode(path.read_bytes()).decode()
    return Markup('<img alt="{}" src="data:{};base64,{}">').format(image.content, kind, data)
