"""Run the API and the page together, and stop them together.

A running app holds a lock, and watches for a file that asks it to stop. So `stop` needs no
process id, which could belong to another program by then.
"""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from agentlab import storage
from agentlab.app import HOST
from agentlab.errors import AgentlabError

_TITLES = {"api": "API", "ui": "page"}
_STOP_SECONDS = 20


def run(api_port: int, ui_port: int, tools: Sequence[str], wire: bool) -> None:
    """Return when asked to stop. However this ends, both processes end too."""
    if api_port == ui_port:
        raise AgentlabError(f"The API and the page cannot share port {api_port}. Change one.")
    ports = {"api": api_port, "ui": ui_port}
    for part, port in ports.items():
        _expect_free(part, port)
    with ExitStack() as stack:
        stop_file = stack.enter_context(_registered(api_port))
        arguments = [*map(str, (os.getpid(), api_port, ui_port, int(wire))), *tools]
        children = {part: stack.enter_context(_child(part, arguments)) for part in ports}
        print("Starting ...", flush=True)
        ready = False
        while not stop_file.exists():
            for part, child in children.items():
                if child.poll() is not None:
                    raise AgentlabError(
                        f"The {_TITLES[part]} ended (exit code {child.returncode}), so the app "
                        "has stopped. Look for a cause above, then run `agentlab app` again."
                    )
            if not ready and (ready := all(map(_listens, ports.values()))):
                print(
                    f"Open http://{HOST}:{ui_port} in your browser.\n"
                    f"The API is at http://{HOST}:{api_port}/api/health\n"
                    "To stop, press Ctrl+C, or run `agentlab app stop` in another terminal.",
                    flush=True,
                )
            time.sleep(0.1)


def stop() -> bool:
    """Stop each app that was started from this workshop, and say whether there was one."""
    stopped = False
    for path in _folder().glob("*.lock"):
        with _using_folder():
            if _is_held(path, wait=0):
                path.with_suffix(".stop").touch()
                if _is_held(path, wait=_STOP_SECONDS):
                    raise AgentlabError(
                        f"The app on port {path.stem} has not stopped. If it is paused in its "
                        "terminal (Ctrl+Z), type `fg` there. Otherwise close that terminal."
                    )
                stopped = True
    return stopped


def _folder() -> Path:
    return storage.folder() / "app"


@contextmanager
def _using_folder() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise AgentlabError(
            f"Cannot use {_folder()}: {error.strerror or error}. Check that you may write there."
        ) from None


def _is_held(path: Path, wait: float) -> bool:
    try:
        with FileLock(path, timeout=wait):
            return False
    except Timeout:
        return True


@contextmanager
def _registered(port: int) -> Iterator[Path]:
    lock, stop_file = FileLock(_folder() / f"{port}.lock"), _folder() / f"{port}.stop"
    with _using_folder():
        _folder().mkdir(parents=True, exist_ok=True)
        stop_file.unlink(missing_ok=True)  # it was meant for an earlier run
        try:
            lock.acquire(timeout=1)
        except Timeout:
            raise AgentlabError(f"An app is already starting on port {port}.") from None
    try:
        yield stop_file
    finally:
        lock.release()


@contextmanager
def _child(part: str, arguments: list[str]) -> Iterator["subprocess.Popen[bytes]"]:
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP
    child = subprocess.Popen(
        # -P: a learner's json.py in the working folder must not be imported.
        [sys.executable, "-P", "-m", f"{__package__}.serve", part, *arguments],
        stdin=subprocess.DEVNULL,
        start_new_session=True,  # Ctrl+C reaches only the launcher, so it prints no tracebacks
        creationflags=flags,
    )
    try:
        yield child
    finally:
        child.kill()  # neither has anything to save, and a polite end would wait for the model
        child.wait()


def _expect_free(part: str, port: int) -> None:
    try:
        socket.create_server((HOST, port)).close()
    except OSError as error:
        cause = "is not open to you" if isinstance(error, PermissionError) else "is in use"
        raise AgentlabError(
            f"Port {port}, for the {_TITLES[part]}, {cause}. Choose another with --{part}-port.\n"
            "If the app is running already, `agentlab app stop` stops it."
        ) from None


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(0.2)
        return probe.connect_ex((HOST, port)) == 0
