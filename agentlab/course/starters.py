"""Make a module's starter from its solution, by taking out the code under each TODO."""

import ast
import re
import textwrap
import tomllib
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from agentlab import pyfile, storage
from agentlab.console import todos
from agentlab.course import backups, rewording
from agentlab.course.modules import HANDOUT, Module
from agentlab.errors import AgentlabError

TODO = re.compile(r"( *)# TODO (\d+):")


@dataclass(frozen=True)
class _Gap:
    """Where a TODO's answer stands in the solution: `lines[start:end]`."""

    number: int
    start: int
    end: int
    indent: str
    in_function: bool


def answers(module: Module) -> dict[int, str]:
    """Return the solution's code for each TODO, dedented, in the order of their numbers."""
    lines, gaps = _read(module)
    return {
        gap.number: "\n".join(line.removeprefix(gap.indent) for line in lines[gap.start : gap.end])
        for gap in sorted(gaps, key=lambda gap: gap.number)
    }


def numbers(module: Module) -> list[int]:
    """Return the numbers of the module's TODOs, in order."""
    return sorted(todos.comments(generate(module)) if module.is_homework else answers(module))


def generate(module: Module, filled: Container[int] = ()) -> str:
    """Return the text of the starter, with the TODOs in `filled` already answered."""
    if module.is_homework and not filled:
        handout = storage.read(module.folder / HANDOUT, check=lambda data: data["starter"].strip())
        return str(handout["starter"])
    lines, gaps = _read(module)
    stubs = _stubs(module, [gap.number for gap in gaps])
    for gap in reversed(gaps):
        if gap.number not in filled:
            usual = f'raise NotImplementedError("TODO {gap.number}")' if gap.in_function else ""
            stub = stubs.get(gap.number, usual)
            lines[gap.start : gap.end] = textwrap.indent(stub, gap.indent).split("\n")
    return "\n".join(lines)


def untouched(module: Module) -> list[str]:
    """Return the starter as a learner may have got it: from this course, or as homework."""
    texts = [generate(module)]
    with suppress(OSError, AgentlabError):  # then no homework was made from it as it is
        listing = (module.folder / rewording.FILE).read_bytes()
        texts.append(rewording.apply(listing, module.slug, "starter", texts[0]))
    return texts


def require_todo(module: Module, number: int) -> None:
    if number not in (known := numbers(module)):
        raise AgentlabError(f"{module.slug} has no TODO {number}. Choose from 1 to {len(known)}.")


def is_pristine(module: Module) -> bool:
    """Say whether the starter on disk is the one that `generate` makes."""
    return _on_disk(module) == generate(module)


def is_solution(module: Module) -> bool:
    """Say whether the starter on disk is a copy of the solution."""
    return not module.is_homework and _on_disk(module) == generate(module, answers(module))


def holds_work(module: Module) -> bool:
    """Say whether the starter on disk has anything in it that `write` could not make again."""
    answered = [] if module.is_homework else answers(module)
    ours = [generate(module), *(generate(module, range(done + 1)) for done in answered)]
    return module.starter.is_file() and _on_disk(module) not in ("", *ours)


def write(module: Module, filled: Container[int] = ()) -> Path | None:
    """Write the starter. If someone's work was there, keep a copy and return its path."""
    text = generate(module, filled)
    if _on_disk(module) == text:
        return None
    return backups.replace(module, module.starter, text.encode(), keep=holds_work(module))


def put(module: Module, content: bytes, name: str = "agent.py") -> Path | None:
    """Bring back a learner's file, in the starter's folder. Return a copy of any work replaced."""
    path = module.starter.parent / name
    if path.is_file() and backups.read(path) == content:
        return None
    return backups.replace(module, path, content, keep=path != module.starter or holds_work(module))


def _on_disk(module: Module) -> str | None:
    try:
        return module.starter.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return None


def _read(module: Module) -> tuple[list[str], tuple[_Gap, ...]]:
    module.require_solution()
    try:
        source = module.solution.read_text(encoding="utf-8-sig")
        return source.split("\n"), _gaps(source)
    except (OSError, SyntaxError, ValueError) as error:
        is_encoding = isinstance(error, UnicodeDecodeError) or pyfile.is_encoding_fault(error)
        cause = "it is not saved as UTF-8" if is_encoding else error
        raise AgentlabError(f"Cannot use {module.solution}: {cause}. Fix or restore it.") from None


@lru_cache  # one command asks about the same solution many times
def _gaps(source: str) -> tuple[_Gap, ...]:
    lines = source.split("\n")
    in_string: set[int] = set()  # these lines' indentation means nothing
    statements: set[int] = set()  # these lines start a statement inside a function
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Constant | ast.JoinedStr):
            in_string.update(range(node.lineno, node.end_lineno or 0))
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            inner = (each for statement in node.body for each in ast.walk(statement))
            statements.update(each.lineno - 1 for each in inner if isinstance(each, ast.stmt))

    gaps: list[_Gap] = []
    for index, line in enumerate(lines):
        if index in in_string or not (found := TODO.match(line)):
            continue
        indent, number = found[1], int(found[2])
        start = index + 1
        while start < len(lines) and lines[start].startswith(f"{indent}#"):
            start += 1
        end = _end_of_answer(lines, start, len(indent), in_string)
        if end == start:
            raise ValueError(f"TODO {number} has no code directly below it")
        if gaps and index < gaps[-1].end:
            raise ValueError(f"TODO {number} is inside TODO {gaps[-1].number}")
        gaps.append(_Gap(number, start, end, indent, not statements.isdisjoint(range(start, end))))
    if not gaps or sorted(gap.number for gap in gaps) != list(range(1, len(gaps) + 1)):
        raise ValueError("its `# TODO n:` comments must be numbered from 1, each number once")
    return tuple(gaps)


def _end_of_answer(lines: list[str], start: int, level: int, in_string: set[int]) -> int:
    end = start
    for index, line in enumerate(lines[start:], start):
        if index not in in_string:
            if not line.strip():
                continue
            depth = len(line) - len(line.lstrip())
            if depth < level or (depth == level and (index > end or TODO.match(line))):
                break
        end = index + 1
    return end


def _stubs(module: Module, numbers: list[int]) -> dict[int, str]:
    path = module.folder / "stubs.toml"
    if not path.is_file():
        return {}
    try:
        stubs = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise AgentlabError(f"Cannot read {path}: {error}.") from None
    for key, code in stubs.items():
        if key not in map(str, numbers) or not isinstance(code, str):
            raise AgentlabError(f'{path}: write {key!r} as a TODO\'s number = "its stand-in code".')
    return {int(key): textwrap.dedent(code).strip("\n") for key, code in stubs.items()}
