"""Leave a page at each old address, which sends the reader on to where its subject is."""

from pathlib import Path

from sphinx.application import Sphinx

from course_site import parts


def _write(app: Sphinx, error: Exception | None) -> None:
    if error:
        return
    for old, new in app.config.moved_pages.items():
        name, mark, heading = new.partition("#")
        page = parts.render("moved", address=f"{name}.html{mark}{heading}")
        (Path(app.outdir) / "site" / f"{old}.html").write_text(page, encoding="utf-8")


def setup(app: Sphinx) -> None:
    app.add_config_value("moved_pages", {}, "env")
    app.connect("build-finished", _write)
