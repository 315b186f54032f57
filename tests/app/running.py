"""Run `agentlab app` as a user does, in a workshop of its own."""

import shutil
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import psutil

ROOT = Path(__file__).parents[2]


def furnish(folder):
    (folder / "modules").mkdir()
    (folder / "modules" / "00-setup.md").touch()
    shutil.copytree(ROOT / "data", folder / "data")
    return folder


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as a, socket.create_server(("127.0.0.1", 0)) as b:
        return a.getsockname()[1], b.getsockname()[1]


@contextmanager
def running(folder, until="To stop", ports=None):
    api, ui = ports or free_ports()
    with subprocess.Popen(
        [sys.executable, "-m", "agentlab", "app", f"--api-port={api}", f"--ui-port={ui}"],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        children = []
        try:
            said = ""
            while until not in said:
                said += (line := process.stdout.readline())
                assert line, f"It ended, having said:\n{said}"
            children = psutil.Process(process.pid).children(recursive=True)
            yield SimpleNamespace(process=process, children=children, api=api, ui=ui)
        finally:
            process.kill()
            for child in children:
                with suppress(psutil.Error):
                    child.kill()
