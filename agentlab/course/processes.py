"""Run a check in a process with limits on time and memory, and end all that it started.

Starting Python costs more than most checks do, so a `worker` is kept and used again. It is ours
and not multiprocessing's forkserver, which would begin with the parent's keys in its environment.
"""

import atexit
import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal

import psutil

from agentlab.errors import AgentlabError

Ending = Literal["finished", "time", "memory"]

CAN_FORK = hasattr(os, "fork")

# What Python needs to start. A key can have any name, so everything else is left out.
_INHERITED = {
    *("PATH", "HOME", "LANG", "LC_ALL", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"),
    *("PYTHONHOME", "PYTHONPATH", "PYTHONUSERBASE", "PYTHONPYCACHEPREFIX"),
    *("SYSTEMROOT", "SYSTEMDRIVE", "COMSPEC", "PATHEXT", "USERPROFILE", "APPDATA", "LOCALAPPDATA"),
}
_GLANCE, _MEASURE = 0.015, 0.2  # seconds between looks at whether it is done, and at its memory

_lock = threading.Lock()
_idle: list["_Worker"] = []
_busy: set["_Worker"] = set()


def run(files: list[Path], scratch: Path, timeout: float, memory_mb: int) -> Ending:
    """Run `child` on these files, in the scratch folder. Several threads may call this at once."""
    worker = _take()
    reusable = False
    try:
        ending = _supervise(worker.start(files, scratch), scratch / "done", timeout, memory_mb)
        reusable = worker.finish(scratch)
        return ending
    finally:
        with _lock:
            _busy.discard(worker)
            if reusable:
                _idle.append(worker)
        if not reusable:
            worker.close()


@atexit.register
def stop_all() -> None:
    """End every worker, and any check that is still running."""
    with _lock:
        workers = [*_idle, *_busy]
        _idle.clear()
    for worker in workers:
        worker.close()


def _take() -> "_Worker":
    environment = {name: value for name, value in os.environ.items() if name.upper() in _INHERITED}
    environment["NO_PROXY"] = "*"  # Windows and macOS also have a proxy outside the environment
    # A worker would go on using the code that it imported before an edit or an update.
    edited = 0.0
    for file in Path(__file__).parents[1].rglob("*.py"):
        with suppress(OSError):  # an editor is replacing it
            edited = max(edited, file.stat().st_mtime)
    with _lock:
        while _idle and not _idle[-1].suits(environment, edited):
            _idle.pop().close()
        worker = _idle.pop() if _idle else _Worker(environment, edited)
        _busy.add(worker)
    return worker


class _Worker:
    def __init__(self, environment: dict[str, str], edited: float) -> None:
        self._made_for = (environment, edited, CAN_FORK)
        self._imports: list[str] = []
        self._closing = threading.Lock()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-X", "utf8", "-m", "agentlab.course.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=environment,
            start_new_session=True,  # Ctrl+C is for the parent, which then tidies up
        )

    def suits(self, environment: dict[str, str], edited: float) -> bool:
        return self._made_for == (environment, edited, CAN_FORK) and self._process.poll() is None

    def start(self, files: list[Path], scratch: Path) -> int:
        """Start a check, and return the id of its process."""
        environment = {
            "AGENTLAB_ENV_FILE": str(scratch / ".env"),
            "AGENTLAB_HOME": str(scratch / "home"),
            # A check speaks plain HTTP, and loading certificates would slow every httpx.post.
            "SSL_CERT_DIR": str(scratch),
            **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(scratch)),
        }
        job = {"files": files, "scratch": scratch, "environment": environment}
        self._send(json.dumps(job | {"imports": self._imports, "fork": CAN_FORK}, default=str))
        said = b"it gave no reason"
        with suppress(ValueError):  # `stop_all` closed the pipe
            for said in self._process.stdout or ():
                if said.strip().isdigit():
                    return int(said)
        raise AgentlabError(
            f"The checker did not start: {said.decode(errors='replace').strip()}\n"
            "Your own code is not the cause. Run the setup again."
        )

    def finish(self, scratch: Path) -> bool:
        """Say whether the worker can take another job."""
        self._imports = []
        with suppress(OSError, ValueError):
            self._imports = (scratch / "imports.txt").read_text(encoding="utf-8").split()
        return CAN_FORK and self._send("")

    def close(self) -> None:
        with self._closing:
            if self._process.poll() is None:
                with suppress(psutil.Error):
                    _kill(_family(psutil.Process(self._process.pid)))
            self._process.wait()
            for pipe in filter(None, (self._process.stdin, self._process.stdout)):
                with suppress(OSError):
                    pipe.close()

    def _send(self, line: str) -> bool:
        assert self._process.stdin
        try:
            self._process.stdin.write(f"{line}\n".encode())
            self._process.stdin.flush()
        except (OSError, ValueError):
            return False
        return True


def _supervise(pid: int, done: Path, timeout: float, memory_mb: int) -> Ending:
    try:
        process = psutil.Process(pid)
    except psutil.Error:
        return "finished"
    family = {process}  # remembered, because a process that loses its parent cannot be traced
    started = measured = time.monotonic()
    try:
        while not done.exists() and _alive(process):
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
        family |= _family(process)
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(pid, signal.SIGKILL)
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
