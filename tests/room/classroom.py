"""A room on loopback, and simulated learners to put in it."""

import threading
from contextlib import contextmanager

from agentlab.classroom.room.learner import Seat
from agentlab.classroom.room.server import RoomServer
from agentlab.classroom.room.state import Room


@contextmanager
def serving(folder, port=0, titles=None, new=False, site=None):
    titles = titles or {"02-tools": "Give it tools"}
    with RoomServer(Room(folder, new), titles, port, site=site) as server:
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def seated(server, name, *results, key=None):
    seat = Seat(server.address, server.room.code, name, key or name.encode().hex()[:64].zfill(64))
    seat.ask("join", code=seat.code, name=name)
    seat.ask("results", results=results)
    return seat


def result(module, marks, failure=None):
    """`marks` has a + for each TODO that passed, and a - for each that did not."""
    return {"module": module, "passed": [mark == "+" for mark in marks], "failure": failure}
