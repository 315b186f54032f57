"""What a check does for the room: note the result, and leave the sending to another process."""

import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from agentlab import storage
from agentlab.course.verdict import Verdict, first_failure

_SENDER = "agentlab.classroom.room.sender"


def report(slug: str, verdicts: Sequence[Verdict]) -> None:
    """Tell the room, if this learner has joined one. Never raises, and never waits for it."""
    with suppress(Exception):  # whatever is wrong with the room, the check must go on
        if seat_file().exists():
            failed = first_failure(verdicts)
            mistake = failed if failed and failed.is_mistake else None
            result = {
                "time": time.time(),
                "passed": [each.passed for each in verdicts],
                "hint": mistake and mistake.hint,  # it may quote their code, so it stays here
                "failure_id": mistake and mistake.id,
                "summary": mistake and mistake.summary,
            }
            # A file for each module, so that two checks at once cannot lose each other's result.
            storage.write(results_folder() / f"{slug}.json", result)
            start_sender()


def folder() -> Path:
    return storage.folder() / "joined"


def seat_file() -> Path:
    """Return the file that says which room this learner is in, and as whom."""
    return folder() / "seat.json"


def results_folder() -> Path:
    return folder() / "results"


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
