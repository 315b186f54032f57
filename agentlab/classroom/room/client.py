"""What a check does for the room: note the result, and leave the sending to another process."""

import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from agentlab import storage

if TYPE_CHECKING:
    from agentlab.course.runner import Verdict


def report(slug: str, verdicts: "Sequence[Verdict]") -> None:
    """Tell the room, if this learner has joined one. Never raises, and never waits for it."""
    with suppress(Exception):  # whatever is wrong with the room, the check must go on
        if seat_file().exists():
            failed = next((each for each in verdicts if not each.passed), None)
            result = {
                "time": time.time(),
                "passed": [each.passed for each in verdicts],
                "hint": failed.hint if failed else None,  # stays on this machine: see failures.py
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
        [
            sys.executable,
            "-P",
            "-m",
            "agentlab.classroom.room.sender",
        ],  # -P: not the learner's own json.py
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=flags,
    )
