"""The files of an instructor's own module, from the templates in `scaffold/`."""

import re

from agentlab.course import files, modules, starters
from agentlab.errors import AgentlabError

_PLACES = {  # any other goes straight into the module's folder
    "lesson.md": "modules/{slug}.md",
    "notebook.ipynb": "solutions/{slug}.ipynb",
    "agent.py": "code/{slug}/solution/agent.py",
}


def write(typed: str) -> tuple[modules.Module, list[str]]:
    """Write a small module that works. Return it, and the names of its files."""
    slug = re.sub(r"[\s_.-]+", "-", typed.strip().lower())
    if not re.fullmatch(r"[0-9]{2}(-[a-z0-9]+)+", slug) or len(slug) > 24:
        raise AgentlabError(
            "A module's name is two digits and a word or two in plain letters, such as 30-signs, "
            "and has at most 24 characters."
        )
    root = modules.require_all()[0].root
    number, words = slug[:2], slug[3:].replace("-", " ")
    if taken := [
        path
        for part in ("modules", "code", "solutions")
        for path in root.glob(f"{part}/{number}-*")
    ]:
        raise AgentlabError(f"{modules.shown(taken[0])} has the number {number}. Choose another.")
    texts = files.from_templates("scaffold", slug=slug, number=number, title=words.capitalize())
    made = {
        _PLACES.get(name, f"code/{slug}/{name}").format(slug=slug): content
        for name, content in texts.items()
    }
    written, _ = files.lay_out(made, root)
    starters.write(module := modules.Module(root, slug))
    return module, sorted([*written, module.starter.relative_to(root).as_posix()])
