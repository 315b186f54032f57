"""Start, find and stop the one server process that all runs share."""

import json
import secrets
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import psutil

from agentlab.errors import LLMError
from agentlab.servers.builtin import models, runtime, state
from agentlab.servers.builtin.models import USE_PRACTICE, Model

IDLE_SECONDS: float = 30 * 60  # longer than a lesson's exercise
LOAD_SECONDS: float = 300


def start(model: Model) -> state.Server:
    """Return a server that has `model` loaded, starting one if need be."""
    home, file = models.home(), model.path
    if model.adapter_path and not model.adapter_path.is_file():  # a variant's zip leaves it out
        raise LLMError(
            f"{model.label} needs {model.adapter} from your instructor, or from the course. "
            f"Save it in {model.adapter_path.parent}. {USE_PRACTICE}"
        )
    with state.locked(home) as record:
        server = record.running()
        if server and (server.file, server.label) != (str(file), model.label):
            _end(server)  # a laptop has memory for one model
            server = None
        if server is None:
            print(f"Starting {model.label}. Its first answer is the slowest.", file=sys.stderr)
            server = _spawn(model, home)
            record.save(server)
        record.path.touch()  # tells an idle server that a request is on its way
    return server if server.address else _wait_for(server, home)


def running() -> state.Server | None:
    home = models.home()
    if not home.is_dir():
        return None
    with state.locked(home) as record:
        return record.running()


def stop() -> state.Server | None:
    """Stop the server, and return what it was."""
    home = models.home()
    if not home.is_dir():
        return None
    with state.locked(home) as record:
        if server := record.running():
            _end(server)
        record.clear()
    return server


def _spawn(model: Model, home: Path) -> state.Server:
    run_id = secrets.token_hex(8)
    job = {"home": str(home), "idle_seconds": IDLE_SECONDS, "model": asdict(model)}
    # Away from this terminal, so that Ctrl+C in a lesson leaves the model loaded.
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    with (home / "server.log").open("wb") as log:
        process = subprocess.Popen(
            [sys.executable, "-m", f"{__package__}.serve", run_id, json.dumps(job)],
            cwd=home,  # not among a learner's files, where a json.py would be imported
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
            creationflags=flags,
        )
    threading.Thread(target=process.wait, daemon=True).start()  # leaves no zombie
    key = secrets.token_urlsafe(24)
    server = state.Server(run_id, process.pid, str(model.path), model.name, model.label, key)
    while process.poll() is None and not server.process():
        time.sleep(0.005)  # a new process takes a moment to show its command line
    return server


def _wait_for(started: state.Server, home: Path) -> state.Server:
    deadline = time.monotonic() + LOAD_SECONDS
    while (server := running()) and server.file == started.file:
        if server.address:
            return server
        if time.monotonic() > deadline:
            raise LLMError(
                f"{server.label} is still loading. Close other programs to free memory and try "
                f"again, or give up with `agentlab model stop`. {USE_PRACTICE}"
            )
        time.sleep(0.05)
    if server:
        raise LLMError(
            f"Another run started {server.label} while {started.label} was loading. "
            "The built-in server holds one model at a time: try again when that run is done."
        )
    runtime.require()
    raise LLMError(
        f"The server stopped while loading {started.label}. Its log is {home / 'server.log'}.\n"
        "If memory is short, close other programs. If the model is damaged, delete "
        f"{started.file} and get it again (`agentlab model pull`). {USE_PRACTICE}"
    )


def _end(server: state.Server) -> None:
    if process := server.process():
        with suppress(psutil.Error):
            process.kill()  # it has nothing to save
        # Not process.wait(): in a container, nothing may ever collect the dead process.
        deadline = time.monotonic() + 10
        while server.process() and time.monotonic() < deadline:
            time.sleep(0.01)
