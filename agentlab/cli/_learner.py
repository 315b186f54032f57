"""What the learner's commands share: choosing a module, checking it, and showing the result."""

import math
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from agentlab import console
from agentlab.classroom.room import client
from agentlab.course import modules, progress, runner
from agentlab.course.modules import Module, shown
from agentlab.course.verdict import NOT_CHECKED, Verdict
from agentlab.errors import AgentlabError


def choose(name: str | None) -> Module:
    """Return the named module, or else the current one, or else the last that was finished."""
    if name is not None:
        return modules.find(name)
    course, saved = modules.require_all(), progress.load()
    return saved.current() or next((m for m in course if m.slug == saved.last), course[-1])


def ask_name(which: str) -> str:
    if sys.stdin.isatty():
        with suppress(EOFError):
            return input(f"Your name, {which}: ")
    raise AgentlabError("This needs your name. Add --name and your name.")


def require_starter(module: Module) -> None:
    if not module.starter.is_file():
        raise AgentlabError(
            f"{shown(module.starter)} is missing.\nFor a new one: agentlab reset {module.number}"
        )


def check_starter(module: Module, move: bool = True) -> tuple[list[Verdict], progress.Progress]:
    """Check the learner's own file. Only this counts as progress, and only this reaches a room."""
    require_starter(module)
    verdicts = runner.check(module, module.starter)
    with progress.editing() as saved:
        saved.note(module, verdicts, move)
    client.report(module.slug, verdicts, module.slug == saved.last, saved.of(module).caught_up)
    if move:
        client.warn_if_unheard()
    return verdicts, saved


def command(name: str, module: Module, saved: progress.Progress) -> str:
    """Return the shortest command that acts on this module."""
    is_default = saved.is_saved and module == saved.current()
    return f"agentlab {name}" + ("" if is_default else f" {module.number}")


def show_states(module: Module, verdicts: Sequence[Verdict], width: int = 0) -> None:
    """Print the module's name and each TODO's state. On a terminal, wrap between them."""
    name = module.slug.ljust(width)
    room = shutil.get_terminal_size().columns - len(name) if sys.stdout.isatty() else math.inf
    line, used = console.paint(name, "strong"), 0
    for verdict in verdicts:
        words, style = _state(verdict)
        if used and used + 2 + len(words) > room:
            line, used = line + "\n" + " " * len(name), 0
        line += "  " + console.paint(words, style)
        used += 2 + len(words)
    print(line, flush=True)


def _state(verdict: Verdict) -> tuple[str, str]:
    if verdict.passed:
        return f"TODO {verdict.todo} passed", "good"
    if verdict.id == NOT_CHECKED:
        return f"TODO {verdict.todo} not checked", "faint"
    return f"TODO {verdict.todo} not yet", "open"


def show_failure(failed: Verdict, path: Path, more_help: str = "") -> None:
    hint, _, place = failed.advice(path).rpartition("\n")
    console.paragraph(hint)
    print(f"  {place}" + (f"    More help: {more_help}" if more_help else ""))


def show_next(module: Module | None) -> None:
    if module:
        console.paragraph(f"All passed. Next: {module.title} ({shown(module.lesson)})")
    else:
        console.paragraph("All passed, and that was the last module. For what next, run: agentlab")
