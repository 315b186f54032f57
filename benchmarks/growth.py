"""Time an eval and a saved chat on the practice model, at their usual size and at ten times it.

Prints Markdown. The figures are processor time, so other work on the computer matters little.
"""

import contextlib
import io
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

from agentlab.cli import main as agentlab

QUESTIONS = 30  # a long chat, with a tool call for each


def seconds(command: str, typed: str = "") -> float:
    """Run a command in an empty workshop."""
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        contextlib.redirect_stdout(io.StringIO()),
        patch.object(sys, "stdin", io.StringIO(typed)),
    ):
        Path("modules").mkdir()
        Path("modules/00-setup.md").touch()
        started = time.process_time()
        if agentlab(command.split()):
            sys.exit(f"`agentlab {command}` failed.")
        return time.process_time() - started


def chat(command: str, questions: int) -> float:
    return seconds(command, "".join(f"Who speaks in S{n % 24 + 1:02}?\n" for n in range(questions)))


def main() -> None:
    os.environ["AGENTLAB_PROVIDER"] = "practice"
    seconds("eval")  # not counted: it does the imports
    chat("chat", 1)
    print("| Job | Usual size | Ten times | Ratio |\n|---|--:|--:|--:|")
    jobs: dict[str, Callable[[int], float]] = {
        "`eval`, 1 and 10 repeats": lambda times: seconds(f"eval --repeats {times}"),
        "`chat --name`": lambda times: chat("chat --name trip", QUESTIONS * times),
        "`chat`, not saved": lambda times: chat("chat", QUESTIONS * times),
    }
    for job, run in jobs.items():
        usual, large = run(1), run(10)
        print(f"| {job} | {usual:.2f} s | {large:.2f} s | {large / usual:.1f} |", flush=True)


if __name__ == "__main__":
    main()
