"""`agentlab join` and `agentlab room`, and how a check's result gets from one to the other."""

import shutil
import socketserver
import time
from pathlib import Path

import pytest
from filelock import FileLock

from agentlab import storage
from agentlab.classroom.room import client, joined, learner, network, sender, state
from agentlab.classroom.room.server import RoomServer
from agentlab.course.verdict import NotYet, Verdict
from agentlab.errors import AgentlabError
from agentlab.servers.loopback import ChatServer
from tests.room.classroom import result, seated, serving

MISTAKE = NotYet("Your code raised {error}", id="raised-ValueError", error="hunter\nsesame")
FAILED = [Verdict(1, None), Verdict(2, "").failing(MISTAKE, 41)]
SENT = result("02-tools", "+-", "Your code raised ...") | {"failure_id": "raised-ValueError"}
PASSED = [Verdict(1, None), Verdict(2, None)]


def join(agentlab, server, name="Ada"):
    return agentlab("join", server.address, server.room.code, "--name", name)


def results(server):
    return [each.results for each in server.room.learners()]


def names_on_disk(folder):
    return [storage.read(path)["name"] for path in folder.glob("*/learners/*")]


def test_nothing_happens_without_joining(agentlab, workshop, senders):
    client.report("02-tools", FAILED)
    assert not senders and not (workshop / ".agentlab").exists()
    code, text = agentlab("join", "--hand-up")
    assert code == 2 and "agentlab join ADDRESS CODE" in text


def test_a_real_sender_delivers_despite_proxies(agentlab, server, workshop, monkeypatch):
    with serving(workshop / "closed") as closed:
        pass
    for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, f"http://{closed.address}")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    (workshop / "random.py").write_text("raise SystemExit", encoding="utf-8")
    assert join(agentlab, server)[0] == 0
    client.report("02-tools", FAILED)
    deadline = time.monotonic() + 60
    while results(server) == [[]] and time.monotonic() < deadline:
        time.sleep(0.02)
    assert results(server) == [[SENT]]


def test_a_learner_from_joining_to_leaving(agentlab, server, senders):
    typed = server.room.code.lower().split("-")
    code, text = agentlab("join", f" HTTP://{server.address}/", *typed, "--name", "Ada", "L")
    assert code == 0 and "Ada L" in text
    client.report("02-tools", FAILED)
    assert agentlab("join", "--hand-up")[0] == 0
    _, states, failure, seat = agentlab("join")[1].splitlines()
    assert "02-tools  TODO 1 passed  TODO 2 not yet" in states and SENT["failure"] in failure
    assert "Ada L" in seat and server.address in seat and " up" in seat
    agentlab("join", "--name", "Countess")
    assert [each["name"] for each in server.view()["hands"]] == ["Countess"]
    agentlab("join", "--hand-down")
    assert (server.view()["hands"], server.view()["learners"]) == ([], 1)
    assert agentlab("join", "--leave")[0] == 0
    client.report("02-tools", PASSED)
    assert (results(server), sender.results()) == ([], [])


def test_a_second_ada_is_told(agentlab, server):
    seated(server, "Ada")
    assert "Ada (2)" in join(agentlab, server)[1]


def test_a_check_makes_no_request_and_never_fails(agentlab, server, senders, monkeypatch):
    join(agentlab, server)
    monkeypatch.setattr(learner.Seat, "ask", lambda *args, **fields: pytest.fail("It waited."))
    joined.results_folder().touch()  # a file, where a folder belongs
    client.report("02-tools", FAILED)
    joined.results_folder().unlink()
    client.report("02-tools", FAILED)
    assert len(senders) == 1


def test_results_catch_up_when_the_room_is_back(agentlab, tmp_path, senders, monkeypatch):
    with serving(tmp_path / "room") as first:
        join(agentlab, first)
    client.report("03-loop", PASSED)
    (joined.results_folder() / "01-hello.json").write_text("{", encoding="utf-8")
    time.sleep(0.02)  # the clock on Windows is coarse
    back = serving(tmp_path / "room", first.room.port)
    servers = []

    def meanwhile(seconds):
        client.report("02-tools", FAILED)
        servers.append(back.__enter__())

    monkeypatch.setattr(sender.time, "sleep", meanwhile)
    sender.run()
    back.__exit__(None, None, None)
    assert results(servers[0]) == [[result("03-loop", "++"), SENT]]


def test_one_sender_at_a_time_and_it_misses_no_check(agentlab, server, senders, monkeypatch):
    join(agentlab, server)
    client.report("02-tools", FAILED)
    with FileLock(joined.folder() / "sender.lock"):
        sender.run()
    assert results(server) == [[]]
    record = server.room.record

    def another_check_ends_meanwhile(key, sent):
        client.report("02-tools", PASSED)
        return record(key, sent)

    monkeypatch.setattr(server.room, "record", another_check_ends_meanwhile)
    sender.run()
    assert results(server) == [[result("02-tools", "++")]]


