"""A room carries on across an update, and learners who have not updated can still report to it."""

import json
import socket
import subprocess
import sys
import time

import httpx
import pytest

from tests.released.conftest import thaw

CODE, TOKEN = "BCDF-GHJK", "not-a-real-token"
FAILURE = 'Message ... of your request is a tool\'s result with no "tool_call_id".'


class Room:
    """Speaks to a room as the released page and the released `agentlab join` do."""

    def __init__(self, port, link):
        self.address, self.ticket = f"127.0.0.1:{port}", link.partition("#")[2].strip()

    def post(self, action, **body):
        response = httpx.post(f"http://{self.address}/v1/{action}", json=body, trust_env=False)
        assert response.status_code == 200, response.text
        assert response.json()["room"]
        return response.json()

    def view(self):
        return self.post("view", token=TOKEN)


@pytest.fixture
def room(workshop, agentlab):
    """`agentlab room`, in a workshop whose owner is also one of the room's four learners."""
    thaw("room", workshop)
    thaw("course/code/02-tools", workshop / "code/02-tools")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    files = workshop / ".agentlab/room/room.json", workshop / ".agentlab/joined/seat.json"
    stored = json.loads(files[0].read_bytes())["port"]
    for file in files:  # the stored port may be another program's here
        file.write_bytes(file.read_bytes().replace(b"%d" % stored, b"%d" % port))

    command = [sys.executable, "-u", "-m", "agentlab", "room"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            link = next(line for line in server.stdout if "http://" in line)
            assert f":{port}/" in link
            yield Room(port, link)
        finally:
            files[1].unlink(missing_ok=True)  # which ends any sender that is still trying
            server.kill()


def test_the_room_has_its_code_learners_results_and_hands(room, agentlab):
    assert agentlab("room", "--token").strip() == TOKEN
    assert room.post("ticket", ticket=room.ticket)["token"] == TOKEN
    view = room.view()
    assert (view["code"], view["learners"], view["unchecked"]) == (CODE, 4, 1)
    assert [(each["slug"], each["todos"], each["passed"]) for each in view["modules"]] == [
        ("01-hello", [0, 0, 0], 3),
        ("02-tools", [0, 2], 0),
    ]
    failure, [hand] = view["failure"], view["hands"]
    assert (failure["module"], failure["todo"], failure["count"]) == ("02-tools", 2, 2)
    assert "tool_call_id" in failure["text"]
    assert (hand["name"], hand["module"], hand["todo"]) == ("Zoë 李", "02-tools", 2)
    assert room.post("status", key="b" * 32)["name"] == "Zoë 李 (2)"
    assert room.post("clear", token=TOKEN, id=hand["id"])["hands"] == []


def test_a_learner_keeps_their_seat_and_sends_their_stored_results(room, workshop, agentlab):
    key = json.loads((workshop / ".agentlab/joined/seat.json").read_bytes())["key"]
    room.post("results", key=key, results=[])
    room.post("leave", key="b" * 32)  # the only other learner with a failure
    assert room.view()["failure"] is None

    status = agentlab("join")
    assert "Zoë 李" in status
    assert "01-hello  TODO 1 passed  TODO 2 passed  TODO 3 passed" in status
    assert "02-tools  TODO 1 passed  TODO 2 not yet" in status
    deadline = time.monotonic() + 30
    while not (failure := room.view()["failure"]) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert failure, "The stored failure never reached the room."
    assert "tool_call_id" in failure["text"]

    agentlab("join", room.address, CODE)  # works out the key again, from secret.json
    assert room.view()["learners"] == 3
    agentlab("join", "--hand-down")
    assert room.view()["hands"] == []


def test_a_learner_on_the_release_can_use_todays_room(room):
    key = "e" * 64
    assert room.post("join", key=key, code=CODE, name="Bo")["name"] == "Bo (2)"
    result = {"module": "02-tools", "passed": [True, False], "failure": FAILURE}
    room.post("results", key=key, results=[result])
    assert room.view()["failure"]["count"] == 3
    assert room.post("hand", key=key, up=True)["hand"] is True
    room.post("leave", key=key)
    assert room.view()["learners"] == 4
