"""Leave a page at each old address, which sends the reader on to where its subject is."""

from collections.abc import Iterator
from pathlib import Path

from sphinx.application import Sphinx

from course_site import parts


def addresses(moved: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Yield each old page's file name, and its new address from the same folder."""
    for old, new in moved.items():
        page, mark, heading = new.partition("#")
        yield f"{old}.html", f"{page}.html{mark}{heading}"


def _write(app: Sphinx, error: Exception | None) -> None:
    if not error:
        for name, address in addresses(app.config.moved_pages):
            page = parts.render("moved", address=address)
            (Path(app.outdir) / "site" / name).write_text(page, encoding="utf-8")


def setup(app: Sphinx) -> None:
    app.add_config_value("moved_pages", {}, "env")
    app.connect("build-finished", _write)