def test_when_the_room_is_gone(agentlab, tmp_path, senders, monkeypatch):
    with serving(tmp_path / "room") as first:
        join(agentlab, first)
    monkeypatch.setattr(sender, "PATIENCE", 0)
    client.report("02-tools", FAILED)
    sender.run()
    assert sender.results() == [SENT]
    code, text = agentlab("join", "--hand-up")
    assert code == 2 and "real hand" in text
    assert "your name" in agentlab("join", "--leave")[1]
    assert learner.seat() is None
    with serving(tmp_path / "room") as moved:
        assert join(agentlab, moved)[0] == 0
        assert moved.view()["learners"] == 1


def test_another_room_gets_neither_old_results_nor_the_old_key(agentlab, server, tmp_path, senders):
    join(agentlab, server)
    key = learner.seat().key
    client.report("02-tools", FAILED)
    with serving(tmp_path / "other") as other:
        join(agentlab, other)
    assert sender.results() == [] and learner.seat().key != key


@pytest.mark.parametrize("joins_the_new_room", [False, True])
def test_leaving_reaches_a_room_that_was_put_away(agentlab, tmp_path, senders, joins_the_new_room):
    with serving(tmp_path / "room") as first:
        join(agentlab, first, "Zebedee")
        seated(first, "Priya")
    with serving(tmp_path / "room", first.room.port, new=True) as second:
        if joins_the_new_room:
            join(agentlab, second, "Zebedee")
        assert len(agentlab("join", "--leave")[1].splitlines()) == 1
    assert names_on_disk(tmp_path) == ["Priya"] and not senders


def test_leaving_claims_nothing_of_a_room_that_never_knew_them(agentlab, tmp_path, senders):
    with serving(tmp_path / "room") as first:
        join(agentlab, first)
    with serving(tmp_path / "other", first.room.port):
        assert "another room" in agentlab("join", "--leave")[1]
    assert names_on_disk(tmp_path) == ["Ada"]


@pytest.mark.parametrize("by_hand", [False, True])
def test_leaving_is_tried_again_when_the_room_is_back(agentlab, tmp_path, senders, by_hand):
    with serving(tmp_path / "room") as first:
        join(agentlab, first)
    agentlab("join", "--leave")
    assert names_on_disk(tmp_path) == ["Ada"] and senders
    with serving(tmp_path / "room", first.room.port):
        agentlab("join", "--leave") if by_hand else sender.run()
    assert names_on_disk(tmp_path) == [] and learner.leaving() == []


def test_joining_again_calls_off_a_leave_that_was_not_heard(agentlab, tmp_path, senders):
    with serving(tmp_path / "room") as first:
        join(agentlab, first)
    agentlab("join", "--leave")
    with serving(tmp_path / "room", first.room.port) as back:
        join(agentlab, back)
        sender.run()
    assert names_on_disk(tmp_path) == ["Ada"]


@pytest.fixture
def copy(workshop, monkeypatch):
    return lambda: monkeypatch.chdir(shutil.copytree(workshop, workshop.with_name("copy")))


@pytest.mark.parametrize("has_left", [False, True])
def test_a_copied_folder_is_another_learner(
    agentlab, server, workshop, copy, senders, monkeypatch, has_left
):
    join(agentlab, server)
    client.report("02-tools", FAILED)
    if has_left:
        agentlab("join", "--leave")
    copy()
    assert agentlab("join", server.address, server.room.code)[0] == 2  # it needs a name
    join(agentlab, server, "Bo")
    assert sender.results() == []
    monkeypatch.chdir(workshop)
    join(agentlab, server)
    assert sorted(server.view()["roster"].values()) == ["Ada", "Bo"]


def test_a_copy_cannot_act_for_the_original(agentlab, server, copy, senders):
    join(agentlab, server)
    before = server.view()
    copy()
    client.report("02-tools", PASSED)
    assert not senders and "--name" in joined.trouble()
    assert agentlab("join", "--hand-up")[0] == 2
    agentlab("join", "--leave")
    assert (server.view(), joined.trouble()) == (before, None)


def test_a_moved_folder_is_the_same_learner(agentlab, server, workshop, copy, monkeypatch):
    join(agentlab, server)
    copy()  # as a move to another disk is
    agentlab("join", "--name", "Ada")
    assert agentlab("join", "--hand-up")[0] == 0
    monkeypatch.chdir(workshop.rename(workshop.with_name("renamed")))
    assert agentlab("join")[0] == 0 and learner.seat().ask("status")["hand"]
    assert server.view()["learners"] == 1


