"""What every contender's process shares: the tool, the question and the stopwatch.

Whatever this file imports counts towards every start-up, so it imports very little.
"""

import json
import os
import sys
import time
from collections.abc import Callable

MODEL = "instant"
QUESTION = "Which room is each talk in?"
MAX_ROUNDS = 1000


def find_room(talk: int) -> str:
    """Return the room that a talk is in.

    Args:
        talk: The talk's number.
    """
    return f"Room {talk + 1000}"


def base_url() -> str:
    return os.environ["BENCHMARK_URL"]


def run(ask: Callable[[], object]) -> None:
    """Ask as many times as the command line says, and print a line of JSON for each answer."""
    for _ in range(int(sys.argv[1])):
        start = time.perf_counter()
        answer = ask()
        print(json.dumps({"seconds": time.perf_counter() - start, "answer": answer}), flush=True)
    print(json.dumps({"peak_bytes": peak_bytes()}))


def peak_bytes() -> int:
    if sys.platform == "win32":
        import psutil

        return int(psutil.Process().memory_info().peak_wset)
    elif sys.platform == "linux":  # here getrusage would count the parent's memory too
        with open("/proc/self/status", "rb") as status:  # noqa: PTH123 (pathlib is one more import)
            return next(int(line.split()[1]) * 1024 for line in status if b"VmHWM" in line)
    else:
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # macOS counts in bytes
