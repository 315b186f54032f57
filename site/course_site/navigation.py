"""Put the pages in order: the front page, the sidebar, and the tabs that join a module's parts."""

import html
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.project import Project

from agentlab.course.modules import Module, all_modules
from course_site import lab, parts
from course_site.landing import Part

END = "site/what-next"  # it follows the last lesson, whichever that is


class _Repository(Project):
    """Each page keeps its path in the repository, but site/index.md becomes the front page."""

    def path2doc(self, filename: str | os.PathLike[str]) -> str | None:
        name = super().path2doc(filename)
        return "index" if name == "site/index" else name


def sidebar(
    pages: Iterable[str], groups: dict[str, list[str]], starts: dict[str, Part] | None = None
) -> dict[str, list[str]]:
    """Sort the lessons and the manual under headings, leaving none of them out."""
    pages = sorted(pages)
    tree: dict[str, list[str]] = {}
    part = ("The course", "")
    for page in pages:
        if page.startswith("modules/") or page == END:
            part = (starts or {}).get(page.removeprefix("modules/")[:2], part)
            tree.setdefault(part[0], []).append(page)
    for heading, names in groups.items():
        tree[heading] = [f"site/{name}" for name in names if f"site/{name}" in pages]
    placed = {page for group in tree.values() for page in group}
    others = [page for page in pages if page.startswith("site/") and page not in placed]
    tree["More"] = tree.get("More", []) + others
    return {heading: group for heading, group in tree.items() if group}


def tabs(module: Module) -> dict[str, str]:
    """Name the pages that belong to a module."""
    pages = {
        "Lesson": f"modules/{module.slug}",
        "In your browser": lab.page_for(module),
        "Starter": f"code/{module.slug}/starter/agent.py",
        "Solution": f"code/{module.slug}/solution/agent.py",
        "Diff": f"code/{module.slug}/diff",
    }
    if module.notebook.is_file():
        pages["Worked answers"] = f"solutions/{module.slug}"
    pages["Slides"] = f"slides/{module.slug}"
    return pages


def _use_repository(app: Sphinx) -> None:
    app.project = app.env.project = _Repository(app.srcdir, app.config.source_suffix)


def _add_sidebar(app: Sphinx, docname: str, source: list[str]) -> None:
    if docname == "index":
        tree = sidebar(app.env.found_docs, app.config.manual_groups, app.config.course_parts)
        for heading, pages in tree.items():
            lines = ["```{toctree}", ":hidden:", f":caption: {heading}", "", *pages, "```"]
            source[0] += "\n\n" + "\n".join(lines)


def _allow_outside_sidebar(app: Sphinx, doctree: nodes.document) -> None:
    if not app.env.docname.startswith(("modules/", "site/")):
        app.env.metadata[app.env.docname]["orphan"] = ""


def _add_tabs(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    for module in all_modules(Path(app.srcdir)):
        pages = tabs(module)
        if page not in pages.values():
            continue
        links = [(name, context["pathto"](to), to == page) for name, to in pages.items()]
        title, end, rest = context["body"].partition("</h1>")
        context["body"] = title + end + parts.render("tabs", links=links, module=module) + rest
        if page != pages["Lesson"]:  # these are not in the sidebar, so Sphinx gives them no order
            course = sidebar(app.env.found_docs, {})["The course"]
            from_here = [each for each in course if each >= pages["Lesson"]]
            for side, other in zip(("prev", "next"), from_here, strict=False):
                name = html.escape(app.env.titles[other].astext())
                context[side] = {"link": context["pathto"](other), "title": name}


def _mark_the_ends(app: Sphinx, page: str, template: str, context: dict[str, Any], _: Any) -> None:
    if page == "index":
        context["meta"]["hide-toc"] = ""
    elif page == END:
        context["next"] = None  # the manual comes after it, but is for looking things up


def setup(app: Sphinx) -> None:
    app.add_config_value("manual_groups", {}, "env")
    app.connect("builder-inited", _use_repository)
    app.connect("source-read", _add_sidebar)
    app.connect("doctree-read", _allow_outside_sidebar)
    app.connect("html-page-context", _add_tabs)
    app.connect("html-page-context", _mark_the_ends, priority=400)  # before the theme reads it
