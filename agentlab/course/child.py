"""The process in which `runner` has a file judged. It writes the verdicts so far, as JSON lines."""

import faulthandler
import json
import os
import signal
import sys
import threading
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path

from agentlab.course.judge import judge
from agentlab.course.modules import Module
from agentlab.errors import AgentlabError
from agentlab.servers.loopback import Loopback


def main(root: str, slug: str, path: str, results: str, timeout: str) -> None:
    def write(record: object) -> None:
        with Path(results).open("a", encoding="utf-8") as file:
            file.write(json.dumps(record, default=asdict) + "\n")

    guard = threading.Thread(target=_end_with_parent, args=[os.dup(0)], daemon=True)
    guard.start()
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    # If the parent is killed, a sum such as 9**9**9 would let no Python thread end this process.
    faulthandler.dump_traceback_later(float(timeout) + 5, exit=True)
    try:
        # A real socket, so that an answer may use urllib, requests or the openai package.
        # It ends with the process: closing it would only add a wait to every check.
        judge(Module(Path(root), slug), Path(path), lambda h: nullcontext(Loopback(h).url), write)
    except AgentlabError as error:
        write(str(error))
    guard.join()  # while this process lives, the parent can find the ones that it started


def _end_with_parent(pipe: int) -> None:
    os.read(pipe, 1)  # nothing is ever sent, so this returns only when the parent has gone
    if sys.platform != "win32":
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
