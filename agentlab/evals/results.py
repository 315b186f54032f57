"""Keep a run's trials on disk as they come, and find the run that can be carried on."""

import itertools
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import TypeAdapter, ValidationError

from agentlab import storage
from agentlab.errors import AgentlabError

Json = dict[str, Any]

SCRIPTED = "Scripted practice model: these figures are no measure of any model."


@dataclass(frozen=True)
class Trial:
    """One case, asked once."""

    case: str
    kind: str
    repeat: int
    question: str
    answer: str
    calls: list[Json]
    stop_reason: str
    call_problems: list[str]
    answer_problems: list[str]
    prompt_tokens: int
    completion_tokens: int
    seconds: float

    @property
    def passed(self) -> bool:
        return not self.call_problems and not self.answer_problems


@dataclass
class Results:
    setup: Json  # all that was measured. Trials from two setups never share a file.
    trials: list[Trial] = field(default_factory=list)
    faults: list[Json] = field(default_factory=list)  # the provider's, which are not graded
    _saved = 0  # how many of both results.json holds

    @property
    def planned(self) -> int:
        return len(self.setup["cases"]) * int(self.setup["repeats"])

    @property
    def notice(self) -> str | None:
        return SCRIPTED if self.setup["scripted"] else None

    def add(self, entry: Trial | Json, folder: Path) -> None:
        """Keep one more trial or fault, at a cost that does not grow with their number."""
        if isinstance(entry, Trial):
            storage.write(_recent(folder, "trials", len(self.trials)), {"entry": asdict(entry)})
            self.trials.append(entry)
        else:
            storage.write(_recent(folder, "faults", len(self.faults)), {"entry": entry})
            self.faults.append(entry)
        # Each time the run has grown by a quarter. In all, that writes five times the final file.
        if len(self.trials) + len(self.faults) >= 1.25 * self._saved:
            self.save(folder)

    def save(self, folder: Path) -> None:
        """Gather everything in results.json."""
        storage.write(folder / "results.json", {"notice": self.notice, **asdict(self)})
        self._saved = len(self.trials) + len(self.faults)
        shutil.rmtree(folder / "recent", ignore_errors=True)


@contextmanager
def claim(parent: Path, setup: Json, fresh: bool) -> Iterator[tuple[Path, Results]]:
    """Give the latest run of this setup if it is unfinished, or else a new folder."""
    model = re.sub(r"[^a-z0-9]+", "-", setup["model"].lower())[-40:].strip("-")
    folders = (parent / f"{model}-{setup['fingerprint']}-{n}" for n in itertools.count(1))
    folder, latest = next(folders), None
    while folder.exists():
        latest, folder = folder, next(folders)
    if latest and not fresh:
        saved = read(latest)
        if saved and saved.setup == setup and len(saved.trials) < saved.planned:
            folder = latest
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise AgentlabError(f"Another eval is running in {folder}. Wait for it to end.") from None
    except OSError as error:
        raise AgentlabError(
            f"Cannot save results in {parent}: {error.strerror}. Choose a folder with --out."
        ) from None
    with lock:
        results = read(folder) or Results(setup)
        # A run that was killed left its last entries outside results.json.
        results.trials += _read_recent(folder, "trials", len(results.trials), Trial)
        results.faults += _read_recent(folder, "faults", len(results.faults), Json)
        results.save(folder)
        try:
            yield folder, results
        finally:
            results.save(folder)


def _recent(folder: Path, kind: str, index: int) -> Path:
    return folder / "recent" / f"{kind}-{index}.json"


def _read_recent(folder: Path, kind: str, start: int, shape: Any) -> Iterator[Any]:
    def entry(data: Json) -> Any:
        return _parse(data["entry"], shape)

    for index in itertools.count(start):
        if not (data := storage.read(_recent(folder, kind, index), check=entry)):
            return
        yield entry(data)


def read(folder: Path) -> Results | None:
    data = storage.read(folder / "results.json", check=_parse)
    return _parse(data) if data else None


def _parse(data: Json, shape: Any = Results) -> Any:
    try:
        return TypeAdapter(shape).validate_python(data)
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
