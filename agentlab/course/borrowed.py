"""Notice when a learner's code has a finished helper, or a solution, do its exercise.

Python tells a trace function of every call, so it does not matter how the code was reached.
"""

import ast
import os
import re
import subprocess
import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import CodeType, FrameType

from agentlab.course import starters
from agentlab.course.modules import Module, all_modules
from agentlab.course.verdict import NotYet

_PACKAGE = Path(__file__).resolve().parents[1]
_SOLUTION = re.compile(r"(\d\d-[^/\\]+)[/\\]solution[/\\]")


class Lookout:
    """Watches one check. It only takes note, so there is nothing for an `except` to swallow."""

    def __init__(self, module: Module, path: Path, helpers: Sequence[str]) -> None:
        self.found: tuple[NotYet, int | None] | None = None  # with the line in the learner's file
        self._module, self._path = module, path
        self._helpers = tuple(f"{name}." for name in helpers)
        self._harmless: set[str] = set()  # files that need no second look

    @contextmanager
    def watching(self) -> Iterator[None]:
        here, in_new_threads = sys.gettrace(), threading.gettrace()
        threading.settrace(self._on_call)
        sys.settrace(self._on_call)
        try:
            yield
        finally:
            sys.settrace(here)
            threading.settrace(in_new_threads)

    def _on_call(self, frame: FrameType, event: str, argument: object) -> None:
        """Python calls this for every call of every function, so most must leave at once."""
        file = frame.f_code.co_filename
        if file in self._harmless or self.found:
            return
        if file == subprocess.__file__:
            self._look_at_command(frame)
        elif not (place := _place_of(file)):
            self._look_at_text(frame)
        elif not _module_of(file):
            self._look_for_solution(place, frame)
            self._harmless.add(file)
        elif f"{_name_of(frame.f_code)}.".startswith(self._helpers):
            self._look_at_helper(frame)

    def _look_at_command(self, frame: FrameType) -> None:
        if frame.f_code.co_qualname == "Popen.__init__":
            command = frame.f_locals["args"]
            for word in command if isinstance(command, list | tuple) else [command]:
                self._look_for_solution(os.path.normpath(str(word)), frame)

    def _look_at_helper(self, frame: FrameType) -> None:
        for each, _ in traceback.walk_stack(frame):
            name = _name_of(each.f_code)
            if name.startswith("agentlab.course.judge."):  # the rest is what started the check
                break
            if name.startswith("agentlab.") and name.endswith("<module>"):
                return  # the library is being imported, and uses the helper for itself
        hint = (
            "Write this one yourself: {helper} does the exercise for you.\n"
            "Your code ran it, directly or through something else. Take that call out."
        )
        self._note(NotYet(hint, "helper-used", helper=_name_of(frame.f_code)), frame)

    def _look_at_text(self, frame: FrameType) -> None:
        """Code that is given to `exec` has no file, so it is known by what it compiles to."""
        if frame.f_code.co_name != "<module>" or "__name__" not in frame.f_code.co_names:
            return  # every solution has a main guard, unlike the text that a dataclass executes
        for each in all_modules(self._module.root):
            with suppress(OSError, SyntaxError, ValueError):
                is_ahead = each.slug >= self._module.slug
                if is_ahead and frame.f_code == _compiled(each.solution.read_bytes()):
                    self._note_solution(each.slug, frame)

    def _look_for_solution(self, text: str, frame: FrameType) -> None:
        for slug in _SOLUTION.findall(text):
            is_being_checked = self._path.parent.parts[-2:] == (slug, "solution")
            if slug >= self._module.slug and not is_being_checked:
                self._note_solution(slug, frame)

    def _note_solution(self, slug: str, frame: FrameType) -> None:
        hint = (
            "Write this one yourself: your code runs the solution of {module}.\n"
            "Take that out. If you are stuck, `agentlab hint` helps one step at a time."
        )
        self._note(NotYet(hint, "solution-used", module=slug), frame)

    def _note(self, why: NotYet, frame: FrameType) -> None:
        stack = traceback.walk_stack(frame)
        lines = (line for each, line in stack if each.f_code.co_filename == str(self._path))
        self.found = why, next(lines, None)


def import_ahead(module: Module) -> None:
    """Import what the module's starter does. Under watch, that would take twice as long."""
    with suppress(Exception):  # the learner's own import will fail too, and be explained
        for node in ast.parse(starters.generate(module)).body:
            for each in ast.walk(node) if isinstance(node, ast.Try) else [node]:
                if isinstance(each, ast.Import | ast.ImportFrom):
                    exec(ast.unparse(each), {})


@cache
def _place_of(file: str) -> str:
    """Return the file's true path, or "" for a name such as "<string>"."""
    return os.path.realpath(file) if os.path.isfile(file) else ""  # noqa: PTH113 (Path's may raise)


@cache
def _module_of(file: str) -> str:
    """Return a name such as agentlab.loop, or "" for a file outside the package."""
    place = Path(_place_of(file))
    if not place.is_relative_to(_PACKAGE) or _SOLUTION.search(str(place)):
        return ""
    parts = place.relative_to(_PACKAGE.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


def _name_of(code: CodeType) -> str:
    return f"{_module_of(code.co_filename)}.{code.co_qualname}"


@cache
def _compiled(source: bytes) -> CodeType:
    return compile(source, "", "exec")
