"""Judge a learner's file, here and now. This needs no thread, socket or child process.

It sets no limit on time or memory, and does not hide your keys: `runner` adds those guards.
"""

import asyncio
import errno
import inspect
import io
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn
from unittest.mock import patch

from agentlab import pyfile, settings
from agentlab.console import todos
from agentlab.course import borrowed, endless, explain, scratch, starters
from agentlab.course.checkpoint import Check
from agentlab.course.modules import Module
from agentlab.course.scripted import ScriptedModel
from agentlab.course.variants import foreign
from agentlab.course.verdict import NOT_CHECKED, NOT_WRITTEN, PENDING, NotYet, Verdict, read_answer
from agentlab.errors import AgentlabError
from agentlab.servers.chat import Request, Service
from agentlab.servers.transport import Handler, serving

Serve = Callable[[Handler], AbstractContextManager[str]]  # gives a handler an address

_MAX_REFUSALS = 20
_ENDLESS = NotYet(
    "A loop here went round and round, so the check stopped it.\n"
    "What should end it, and does anything inside the loop change that?",
    id="endless-loop",
)


def judge(
    module: Module,
    path: Path,
    serve: Serve = serving,
    report: Callable[[list[Verdict]], object] = lambda verdicts: None,
) -> list[Verdict]:
    """Return a verdict for each of the module's TODOs, in order.

    `report` gets that list before the learner's code runs, and again whenever it changes.
    The folder, environment and streams of the process are borrowed, so run one at a time.
    """
    module, path = replace(module, root=module.root.resolve()), path.resolve()
    sheet = _Sheet(module, read_answer(path), report)
    borrowed.import_ahead(module)
    with scratch.workshop(module.root), _as_a_script(path):
        checks = _checks_for(module)
        report(sheet.verdicts)
        if "\0" in sheet.source:
            hint = "Your file is not saved as UTF-8.\nSave it again with that encoding."
            sheet.fail_the_rest(NotYet(hint, id="not-utf-8"))
        for todo in sheet.pending():
            if todo in checks and todo in sheet.pending():  # one attempt may settle the others
                _Attempt(checks[todo], module, path, sheet).run(serve)
        sheet.fail_the_rest(NotYet("The checkpoint has no check for this TODO.", NOT_CHECKED))
    return sheet.verdicts


class _Sheet:
    """The verdicts so far. Until a better line is known, each points at its TODO's comment."""

    def __init__(
        self, module: Module, source: str, report: Callable[[list[Verdict]], object]
    ) -> None:
        self.source, self._module, self._report = source, module, report
        comments = todos.comments(source)
        self.verdicts = [Verdict(n, "", comments.get(n), PENDING) for n in starters.numbers(module)]

    def pending(self) -> list[int]:
        return [each.todo for each in self.verdicts if each.id == PENDING]

    def mark(self, todo: int, why: NotYet | None, line: int | None = None) -> None:
        blank, why = self.verdicts[todo - 1], foreign.review(self._module, self.source, todo, why)
        self.verdicts[todo - 1] = blank.failing(why, line) if why else Verdict(todo, None)
        self._report(self.verdicts)

    def fail_the_rest(self, why: NotYet) -> None:
        for todo in self.pending():
            self.mark(todo, why)


class _Stopped(BaseException):
    """Ends code that would never end. A bare `except:` can swallow it, so it keeps coming."""


