"""Run Python without your keys, with limits on time and memory, and end all that it started."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

import psutil

Ending = Literal["finished", "time", "memory"]

ERRORS = "errors.txt"  # in the scratch folder: what the process wrote to stderr

# What Python needs to start. A key can have any name, so everything else is left out.
_INHERITED = {
    *("PATH", "HOME", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"),
    *("PYTHONHOME", "PYTHONPATH", "PYTHONUSERBASE", "PYTHONPYCACHEPREFIX"),
    *("SYSTEMROOT", "SYSTEMDRIVE", "COMSPEC", "PATHEXT", "USERPROFILE", "APPDATA", "LOCALAPPDATA"),
}
_GLANCE, _MEASURE = 0.015, 0.2  # seconds between looks at whether it is done, and at its memory

_running: set[psutil.Process] = set()


def run(
    arguments: list[str], scratch: Path, is_done: Callable[[], bool], timeout: float, memory_mb: int
) -> Ending:
    """Run Python in the scratch folder until `is_done`. Several threads may call this at once."""
    with (
        (scratch / ERRORS).open("wb") as errors,
        subprocess.Popen(
            [sys.executable, "-P", "-X", "utf8", *arguments],
            stdin=subprocess.PIPE,  # it closes if this process dies
            stdout=subprocess.DEVNULL,
            stderr=errors,
            cwd=scratch,
            env=_environment(scratch),
            start_new_session=True,  # Ctrl+C is for the parent, which then tidies up
        ) as started,
    ):
        return _supervise(psutil.Process(started.pid), is_done, timeout, memory_mb)


def stop_all() -> None:
    """End the processes that other threads are waiting for."""
    for process in _running.copy():
        _kill(_family(process))


def _environment(scratch: Path) -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.upper() in _INHERITED} | {
        "NO_PROXY": "*",  # Windows and macOS also have a proxy outside the environment
        "AGENTLAB_ENV_FILE": str(scratch / ".env"),
        # A check speaks plain HTTP, and loading certificates would slow every httpx.post.
        "SSL_CERT_DIR": str(scratch),
        **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch)),
    }


def _supervise(
    process: psutil.Process, is_done: Callable[[], bool], timeout: float, memory_mb: int
) -> Ending:
    family = {process}  # remembered, because a process that loses its parent cannot be traced
    started = measured = time.monotonic()
    _running.add(process)
    try:
        while not is_done() and _alive(process):
            time.sleep(_GLANCE)
            now = time.monotonic()
            if now - started > timeout:
                return "time"
            if now - measured > _MEASURE:
                measured = now
                family |= _family(process)
                if sum(map(_memory, family)) > memory_mb * 2**20:
                    return "memory"
        return "finished"
    finally:
        _running.discard(process)
        family |= _family(process)
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
        _kill(family)


def _family(process: psutil.Process) -> set[psutil.Process]:
    with suppress(psutil.Error):
        return {process, *process.children(recursive=True)}
    return {process}


def _alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def _memory(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return int(process.memory_info().rss)
    return 0


def _kill(family: set[psutil.Process]) -> None:
    for process in family:
        with suppress(psutil.Error):
            process.kill()
    deadline = time.monotonic() + 2  # Windows cannot delete a folder that a process is still in
    while any(map(_alive, family)) and time.monotonic() < deadline:
        time.sleep(0.002)
