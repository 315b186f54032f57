"""Check that the lessons agree with the code. site/writing-a-module.md gives the conventions."""

import re
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from agentlab.course import starters
from agentlab.course.modules import Module
from agentlab.errors import AgentlabError

ROOT = Path(__file__).resolve().parent.parent
SECTIONS = [
    "The problem",
    "The idea",
    "The exercise",
    "Run it",
    "Where it breaks",
    "Try this",
    "Checkpoint",
    "Stuck?",
]

_FENCE = re.compile(r"^ *(?P<ticks>`{3,})(?P<language>.*)\n(?P<body>(?s:.*?))^ *(?P=ticks)$", re.M)
_LINK = re.compile(r"""(?:\]\(|^\[[^^\]][^\]]*\]: +|\b(?:src|href)=")([^)\s"]+)""")


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    line: int
    mark: str  # the text of an HTML comment on the line before
    folded: bool


def lessons(root: Path = ROOT) -> list[Path]:
    return sorted(root.glob("modules/[0-9][0-9]-*.md"))


def manual(root: Path = ROOT) -> list[Path]:
    """Return the pages that are not lessons."""
    patterns = ("README.md", "[!.]*/README.md", "site/*.md", "code/*/teaching.md")
    return sorted(page for pattern in patterns for page in root.glob(pattern))


def blocks(page: Path) -> list[Block]:
    """Return the page's fenced blocks."""
    text, found = _read(page), []
    for fence in _FENCE.finditer(text):
        before = text[: fence.start()]
        mark = re.search(r"<!--(.*)--> *\n\Z", before)
        found.append(
            Block(
                language=fence["language"].strip().lower(),
                text=textwrap.dedent(fence["body"]),
                line=before.count("\n") + 1,
                mark=mark[1].strip() if mark else "",
                folded=before.count("<details") > before.count("</details>"),
            )
        )
    return found


def questions(lesson: Path) -> list[str]:
    """Return the questions that a lesson suggests: ask `...`, or quoted after an agent.py."""
    pattern = r'\b[Aa]sk\s+`([^`]+)`|(?:agent\.py|agentlab ask) [^"`\n]*"([^"\n]+)"'
    found = re.findall(pattern, _read(lesson))
    return list(dict.fromkeys(" ".join((marked or quoted).split()) for marked, quoted in found))


def problems(lesson: Path) -> list[str]:
    """Return what is wrong with a lesson, one line for each fault."""
    root = lesson.parent.parent
    module = Module(root, lesson.stem)
    faults = [*_excerpts(lesson, module.folder, root / "agentlab"), *broken_links(lesson)]
    if not lesson.name.startswith("00-"):  # the setup page has no exercise
        faults += [*_shape(lesson), *_answers(lesson, module)]
    return [f"modules/{lesson.name}:{line}: {fault}" for line, fault in sorted(faults)]


def _excerpts(lesson: Path, *folders: Path) -> Iterator[tuple[int, str]]:
    sources = [_read(path) for folder in folders for path in _sources(folder)]
    for block in blocks(lesson):
        if block.language in ("py", "python3", "bash", "shell", ""):
            yield block.line, "Label this block python, console, sh, text or its own language."
        checked = block.language == "python" and block.mark != "example"
        if checked and not any(_is_excerpt(block.text, source) for source in sources):
            advice = "Copy it again, or put <!-- example --> on the line before."
            yield block.line, f"This code is not in the module or in agentlab/. {advice}"


def _sources(folder: Path) -> list[Path]:
    """List the Python files of agentlab/, or of a module's starter and solution."""
    return list(folder.glob("**/*.py" if folder.name == "agentlab" else "*/**/*.py"))


def _answers(lesson: Path, module: Module) -> Iterator[tuple[int, str]]:
    try:
        answers = starters.answers(module)
    except AgentlabError as error:
        yield 1, str(error)
        return
    folded = [each.text for each in blocks(lesson) if each.folded and each.language == "python"]
    for number, answer in answers.items():
        if not any(_is_excerpt(answer, block) for block in folded):
            yield 1, f"The answer to TODO {number} is not in a <details> block:\n{answer}"
        if not re.search(rf"^### TODO {number}\b", prose(lesson), re.M):
            yield 1, f'There is no heading "### TODO {number}".'


def _shape(lesson: Path) -> Iterator[tuple[int, str]]:
    text = prose(lesson)
    opening = text.partition("\n## ")[0]
    if not opening.startswith(f"# {lesson.name[:2]}. "):
        yield 1, f'Start with the title, as in "# {lesson.name[:2]}. Give it tools".'
    if not re.search(r"\d+ minutes \(an estimate\)", opening):
        yield 1, 'Give the time under the title, as in "About 25 minutes (an estimate)."'
    if f"code/{lesson.stem}/starter/" not in opening:
        yield 1, "Name the file to edit under the title."
    headings = [each.strip() for each in re.findall(r"^## ([^:\n]+)", text, re.M)]
    if [each for each in headings if each in SECTIONS] != SECTIONS:
        yield 1, f"The sections must be, in this order: {', '.join(SECTIONS)}"


def broken_links(page: Path) -> Iterator[tuple[int, str]]:
    """Yield a line number and a fault for each link or picture that leads nowhere."""
    for number, line in enumerate(prose(page).splitlines(), start=1):
        for target in _LINK.findall(re.sub("`[^`]*`", "", line)):
            if re.match(r"[a-z]+:", target):
                continue
            name, _, anchor = unquote(target).partition("#")
            path = page.parent / name if name else page
            if not path.exists():
                yield number, f"The link to {target} leads nowhere."
            elif anchor and path.suffix == ".md" and anchor not in _anchors(path):
                yield number, f"{path.name} has no heading for #{anchor}."


def _anchors(page: Path) -> list[str]:
    """Name each heading as GitHub does. A repeated one gets -1, -2 and so on."""
    headings = re.findall(r"^#+ (.+)", re.sub(r"\]\([^)]*\)", "", prose(page)), re.M)
    names = [re.sub(r"[^\w -]", "", each.strip().lower()).replace(" ", "-") for each in headings]
    return [f"{name}-{names[:at].count(name)}".removesuffix("-0") for at, name in enumerate(names)]


def _is_excerpt(part: str, whole: str) -> bool:
    """Say whether `part` is a run of lines from `whole`, moved left or right as one piece."""
    wanted, lines = textwrap.dedent(part).strip("\n").splitlines(), whole.splitlines()
    return bool(wanted) and any(
        textwrap.dedent("\n".join(lines[start : start + len(wanted)])).splitlines() == wanted
        for start, line in enumerate(lines)
        if line.strip() == wanted[0].strip()
    )


def prose(page: Path) -> str:
    """Return the page with its fenced blocks blanked, and every line still at its number."""
    return _FENCE.sub(lambda fence: "\n" * fence[0].count("\n"), _read(page))


def _read(path: Path) -> str:
    return re.sub(r"[ \t]+$", "", path.read_text(encoding="utf-8-sig"), flags=re.M)


if __name__ == "__main__":
    sys.exit("\n".join(fault for lesson in lessons() for fault in problems(lesson)) or 0)
