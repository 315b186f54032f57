"""Load `agentlab room` with simulated learners on loopback, beside a server that does nothing.

Prints Markdown. The learners, a thread each, all join at once and then send five results with no
pause, which is far more than a class does. The room writes each change to disk before it answers,
and the baseline keeps nothing. A request that takes over 5 seconds is sent again. The room is then
killed and started again, and the run stops if anything was lost. A check's time is the median of
seven, taken in turns.
"""

import argparse
import http.client
import json
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, closing, contextmanager
from dataclasses import asdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median

import psutil
from filelock import FileLock
from measuring import computer, timed

from agentlab import storage
from agentlab.classroom.room import joined, state
from agentlab.classroom.room.learner import Seat, Unreachable
from agentlab.classroom.room.protocol import Json
from agentlab.course import files

AGENTLAB = [sys.executable, "-m", "agentlab"]
LOOPBACK = "127.0.0.1"
CHECKS = 5  # that each learner reports
REPEATS = 7


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--learners", type=int, default=400, help="from 1 to 500 (default: 400)")
    parser.add_argument("--port", type=int, help=argparse.SUPPRESS)  # be the bare server
    options = parser.parse_args()
    if options.port:
        return BareServer((LOOPBACK, options.port), BareHandler).serve_forever()
    if not 1 <= options.learners <= 500:
        parser.error("--learners must be from 1 to 500")
    print(f"{computer()}. Learners: {options.learners}. One run.\n")
    bare, fresh = [sys.executable, str(Path(__file__).resolve())], files.fresh()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name, chdir(name):
        wanted = ("modules/00", "code/02", "data/")
        files.lay_out({path: fresh[path] for path in fresh if path.startswith(wanted)}, Path(name))
        compare_servers(bare, options.learners)
        compare_checks()


def compare_servers(bare: list[str], size: int) -> None:
    print(
        "| Server | All join | Reports a second | A report: median | Slowest | Timed out "
        "| The page's request | Memory |\n|---|--:|--:|--:|--:|--:|--:|--:|"
    )
    with serving(bare) as (address, process):
        print("| bare `http.server` |", load(address, {"code": "", "token": ""}, size, process))
    with serving([*AGENTLAB, "room"]) as (address, process):
        room = state.identity(state.folder())
        print("| `agentlab room` |", load(address, room, size, process))
        before = view(address, room)
    with serving([*AGENTLAB, "room"]) as (address, process):
        after = view(address, room)
    if before["learners"] != size or before["modules"][0]["todos"] != [0, size]:
        sys.exit(f"The room lost some of what it was sent: {before}")
    if before | {"address": ""} != after | {"address": ""}:
        sys.exit("The room was not the same after a restart.")
    print(f"\nKilled and started again, the room had all {size} learners and their results.\n")


def load(address: str, room: Json, size: int, process: psutil.Process) -> str:
    seats = [Seat(address, room["code"], f"Learner {n}", f"{n:032}") for n in range(size)]
    timeouts: list[Seat] = []

    def ask(seat: Seat, action: str, **fields: object) -> None:
        for _ in range(10):
            try:
                seat.ask(action, **fields)
                return
            except Unreachable:  # a real sender tries again too
                timeouts.append(seat)
        sys.exit(f"{address} has stopped answering.")

    def join(seat: Seat) -> list[float]:
        return [timed(ask, seat, "join", code=seat.code, name=seat.name)]

    def report(seat: Seat) -> list[float]:
        # Each differs from the last, or the room would have nothing to save.
        base = {"module": "02-tools", "passed": [True, False]}
        results = [base | {"failure": f"Mistake {number}."} for number in range(CHECKS)]
        return [timed(ask, seat, "results", results=[each]) for each in results]

    joining, _ = all_at_once(join, seats)
    reporting, waits = all_at_once(report, seats)
    page = median(timed(view, address, room) for _ in range(REPEATS))
    return (
        f"{joining:.2f} s | {len(waits) / reporting:.0f} | {1000 * median(waits):.0f} ms "
        f"| {1000 * max(waits):.0f} ms | {len(timeouts)} | {1000 * page:.1f} ms "
        f"| {process.memory_info().rss / 1e6:.0f} MB |"
    )


def all_at_once(act: Callable[[Seat], list[float]], seats: list[Seat]) -> tuple[float, list[float]]:
    began: list[float] = []
    gate = threading.Barrier(len(seats), lambda: began.append(time.perf_counter()))

    def when_all_are_ready(seat: Seat) -> list[float]:
        gate.wait()
        return act(seat)

    with ThreadPoolExecutor(len(seats)) as pool:
        waits = [wait for each in pool.map(when_all_are_ready, seats) for wait in each]
    return time.perf_counter() - began[0], waits


def compare_checks() -> None:
    def check() -> None:
        done = subprocess.run([*AGENTLAB, "check", "02"], capture_output=True, check=False)
        if b"TODO 1 not yet" not in done.stdout:
            sys.exit(f"The check did not run: {done.stderr!r}")

    alone, seated = [], []
    with socket.create_server((LOOPBACK, 0)) as silent:  # it takes connections, and never answers
        seat = Seat(f"{LOOPBACK}:{silent.getsockname()[1]}", "BCDF-GHJK", "Learner", "0" * 32)
        for _ in range(REPEATS):
            alone.append(timed(check))
            storage.write(joined.seat_file(), asdict(seat))
            try:
                seated.append(timed(check))
                time.sleep(1)  # so that the sender's start-up does not slow the next check
            finally:
                joined.seat_file().unlink()  # which ends the sender
    with FileLock(joined.folder() / "sender.lock"):
        print(
            "| `agentlab check 02` | Time |\n|---|--:|\n"
            f"| In no room | {median(alone):.2f} s |\n"
            f"| In a room that never answers | {median(seated):.2f} s |"
        )


@contextmanager
def serving(command: list[str]) -> Iterator[tuple[str, psutil.Process]]:
    with socket.create_server((LOOPBACK, 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([*command, "--port", str(port)], stdout=subprocess.PIPE) as server:
        try:
            if not (server.stdout and server.stdout.readline()):
                sys.exit("The server did not start.")
            process = psutil.Process(server.pid)
            # On Windows, a venv's python.exe only starts the real one.
            yield f"{LOOPBACK}:{port}", [process, *process.children()][-1]
        finally:
            server.kill()


def view(address: str, room: Json) -> Json:
    with closing(http.client.HTTPConnection(address, timeout=60)) as connection:
        connection.request("POST", "/v1/view", json.dumps({"token": room["token"]}))
        return dict(json.load(connection.getresponse()))


class BareServer(ThreadingHTTPServer):
    request_queue_size = 1024

    def server_activate(self) -> None:
        super().server_activate()
        print("Listening.", flush=True)


class BareHandler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response_only(200)
        self.end_headers()
        self.wfile.write(b'{"room": 1, "name": ""}')


if __name__ == "__main__":
    main()
