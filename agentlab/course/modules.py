"""Find the course's modules. Each folder `code/NN-slug` is one."""

import re
from dataclasses import dataclass
from pathlib import Path

from agentlab import settings
from agentlab.errors import AgentlabError

# In a homework copy: the fresh starter, which no solution is there to give.
HANDOUT = "handout.json"


@dataclass(frozen=True)
class Module:
    root: Path
    slug: str  # such as "02-tools"

    @property
    def number(self) -> str:
        return self.slug[:2]

    @property
    def title(self) -> str:
        """The lesson's first heading, or the slug if there is none."""
        content = self.lesson.read_bytes() if self.lesson.is_file() else b""
        return title_of(content) or self.slug

    @property
    def lesson(self) -> Path:
        return self.root / "modules" / f"{self.slug}.md"

    @property
    def notebook(self) -> Path:
        return self.root / "solutions" / f"{self.slug}.ipynb"

    @property
    def folder(self) -> Path:
        return self.root / "code" / self.slug

    @property
    def starter(self) -> Path:
        return self.folder / "starter" / "agent.py"

    @property
    def solution(self) -> Path:
        return self.folder / "solution" / "agent.py"

    @property
    def checkpoint(self) -> Path:
        return self.folder / "test_checkpoint.py"

    @property
    def teaching_notes(self) -> Path:
        return self.folder / "teaching.md"

    @property
    def is_homework(self) -> bool:
        return (self.folder / HANDOUT).is_file()

    def require_solution(self) -> None:
        if self.is_homework:
            raise AgentlabError(
                f"This is a homework copy, so it has no solution to {self.slug}.\n"
                f"For help with a TODO: agentlab hint {self.number}"
            )


def title_of(lesson: bytes) -> str | None:
    heading = re.search("^# +(.+)", lesson.decode("utf-8-sig", "replace"), re.MULTILINE)
    return heading[1].splitlines()[0].strip() if heading else None


def all_modules(root: Path | None = None) -> list[Module]:
    """Return the modules in the order in which they are taught."""
    root = root or settings.workshop_root()
    folders = sorted(root.glob("code/[0-9][0-9]-*"))
    return [Module(root, folder.name) for folder in folders if folder.is_dir()]


def require_all(root: Path | None = None) -> list[Module]:
    """Return the modules, or say how to get some."""
    if modules := all_modules(root):
        return modules
    raise AgentlabError(
        "There are no modules here. Go to the workshop's folder and try again.\n"
        "To make a new one: agentlab init DIR"
    )


def find(name: str, root: Path | None = None) -> Module:
    """Return the module that `2`, `02`, `tools`, `02-tools` or `code/02-tools/` names."""
    modules = require_all(root)
    wanted = Path(name.strip().lower().replace("\\", "/")).name
    for module in modules:
        if wanted in (module.slug, module.slug[3:], module.number, module.number.lstrip("0")):
            return module
    slugs = ", ".join(module.slug for module in modules)
    raise AgentlabError(f"There is no exercise {name!r}. Choose from: {slugs}.")


def choose(words: list[str], root: Path | None = None) -> set[str]:
    """Return the slugs of the modules that a list such as `1-3,6 tools` names."""
    slugs = set()
    for word in " ".join(words).replace(",", " ").split() or [""]:
        ends = word.split("-") if re.fullmatch(r"\d+-\d+", word) else [word, word]
        first, last = sorted(find(each, root).slug for each in ends)
        slugs |= {each.slug for each in all_modules(root) if first <= each.slug <= last}
    return slugs


def shown(path: Path) -> str:
    """Return a path as the user would type it from where they are."""
    here = Path.cwd()
    return (path.relative_to(here) if path.is_relative_to(here) else path).as_posix()
