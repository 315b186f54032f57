"""What several benchmarks need: a stopwatch, and a line about this computer."""

import os
import platform
import time
from collections.abc import Callable


def timed(function: Callable[..., object], *args: object, **options: object) -> float:
    began = time.perf_counter()
    function(*args, **options)
    return time.perf_counter() - began


def computer() -> str:
    system = f"{platform.system()} {platform.machine()}"
    return f"{system}, {os.cpu_count()} cores, Python {platform.python_version()}"
