"""Remember where a learner is. A fault with the file is reported, and never stops their work."""

import itertools
import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from agentlab import storage
from agentlab.course.modules import Module, all_modules, shown
from agentlab.course.verdict import Verdict
from agentlab.errors import AgentlabError

log = logging.getLogger(__name__)


@dataclass
class Record:
    """One module's last check, and the hints that were given."""

    passed: list[int] = field(default_factory=list)
    todos: int = 0
    hints: dict[str, int] = field(default_factory=dict)  # for each TODO, the last stage shown
    caught_up: bool = False  # the file has an answer from `catch-up`. A room counts these apart.

    @property
    def done(self) -> bool:
        return 0 < self.todos <= len(self.passed)


@dataclass
class Progress:
    last: str = ""  # the slug of the module that was last worked on
    modules: dict[str, Record] = field(default_factory=dict)
    is_saved: bool = False  # set once `editing` has written it

    def of(self, module: Module) -> Record:
        return self.modules.get(module.slug, Record())

    def unfinished(self) -> list[Module]:
        """List what is left: from the module last worked on to the end, then any skipped."""
        left = [module for module in all_modules() if not self.of(module).done]
        return sorted(left, key=lambda module: module.slug < self.last)

    def current(self) -> Module | None:
        return next(iter(self.unfinished()), None)

    def note(self, module: Module, verdicts: Sequence[Verdict], move: bool = True) -> None:
        """Take in a check of the learner's own starter. With `move`, they are now working here."""
        record = self.modules.setdefault(module.slug, Record())
        was_done = record.done
        record.passed, record.todos = [each.todo for each in verdicts if each.passed], len(verdicts)
        if move and not (was_done and record.done):  # a look back does not lose their place
            self.last = module.slug

    def note_replaced(self, module: Module, given: int) -> None:
        """Take in that the starter was replaced, with our answers to its first `given` TODOs."""
        record = self.modules.setdefault(module.slug, Record())
        needed = any(todo not in record.passed for todo in range(1, given + 1))
        record.caught_up = given > 0 and (needed or record.caught_up)


def path() -> Path:
    return storage.folder() / "progress.json"


def load() -> Progress:
    """Return the saved progress, or none at all if the file cannot be used."""
    return _read() or Progress()


@contextmanager
def editing() -> Iterator[Progress]:
    """Give the progress, and save it afterwards. `watch` may be doing the same next door."""
    from filelock import FileLock

    with ExitStack() as stack:
        progress = None
        try:
            path().parent.mkdir(exist_ok=True)
            stack.enter_context(FileLock(path().with_suffix(".lock"), timeout=3))
        except (OSError, NotImplementedError) as error:  # the second: a disk without locks
            log.warning("Your progress is not being saved: %s", error)
        else:
            progress = _read()
        yield progress or Progress()
        if progress:
            try:
                records = {slug: asdict(each) for slug, each in sorted(progress.modules.items())}
                storage.write(path(), {"last": progress.last, "modules": records})
                progress.is_saved = True
            except AgentlabError as error:
                log.warning("%s", error)


def _read() -> Progress | None:
    """Return None if there is a file that must not be replaced."""
    try:
        return _parse(storage.read(path(), check=_parse))
    except AgentlabError as error:
        if isinstance(error, storage.Damaged) and (kept := _set_aside()):
            log.warning(
                "Your progress file is damaged: %s.\nIt is kept as %s.\n"
                "Your code is safe. To count it again: agentlab check --all",
                error.cause,
                shown(kept),
            )
            return Progress()
        log.warning("Your progress is not being saved.\n%s", error)
        return None


def _set_aside() -> Path | None:
    names = (path().with_name(f"progress-damaged-{count}.json") for count in itertools.count(1))
    try:
        return path().rename(next(name for name in names if not name.exists()))
    except OSError:
        return None


def _parse(data: storage.Json) -> Progress:
    if not data:
        return Progress()
    if not isinstance(data["last"], str):
        raise ValueError('"last" is not the name of a module')
    progress = Progress(data["last"])
    for slug, saved in data["modules"].items():
        record = Record(list(saved["passed"]), saved["todos"], dict(saved["hints"]))
        record.caught_up = saved.get("caught_up") is True
        numbers = [record.todos, *record.passed, *record.hints.values()]
        if not all(type(number) is int and number >= 0 for number in numbers):
            raise ValueError(f"{slug!r} holds something other than whole numbers")
        if len(record.passed) != len({n for n in record.passed if 1 <= n <= record.todos}):
            raise ValueError(f"{slug!r} passes a TODO twice, or one that it does not have")
        progress.modules[slug] = record
    return progress
