"""Save the rows of Troubleshooting and of each "Stuck?" table, for static/fixes.js to match."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.builders.html import StandaloneHTMLBuilder

_HEADING = "You see"  # of the first column


@dataclass(frozen=True)
class Fix:
    page: str
    module: str  # the lesson's slug, or "" for a row that holds anywhere
    section: str
    anchor: str
    place: str  # in words
    phrases: list[str]
    cells: list[str]  # as HTML, with links made from `page`


_found: dict[str, list[Fix]] = {}


def phrases(cell: nodes.Element) -> list[str]:
    """Return a cell's text and, if it opens with a quoted error, each of its quotes."""
    text = cell.astext()
    quotes = [each.astext() for each in cell.findall(nodes.literal)]
    opens_with_quote = quotes and text.startswith(quotes[0])
    return list(dict.fromkeys([*quotes, text])) if opens_with_quote else [text]


def _rows(doctree: nodes.document) -> Iterator[tuple[nodes.section, nodes.row]]:
    for table in doctree.findall(nodes.table):
        head, *rows = table.findall(nodes.row)
        if head[0].astext() == _HEADING:
            section = table.parent
            while not isinstance(section, nodes.section):
                section = section.parent
            yield from ((section, row) for row in rows)


def _name(row: nodes.row, taken: set[str]) -> str:
    """Make a row's anchor from its words, so that a link outlasts changes to the other rows."""
    anchor = stem = nodes.make_id(f"see {phrases(row[0])[0]}")
    number = 1
    while anchor in taken:
        number += 1
        anchor = f"{stem}-{number}"
    taken.add(anchor)
    return anchor


def _collect(app: Sphinx, doctree: nodes.document, page: str) -> None:
    module = page.removeprefix("modules/") if page.startswith("modules/") else ""
    if not (module or page == "site/troubleshooting"):
        return
    assert isinstance(app.builder, StandaloneHTMLBuilder)
    render, taken = app.builder.render_partial, set(doctree.ids)
    _found[page] = []
    for section, row in _rows(doctree):
        row["ids"] = [_name(row, taken)]
        cells = [nodes.container("", *cell.deepcopy().children) for cell in row.children]
        fix = Fix(
            page=f"{page}.html",
            module=module,
            section=section["ids"][0],
            anchor=row["ids"][0],
            place=f"{app.env.titles[page].astext()} > {section[0].astext()}",
            phrases=phrases(row[0]),
            cells=[render(cell)["fragment"] for cell in cells],
        )
        _found[page].append(fix)


def _save(app: Sphinx, error: Exception | None) -> None:
    if error:
        return
    fixes = [fix for page in _found.values() for fix in page]
    fixes.sort(key=lambda fix: fix.module)  # of two rows that fit as well, the earlier is shown
    script = f"const FIXES = {json.dumps([asdict(fix) for fix in fixes])};\n"
    (Path(app.outdir) / "_static" / "rows.js").write_text(script, encoding="utf-8")


def setup(app: Sphinx) -> None:
    _found.clear()
    app.connect("doctree-resolved", _collect)
    app.connect("build-finished", _save)
