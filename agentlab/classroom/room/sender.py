"""Tell the room of a learner's results, or that they have left, and keep trying for a while."""

import random
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from agentlab import settings, storage
from agentlab.classroom.room import failures, joined, learner, protocol
from agentlab.classroom.room.learner import Seat
from agentlab.classroom.room.protocol import Refusal, Result
from agentlab.course import hints
from agentlab.course.modules import Module
from agentlab.errors import AgentlabError

PATIENCE = 30 * 60  # seconds after the last check. The next check tries again.
PAUSE = 5.0


class _News(NamedTuple):
    seat: Seat | None
    results: list[Result]
    leaving: list[Seat]


def results() -> list[Result]:
    """Return all that the room is told about this learner's checks, with the latest last."""
    timed: list[tuple[float, Result]] = []
    for path in sorted(joined.results_folder().glob("*.json")):
        # A damaged file must not hold up the others. The module's next check replaces it.
        with suppress(AgentlabError, LookupError, TypeError, ValueError):
            saved = storage.read(path)
            sent = {"module": path.stem, "passed": saved["passed"]}
            sent["caught_up"] = saved.get("caught_up")
            if text := saved.get("summary") or _without_summary(saved, path.stem):
                sent["failure"] = failures.shortened(text)
                sent["failure_id"] = saved.get("failure_id")
            timed.append((float(saved["time"]), protocol.results([sent])[0]))
    timed.sort(key=lambda pair: pair[0])
    return [result for _, result in timed[-protocol.MAX_MODULES :]]


def _without_summary(saved: protocol.Json, slug: str) -> str | None:
    """Return what is safe to send of a hint from an earlier release, or from a check with no id.

    That is its longest run of words, three or more, that stands in the course's own files.
    """
    ours = ""
    for source in (Module(settings.workshop_root(), slug).checkpoint, Path(hints.__file__)):
        with suppress(OSError):
            ours += source.read_text(encoding="utf-8").replace("\\'", "'")
    words = str(saved["hint"] or "").partition("\n")[0].split()[:40]
    runs = (" ".join(words[a:b]) for a in range(len(words)) for b in range(a + 3, len(words) + 1))
    return max(filter(ours.__contains__, runs), key=len, default=saved.get("failure_id"))


def run() -> None:
    """Send until the room is up to date, unless another process is doing so."""
    try:
        while True:
            with FileLock(joined.folder() / "sender.lock", timeout=0):
                tried = _deliver()
            # A check may have ended meanwhile, and its own sender have found the lock taken.
            if tried == _news():
                return
    except Timeout:
        pass
    except AgentlabError as error:  # a damaged file, and nobody sees what this process prints
        joined.note_trouble(str(error))


def _news() -> _News:
    return _News(learner.seat(), results(), learner.leaving())


def _deliver() -> _News:
    """Return what was last tried."""
    tried, deadline = None, 0.0
    while True:
        if (latest := _news()) != tried:
            tried, deadline = latest, time.monotonic() + PATIENCE
        settled = [_send_results(latest), *map(_send_leave, latest.leaving)]
        if all(settled) or time.monotonic() >= deadline:
            return latest
        time.sleep(PAUSE * random.uniform(0.5, 1.5))  # or a whole class would come back at once


def _send_results(news: _News) -> bool:
    """Return False if it is worth another try."""
    try:
        if news.seat:  # all of them, so a lost request loses nothing
            news.seat.ask("results", results=news.results)
    except (Refusal, learner.Unreachable) as error:
        joined.note_trouble(str(error).partition("\n")[0])
        return isinstance(error, Refusal) and error.status < 500
    joined.note_trouble(None)
    return True


def _send_leave(seat: Seat) -> bool:
    with suppress(Refusal, learner.Unreachable):
        learner.be_forgotten(seat)
        return True
    return False


if __name__ == "__main__":
    run()
