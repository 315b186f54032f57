"""`agentlab room --lan` between two hosts: `pytest -m lan tests/room`, as root on Linux.

Each host is a network namespace. One veth pair joins them, and neither can reach anything else.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.room.real_class import lay_out

pytestmark = [pytest.mark.live, pytest.mark.lan]

TEACHER, LEARNER, PORT = "192.0.2.1", "192.0.2.2", "18770"
POST = """
import http.client, sys
address, action, body = sys.argv[1:]
connection = http.client.HTTPConnection(address, timeout=30)
connection.request("POST", f"/v1/{action}", body)
print(connection.getresponse().read().decode())
"""


def ip(*words):
    subprocess.run(["ip", *words], check=True, capture_output=True, text=True)


@dataclass
class Host:
    namespace: str
    workshop: Path

    def python(self, *words):
        command = ["ip", "netns", "exec", self.namespace, sys.executable, "-u", *words]
        return subprocess.Popen(
            command, cwd=self.workshop, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )

    def agentlab(self, *words, exits=0):
        process = self.python("-m", "agentlab", *words)
        printed = process.communicate(timeout=120)[0]
        assert process.returncode == exits, printed
        return printed

    def post(self, host, action, **body):
        process = self.python("-c", POST, f"{host}:{PORT}", action, json.dumps(body))
        return json.loads(process.communicate(timeout=120)[0])

    @contextmanager
    def room(self, *options):
        """Give the ticket, the address and the code that the room prints."""
        with self.python("-m", "agentlab", "room", "--port", PORT, *options) as server:
            try:
                printed = server.stdout.readline() + server.stdout.readline()
                found = re.search(r"#(\S+)\n.*agentlab join (\S+) (\S+)", printed)
                assert found, printed
                yield found.groups()
            finally:
                server.kill()

    def plug(self, state):
        ip("-n", self.namespace, "link", "set", "eth0", state)

    def remove(self):
        """End any sender that is still trying in there."""
        listed = subprocess.check_output(["ip", "netns", "pids", self.namespace], text=True)
        for pid in listed.split():
            subprocess.run(["kill", pid], check=False)
        ip("netns", "delete", self.namespace)


@pytest.fixture
def hosts(tmp_path):
    if not shutil.which("ip"):
        pytest.skip("Network namespaces need Linux, with `ip` from iproute2.")
    names = ("teacher", "learner")
    pair = [Host(f"agentlab-{os.getpid()}-{n}", lay_out(tmp_path / n, last=1)) for n in names]
    with ExitStack() as stack:
        try:
            for host in pair:
                ip("netns", "add", host.namespace)
                stack.callback(host.remove)
            peer = ("peer", "name", "eth0", "netns", pair[1].namespace)
            ip("-n", pair[0].namespace, "link", "add", "eth0", "type", "veth", *peer)
        except subprocess.CalledProcessError as error:
            pytest.skip(f"Cannot make two network namespaces here: {error.stderr.strip()}")
        for host, address in zip(pair, (TEACHER, LEARNER), strict=True):
            ip("-n", host.namespace, "address", "add", f"{address}/24", "dev", "eth0")
            ip("-n", host.namespace, "link", "set", "lo", "up")
            host.plug("up")
        yield pair


def eventually(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.5)


def test_without_lan_another_host_cannot_join(hosts):
    teacher, learner = hosts
    with teacher.room() as (_, address, code):
        learner.agentlab("join", f"{TEACHER}:{PORT}", code, "--name", "Ada", exits=2)
        teacher.agentlab("join", address, code, "--name", "Ada")


def test_a_learner_and_an_assistant_on_another_host(hosts):
    teacher, learner = hosts
    with teacher.room("--lan") as (ticket, address, code):
        assert address == f"{TEACHER}:{PORT}"
        assert "token" not in learner.post(TEACHER, "ticket", ticket=ticket)
        token = teacher.post("127.0.0.1", "ticket", ticket=ticket)["token"]

        def view():
            return teacher.post("127.0.0.1", "view", token=token)

        learner.agentlab("join", address, code, "--name", "Zoë 李")
        learner.agentlab("check", "1", exits=1)
        eventually(lambda: view()["unchecked"] == 0)
        learner.agentlab("join", "--hand-up")
        [hand] = view()["hands"]
        assert (hand["name"], hand["todo"]) == ("Zoë 李", 1)
        cleared = learner.post(TEACHER, "clear", token=token, id=hand["id"], since=hand["since"])
        assert cleared["hands"] == []

        learner.plug("down")
        learner.agentlab("catch-up", "1")
        assert view()["modules"][0]["caught_up"] == 0
        learner.plug("up")
        eventually(lambda: view()["modules"][0]["caught_up"] == 1)

        learner.plug("down")
        learner.agentlab("join", "--leave")
        assert view()["learners"] == 1
        learner.plug("up")
        eventually(lambda: view()["learners"] == 0)
