"""Give a page to each file or folder that the text links to, and to each module's diff."""

import difflib
import html
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pygments
from docutils import nodes
from markupsafe import Markup
from pygments.formatters import HtmlFormatter
from pygments.lexers import TextLexer, get_lexer_for_filename
from pygments.util import ClassNotFound
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.util import logging

from agentlab.course import starters
from agentlab.course.modules import Module, all_modules
from course_site import navigation, parts

log = logging.getLogger(__name__)
Page = tuple[str, dict[str, Any], str]

_PUBLIC_DOT_NAMES = {
    ".ci",
    ".devcontainer",
    ".env.example",
    ".gitattributes",
    ".github",
    ".gitignore",
}
_CONTEXT = 4  # unchanged lines shown on each side of a change
_linked: set[Path] = set()  # relative to the root


@dataclass(frozen=True)
class Line:
    number: int | None
    code: Markup
    change: str = ""  # or "added", or "removed"


def may_publish(path: Path, root: Path) -> bool:
    """Keep .env, a learner's saved work and whatever is outside the repository off the site."""
    path, root = path.resolve(), root.resolve()
    if any(path.is_relative_to(root / made) for made in ("build", "dist")):
        return False
    return root in path.parents and all(
        name in _PUBLIC_DOT_NAMES or not name.startswith((".", "__pycache__"))
        for name in path.relative_to(root).parts
    )


def page_of(path: Path, root: Path) -> str:
    """Name a file's or a folder's page. Web hosts hide names that start with a dot."""
    name = re.sub(r"(^|/)\.", r"\1dot-", path.relative_to(root).as_posix())
    return f"{name}/index" if path.is_dir() else name  # or templates/ would replace templates.md


def highlighted(text: str, name: str) -> list[Markup]:
    """Return each line of a file as HTML."""
    try:
        lexer = get_lexer_for_filename(name, stripnl=False)
    except ClassNotFound:
        lexer = TextLexer(stripnl=False)
    lines = pygments.highlight(text, lexer, HtmlFormatter(nowrap=True)).split("\n")
    return [Markup(line) for line in lines[:-1]]


def hunks(module: Module) -> list[list[Line]]:
    """Compare the starter as shipped, whatever a learner has done to it, with the solution."""
    texts = starters.generate(module), module.solution.read_text(encoding="utf-8-sig")
    old, new = (highlighted(text, "agent.py") for text in texts)
    before, after = (text.removesuffix("\n").split("\n") for text in texts)
    found = []
    matcher = difflib.SequenceMatcher(None, before, after, autojunk=False)
    for group in matcher.get_grouped_opcodes(_CONTEXT):
        lines = []
        for kind, old_start, old_end, start, end in group:
            if kind != "equal":
                lines += [Line(None, code, "removed") for code in old[old_start:old_end]]
            change = "" if kind == "equal" else "added"
            lines += [Line(index + 1, new[index], change) for index in range(start, end)]
        found.append(lines)
    return found


def _link_to_pages(app: Sphinx, doctree: nodes.document) -> None:
    """MyST makes a link to a file a download. It cannot follow one to a folder or to .md data."""
    root, here = Path(app.srcdir), Path(app.env.doc2path(app.env.docname)).parent
    links: list[nodes.Element] = list(doctree.findall(addnodes.download_reference))
    for xref in doctree.findall(addnodes.pending_xref):
        if xref["refdomain"] == "doc" and xref["reftarget"] not in app.env.found_docs:
            xref["refdomain"], xref["reftarget"] = None, str(root / f"{xref['reftarget']}.md")
        if not xref["refdomain"]:
            links.append(xref)
    for link in links:
        target = Path(os.path.normpath(here / link["reftarget"]))
        if not target.exists():
            continue  # Sphinx will report it
        if not may_publish(target, root):
            log.warning("%s must not be published", link["reftarget"], location=link)
            link.replace_self(link.children)
        elif target.is_dir() or _is_text(target):
            _linked.add(target.relative_to(root))
            address = app.builder.get_relative_uri(app.env.docname, page_of(target, root))
            words = link.children[0].children
            link.replace_self(nodes.reference("", "", *words, refuri=address, internal=True))


def _is_text(path: Path) -> bool:
    return b"\0" not in path.read_bytes()[:4096]


def _pages(app: Sphinx) -> Iterator[Page]:
    root = Path(app.srcdir)
    modules = all_modules(root)
    pristine = {module.starter: starters.generate(module) for module in modules}
    for module in modules:
        body = parts.render("diff", module=module, hunks=hunks(module))
        yield _page(navigation.tabs(module)["Diff"], f"{module.title}: the diff", body)

    waiting = {*pristine, *(module.solution for module in modules), *(root / p for p in _linked)}
    done = set()
    while waiting:
        done.add(path := waiting.pop())
        name, page = path.relative_to(root), page_of(path, root)
        if path.is_dir():
            inside = [each for each in sorted(path.iterdir()) if may_publish(each, root)]
            inside = [each for each in inside if each.is_dir() or _is_text(each)]
            waiting |= set(inside) - done
            links = [
                (each.name, app.builder.get_relative_uri(page, page_of(each, root)))
                for each in inside
            ]
            body = parts.render("folder", name=name.as_posix(), links=links)
        else:
            text = pristine.get(path) or path.read_text(encoding="utf-8-sig", errors="replace")
            lines = [Line(n, code) for n, code in enumerate(highlighted(text, path.name), 1)]
            body = parts.render("source", name=name.as_posix(), lines=lines)
        yield _page(page, name.as_posix(), body)


def _page(name: str, title: str, body: str) -> Page:
    return name, {"title": html.escape(title), "body": body}, "page.html"


def setup(app: Sphinx) -> None:
    _linked.clear()
    app.connect("doctree-read", _link_to_pages, priority=400)  # before downloads are collected
    app.connect("html-collect-pages", _pages)
