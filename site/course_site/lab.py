"""Give each module a page on which its lesson stands beside an editor. See browser.md."""

import hashlib
import re
import shutil
import sys
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

from agentlab import extras
from agentlab.course import files, nudges, starters
from agentlab.course.modules import Module, all_modules
from agentlab.errors import AgentlabError
from agentlab.wire.providers import PROVIDERS
from course_site import vendor

_CARRIED = re.compile(r"agentlab/(?!.*\.gguf).*|code/.*|data/.*|modules/.*\.md|my_tools/.*")
_PROVIDERS = ("ollama", "lmstudio", "llamacpp", "openai", "anthropic", "groq", "openrouter")
_SETUP_ADVICE = re.compile(r"Run every command from.*?shows how\.", re.DOTALL)

_lessons: dict[str, str] = {}  # the HTML of each, by its page


def page_for(module: Module) -> str:
    return f"modules/{module.slug}-browser"  # beside the lesson, so that its links still hold


def lacks(module: Module) -> str | None:
    """Return what the module needs that a web page does not have."""
    if module.number in extras.FOR_MODULE.values():
        return "packages that do not run in a web page"
    answers = module.folder / "answers.toml"
    return tomllib.loads(answers.read_text("utf-8-sig")).get("needs") if answers.exists() else None


@cache
def runtime() -> Path | None:
    """Return Python and the editor. Without them, the rest of the site is still worth having."""
    try:
        return vendor.folder()
    except AgentlabError as error:
        print(f"This site will have no exercises in the browser. {error}", file=sys.stderr)
        return None


def _note_lesson(app: Sphinx, page: str, template: str, context: dict[str, Any], _: Any) -> None:
    if page.startswith("modules/") and "body" in context:
        _lessons[page] = context["body"]


def _pages(app: Sphinx) -> Iterator[tuple[str, dict[str, Any], str]]:
    modules, static = all_modules(Path(app.srcdir)), Path(app.outdir) / "_static" / "lab"
    if not modules:
        return
    course = _pack(Path(app.srcdir))
    version = hashlib.sha256(course).hexdigest()[:12]
    if fetched := runtime():
        shutil.copytree(fetched, static / "vendor", dirs_exist_ok=True)
        (static / "course.zip").write_bytes(course)
    listing = [
        {"slug": each.slug, "title": each.title, "runs": not lacks(each), "starter": _mark(each)}
        for each in modules
    ]
    to_lesson = re.compile(f'href="({"|".join(re.escape(each.slug) for each in modules)})\\.html')
    for module in modules:
        lesson = _SETUP_ADVICE.sub("", _lessons.get(f"modules/{module.slug}", ""))
        context = {
            "title": module.title,
            "body": to_lesson.sub(r'href="\1-browser.html', lesson),
            "lacks": lacks(module),
            "has_runtime": bool(fetched),
            "providers": {name: PROVIDERS[name] for name in _PROVIDERS},
            "facts": {
                "slug": module.slug,
                "starter": starters.generate(module),
                "hints": {n: nudges.for_todo(module, n) for n in starters.answers(module)},
                "modules": listing,
                "course": version,
            },
        }
        yield page_for(module), context, "lab.html"


def _mark(module: Module) -> str:
    """Tell this version of the starter from any other."""
    return hashlib.sha256(starters.generate(module).encode()).hexdigest()[:12]


def _pack(root: Path) -> bytes:
    course = files.fresh(root)
    return files.zipped({name: course[name] for name in course if _CARRIED.fullmatch(name)})


def setup(app: Sphinx) -> None:
    app.connect("html-page-context", _note_lesson, priority=300)  # before it gets its tabs
    app.connect("html-collect-pages", _pages)
