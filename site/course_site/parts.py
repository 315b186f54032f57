"""Fill in the templates of site/templates/parts. Every value is escaped."""

from pathlib import Path
from typing import Any

import jinja2
from docutils import nodes

_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent.parent / "templates" / "parts"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render(template: str, **values: Any) -> str:
    return _templates.get_template(f"{template}.html").render(values)


def raw(markup: str) -> nodes.raw:
    return nodes.raw("", markup, format="html")
