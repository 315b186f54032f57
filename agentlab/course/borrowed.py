"""Notice when a learner's code has a finished helper, or a solution, do its exercise.

Python tells a trace function of every call, so it does not matter how the code was reached.
"""

import os
import re
import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from types import CodeType, FrameType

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
        self._seen: set[tuple[str, str]] = set()  # functions that need no second look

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
        code = frame.f_code
        if (code.co_filename, code.co_qualname) in self._seen or self.found:
            return
        if code.co_qualname == "Popen._execute_child":
            command = frame.f_locals["args"]
            for word in command if isinstance(command, list | tuple) else [command]:
                self._look_for_solution(os.path.normpath(str(word)), frame)
        elif not os.path.isfile(code.co_filename):  # noqa: PTH113 (Path's raises on odd names)
            self._look_at_text(frame)
        elif f"{_name_of(code)}.".startswith(self._helpers):
            self._look_at_helper(frame)
        else:
            self._look_for_solution(str(Path(code.co_filename).resolve()), frame)
            self._seen.add((code.co_filename, code.co_qualname))

    def _look_at_helper(self, frame: FrameType) -> None:
        for each, _ in traceback.walk_stack(frame):
            name = _name_of(each.f_code)
            if name.startswith("agentlab.course.judge."):  # the rest is what started the check
                break
            if name.endswith("<module>"):  # an import of the library, which uses it for itself
                return
        hint = (
            "Write this one yourself: {helper} does the exercise for you.\n"
            "Your code ran it, directly or through something else. It is there for later modules."
        )
        self._note(NotYet(hint, "helper-used", helper=_name_of(frame.f_code)), frame)

    def _look_at_text(self, frame: FrameType) -> None:
        """Code that is given to `exec` has no file, so it is known by what it compiles to."""
        code = frame.f_code
        if code.co_name != "<module>":
            self._seen.add((code.co_filename, code.co_qualname))
        elif code in self._solutions:
            self._note_solution(self._solutions[code], frame)

    @cached_property
    def _solutions(self) -> dict[CodeType, str]:
        compiled = {}
        for each in all_modules(self._module.root):
            if each.slug >= self._module.slug:
                with suppress(OSError, SyntaxError, ValueError):
                    compiled[compile(each.solution.read_bytes(), "", "exec")] = each.slug
        return compiled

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


def _name_of(code: CodeType) -> str:
    """Return a name such as agentlab.loop.act, or "" for code from outside the package."""
    file = Path(code.co_filename).resolve()
    if not file.is_relative_to(_PACKAGE):
        return ""
    parts = file.relative_to(_PACKAGE.parent).with_suffix("").parts
    return ".".join([*(part for part in parts if part != "__init__"), code.co_qualname])