class _Attempt:
    """One TODO's check, on a fresh copy of the learner's module and a fresh model."""

    def __init__(self, check: Check, module: Module, path: Path, sheet: _Sheet) -> None:
        self.check, self.module, self.path, self.sheet = check, module, path, sheet
        self.model = ScriptedModel()
        self.lookout = borrowed.Lookout(module, path, check.helpers)
        self.requests = 0
        self.loaded = self.over = False

    def run(self, serve: Serve) -> None:
        why, line, culprit = None, None, None
        with ExitStack() as stack:
            self.model.serve = lambda handler: stack.enter_context(serve(handler))
            url = self.model.serve(Service(self.model.name, self._respond))
            stack.enter_context(_settings_for(self.model, url))
            stack.enter_context(patch.object(sys, "stdin", _NoKeyboard()))
            stack.enter_context(self.lookout.watching())
            try:
                if inspect.iscoroutine(work := self.check.function(self._load(), self.model)):
                    asyncio.run(work)
            except KeyboardInterrupt:
                raise
            except BaseException as error:
                if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                    raise
                line = pyfile.line_of(error, self.path)
                why = explain.error(error, self.check.todo, in_their_code=line is not None)
                if line and not self.loaded:
                    culprit = explain.culprit(error, self.sheet.source, line)
        if self.model.problem:  # the cause of whatever went wrong afterwards
            why, line = self.model.problem, None
        if why and self.loaded and _is_left_as_given(self.module, self.check.todo, self.sheet):
            why.id = NOT_WRITTEN
        if why and culprit in self.sheet.pending():
            self._give_up(why, line, culprit)
        else:
            self._conclude(why, line, self.check.todo)

    def _load(self) -> ModuleType:
        agent = ModuleType("agentlab_file_checked")
        vars(agent).update({"__file__": str(self.path), endless.WATCH: self._watch})
        sys.modules[agent.__name__] = agent  # dataclasses and pydantic look a module up by name
        exec(endless.compile_watched(self.path), vars(agent))
        self.loaded = True
        return agent

    def _watch(self, line: int) -> endless.Loop:
        stop = partial(self._stop, _ENDLESS, line)
        return endless.Loop(self.check.max_lines, self._requests_so_far, stop)

    def _requests_so_far(self) -> int:
        """Every turn of a loop asks this, so no loop goes on once there is a verdict."""
        if self.over:
            raise _Stopped
        return self.requests

    def _respond(self, request: Request) -> Any:
        self.requests = self._requests_so_far() + 1
        if self.model.problem and self.model.refused > _MAX_REFUSALS:
            self._stop(self.model.problem, None)
        return self.model.respond(request)

    def _stop(self, why: NotYet, line: int | None) -> NoReturn:
        """Give every verdict first, so that a guard need not wait for the code to unwind."""
        culprit = todos.holding(self.sheet.source, line or 0)
        self._give_up(why, line, culprit if culprit in self.sheet.pending() else self.check.todo)
        raise _Stopped

    def _give_up(self, why: NotYet, line: int | None, culprit: int) -> None:
        """One TODO keeps the file from loading or from ending. That is no mistake in the others."""
        self._conclude(why, line, culprit)
        hint = "Not checked, because the check could not get past TODO {todo}."
        self.sheet.fail_the_rest(NotYet(hint, NOT_CHECKED, todo=culprit))

    def _conclude(self, why: NotYet | None, line: int | None, todo: int) -> None:
        if self.over:
            return
        self.over = True
        why, line = self.lookout.found or (why, line)  # however well or badly the rest went
        if why and not why.id:  # then its place in the checkpoint tells it from the others
            why.id = f"checkpoint-line-{pyfile.line_of(why, self.module.checkpoint)}"
        self.sheet.mark(todo, why, line)


def _checks_for(module: Module) -> dict[int, Check]:
    try:
        defined = vars(pyfile.load(module.checkpoint)).values()
    except (Exception, SystemExit) as error:
        ours = replace(module, root=settings.course_source())
        # A workshop keeps its files when the package is updated, and ours may have moved since.
        moved = isinstance(error, ImportError) and str(error.name).startswith("agentlab.")
        if moved and ours != module and ours.checkpoint.is_file():
            return _checks_for(ours)
        raise AgentlabError(explain.not_started(error, module.checkpoint)) from None
    return {each.todo: each for each in defined if isinstance(each, Check)}


def _is_left_as_given(module: Module, todo: int, sheet: _Sheet) -> bool:
    """Spot an untouched TODO that has no `raise` to say so: all from it to the next is as given.

    The last one reaches to the end of its function.
    """
    section = re.compile(rf"(?s)# TODO {todo}:(?:.*?(?=# TODO \d+:)|.*?(?=\n\n\n|\Z))")
    given, theirs = (section.findall(text) for text in (starters.generate(module), sheet.source))
    return given == theirs and f'NotImplementedError("TODO {todo}")' not in given[0]


class _NoKeyboard(io.StringIO):
    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        raise NotYet(
            "Your code waits for someone to type, and nobody does in a check.\n{advice}",
            id="waits-for-input",
            advice=explain.MAIN_GUARD,
        )


@contextmanager
def _as_a_script(path: Path) -> Iterator[None]:
    """Let the file import those next to it, and drop what it prints."""
    known = set(sys.modules)
    search = [*sys.path, str(path.parent)]
    with (
        Path(os.devnull).open("w", encoding="utf-8", errors="replace") as nowhere,
        patch.multiple(sys, argv=[str(path)], path=search, stdout=nowhere, stderr=nowhere),
    ):
        try:
            yield
        finally:  # or the next check would miss an edit to one of those files
            for name in sys.modules.keys() - known:
                beside = path.parent / name.partition(".")[0]
                if beside.is_dir() or beside.with_suffix(".py").is_file():
                    del sys.modules[name]


@contextmanager
def _settings_for(model: ScriptedModel, url: str) -> Iterator[None]:
    values = {
        "AGENTLAB_BASE_URL": f"{url}/v1",
        "AGENTLAB_MODEL": model.name,
        "AGENTLAB_API_KEY": model.api_key,
    }
    with (
        patch.dict(os.environ, values),
        # A learner who reads .env by hand must reach the scripted model too, and spend no money.
        patch("dotenv.load_dotenv", return_value=True),
        patch("dotenv.dotenv_values", return_value=values),
    ):
        yield