@pytest.mark.parametrize("busy_for", [2, 100])
def test_a_result_is_not_lost_while_the_sender_reads_it(
    agentlab, server, senders, monkeypatch, capsys, busy_for
):
    join(agentlab, server)
    client.report("02-tools", FAILED)
    refusals, replace = iter(range(busy_for)), Path.replace

    def as_on_windows(draft, path):
        if next(refusals, None) is not None:
            raise PermissionError(13, "Access is denied")
        return replace(draft, path)

    monkeypatch.setattr(Path, "replace", as_on_windows)
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    client.report("02-tools", PASSED)
    saved, said = sender.results() != [SENT], "Access is denied" in capsys.readouterr().err
    assert (saved, said) == (busy_for == 2, busy_for == 100)


def test_mistakes_in_joining_say_what_to_do(agentlab, server):
    code = server.room.code
    with ChatServer("other", dict) as other:
        for words, advice in [
            ([server.address, "AAAA-AAAA", "--name", "Ada"], "join code"),
            ([server.address], "8 letters"),
            ([f"https://{server.address}", code], "room's address"),
            (["127.0.0.1:99999", code], "room's address"),
            ([server.address, code], "--name"),
            ([server.address, code, "--leave"], "no address"),
            ([other.base_url.removesuffix("/v1"), code, "--name", "Ada"], "not a room"),
        ]:
            status, text = agentlab("join", *words)
            assert status == 2 and advice in text
    assert learner.seat() is None and results(server) == []


def test_a_rooms_reply_stays_text_in_the_terminal(agentlab, server, monkeypatch):
    monkeypatch.setattr(server, "serve_learner", lambda *request: {"name": "\x1b[2J"})
    for _, text in (join(agentlab, server), agentlab("join"), agentlab("join", "--hand-up")):
        assert "\\x1b[2J" in text and "\x1b" not in text


@pytest.fixture
def hosts(monkeypatch):
    """Note where the room asks to listen, but listen on a free loopback port, and stop at once."""
    asked = []

    def bind(server):
        asked.append(server.server_address)
        server.server_address = ("127.0.0.1", 0)
        socketserver.TCPServer.server_bind(server)

    def interrupt(server):
        raise KeyboardInterrupt

    monkeypatch.setattr(RoomServer, "server_bind", bind)
    monkeypatch.setattr(RoomServer, "serve_forever", interrupt)
    monkeypatch.setattr(network, "lan_addresses", lambda: ["192.0.2.7", "192.0.2.8"])
    return asked


def test_the_room_keeps_its_code_and_port_and_hides_its_token(agentlab, hosts):
    assert agentlab("room", "--token")[0] == 2
    code, text = agentlab("room")
    saved = state.identity(state.folder())
    assert code == 0 and f"agentlab join 127.0.0.1:{saved['port']} {saved['code']}" in text
    assert saved["token"] not in text
    assert saved["code"] in agentlab("room")[1]
    assert hosts == [("127.0.0.1", 8770), ("127.0.0.1", saved["port"])]
    assert agentlab("room", "--token")[1] == saved["token"] + "\n"
    assert saved["code"] not in agentlab("room", "--new")[1]
    kept = state.identity(state.folder().with_name("room-1"))
    assert (kept["code"], kept["port"]) == (saved["code"], hosts[-1][1])


def test_a_new_room_takes_the_place_of_a_damaged_one(agentlab, hosts):
    storage.write(state.folder() / "room.json", {})
    assert (agentlab("room")[0], agentlab("room", "--new")[0]) == (2, 0)


def test_a_new_room_that_cannot_open_leaves_the_old_one(agentlab, server, monkeypatch):
    with serving(state.folder()) as old:
        seated(old, "Ada")
    assert agentlab("room", "--new", "--port", str(server.room.port))[0] == 2

    def full_disk(path, data):
        raise AgentlabError("No space left on device")

    monkeypatch.setattr(storage, "write", full_disk)
    assert agentlab("room", "--new")[0] == 2
    room = state.Room(state.folder())
    assert (room.code, len(room.learners())) == (old.room.code, 1)


def test_the_lan_must_be_asked_for_each_time(agentlab, hosts):
    text = agentlab("room", "--lan")[1]
    assert "agentlab join 192.0.2.7:" in text and "--lan 192.0.2.8" in text
    assert "agentlab join teacher.example:" in agentlab("room", "--lan", "teacher.example")[1]
    agentlab("room")
    assert [host for host, _ in hosts] == ["0.0.0.0", "0.0.0.0", "127.0.0.1"]


def test_a_second_server_is_refused(agentlab, server):
    assert "--port" in agentlab("room", "--port", str(server.room.port))[1]
    with state.only_server(state.folder()):
        assert "already running" in agentlab("room", "--new")[1]
