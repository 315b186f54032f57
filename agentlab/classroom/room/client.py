"""What a check does for the room: note the result, and leave the sending to another process."""

import logging
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress

from agentlab import storage
from agentlab.classroom.room import failures, joined
from agentlab.course.verdict import Verdict, first_failure
from agentlab.errors import AgentlabError

log = logging.getLogger(__name__)

_SENDER = "agentlab.classroom.room.sender"
_TRIES = 5


def report(
    slug: str, verdicts: Sequence[Verdict], is_current: bool = True, caught_up: bool = False
) -> None:
    """Tell the room, if this learner has joined one. Never raises, and never waits for it."""
    failed = first_failure(verdicts)
    mistake = failed if failed and failed.is_mistake else None
    id, summary = failures.for_the_class(mistake) if mistake else (None, None)
    result = {
        # The room puts a learner in their latest module, and a look at another must not move them.
        "time": time.time() if is_current else 0,
        "passed": [each.passed for each in verdicts],
        "caught_up": caught_up,
        "hint": mistake and mistake.hint,  # it may quote their code, so it stays here
        "failure_id": id,
        "summary": summary,
    }
    try:
        if joined.seat_file().exists() and not joined.is_copy():
            _save(slug, result)
            start_sender()
    except (AgentlabError, OSError) as error:
        log.warning("The room is not told of this check. %s", error)


def _save(slug: str, result: storage.Json) -> None:
    # A file for each module, so that two checks at once cannot lose each other's result.
    path = joined.results_folder() / f"{slug}.json"
    for _ in range(_TRIES - 1):
        with suppress(AgentlabError):
            return storage.write(path, result)
        time.sleep(0.05)  # Windows will not replace a file while the sender reads it
    storage.write(path, result)


def warn_if_unheard() -> None:
    """Say so if checks do not reach the room. Only the sender of an earlier one can know that."""
    with suppress(AgentlabError, OSError):
        if why := joined.trouble():
            way_out = "If the class is over: agentlab join --leave"
            log.warning("Your checks do not reach the room. %s\n%s", why, way_out)


def start_sender() -> None:
    # A thread would end with the check, or hold it up. This process may outlive it.
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    subprocess.Popen(
        [sys.executable, "-P", "-m", _SENDER],  # -P: not the learner's own json.py
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=flags,
    )
