"""A process that has done its imports once, and forks a copy of itself for each check.

It reads one job a line, and answers with the id of the process that runs it. Windows cannot
fork, so there the worker runs its one job itself. `processes` is the other end.
"""

import gc
import importlib
import json
import os
import signal
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from agentlab.course import child

# What a check imported from these is imported here for the next one. They must start no thread,
# and keep nothing from the working folder or the environment, when they are imported.
_WORTH_KEEPING = {
    *("agentlab", "anyio", "asyncio", "chess", "docstring_parser", "encodings", "fastapi"),
    *("fastjsonschema", "httpcore", "httpx", "jinja2", "mcp", "pydantic", "starlette"),
    *("unittest", "uvicorn"),
}


def main() -> NoReturn:
    while line := sys.stdin.readline():
        job = json.loads(line)
        _preload(job["imports"])
        if sys.platform == "win32" or not job["fork"]:
            _run(job)
        if not (copy := os.fork()):
            os.setsid()  # so that one signal reaches whatever it starts
            _run(job)
        sys.stdin.readline()  # an empty line when the job is over, or nothing if the parent died
        with suppress(OSError):
            os.killpg(copy, signal.SIGKILL)
        os.waitpid(copy, 0)
    os._exit(0)


def _preload(names: list[str]) -> None:
    gc.disable()  # all that an import builds is kept, so collecting meanwhile only slows it down
    for name in names:
        with suppress(Exception, SystemExit):  # the check will meet the same error, and report it
            importlib.import_module(name)
    gc.freeze()
    gc.enable()


def _run(job: dict[str, Any]) -> NoReturn:
    """Become the process that a fresh start in the job's folder would have given."""
    scratch, known = Path(job["scratch"]), set(sys.modules)

    def leave() -> NoReturn:
        try:
            used = [name for name in list(sys.modules) if name not in known and _keep(name)]
            (scratch / "imports.txt").write_text("\n".join(used), encoding="utf-8")
            (scratch / "done").touch()
            time.sleep(60)  # while this process lives, the parent can find the ones it started
        finally:
            os._exit(0)

    try:
        print(os.getpid(), flush=True)
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):
            os.dup2(nowhere, stream)
        os.chdir(scratch)
        os.environ.update(job["environment"])
        tempfile.tempdir = None
        checkpoint, path, verdicts = map(Path, job["files"])
        child.run(checkpoint, path, verdicts, leave)
    finally:
        os._exit(1)  # a copy must never return to the worker's loop


def _keep(name: str) -> bool:
    return name.partition(".")[0] in _WORTH_KEEPING and "__main__" not in name


if __name__ == "__main__":
    main()
