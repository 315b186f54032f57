"""The room's server, spoken to as the learners and the page speak to it."""

import http.client
import itertools
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlab import storage
from agentlab.classroom.room import network, protocol, state, summary
from agentlab.classroom.room.protocol import Refusal
from agentlab.errors import AgentlabError
from tests.room.classroom import result, seated, serving


def request(server, path, body=None, **options):
    with closing(http.client.HTTPConnection(server.address, timeout=30)) as connection:
        data = json.dumps(body) if isinstance(body, dict) else body
        connection.request("GET" if body is None else "POST", path, data, **options)
        with connection.getresponse() as response:
            return response.status, response.read().decode()


def hands(server):
    return [(each["name"], each["number"]) for each in server.view()["hands"]]


def test_each_learner_counts_once_where_they_last_checked(server):
    hello = result("01-hello", "+++")
    seated(server, "Ada", hello, result("02-tools", "+-", "No result."))
    seated(server, "Bo", result("02-tools", "+-", "No result."))
    seated(server, "Cy", result("02-tools", "-+", "A typo."))
    seated(server, "Di", result("02-tools", "-+", "A typo."), hello)
    seated(server, "Ed")
    view = json.loads(request(server, "/v1/view", {"token": server.room.token})[1])
    assert (view["learners"], view["unchecked"]) == (5, 1)
    rows = [(each["title"], each["todos"], each["passed"]) for each in view["modules"]]
    assert rows == [("hello", [0, 0, 0], 2), ("Give it tools", [1, 2], 0)]
    assert view["failure"] == {"module": "02-tools", "todo": 2, "text": "No result.", "count": 2}


def test_failures_are_grouped_by_id_and_those_without_one_by_text(server):
    sent = [("A.", "one"), ("B.", "one"), ("B.", None), ("C.", "two"), ("C.", "two"), ("C.", "3")]
    for number, (text, id) in enumerate(sent):
        seated(server, str(number), result("02-tools", "+-", text) | {"failure_id": id})
    assert server.view()["failure"] == {"module": "02-tools", "todo": 2, "text": "A.", "count": 3}


def test_hands_queue_in_order_until_taken_down_or_cleared(server):
    ada, bo, cy = (seated(server, name) for name in ("Ada", "Bo", "Cy"))
    for seat in (bo, ada, cy, bo):
        seat.ask("hand", up=True)
    assert hands(server) == [("Bo", 1), ("Ada", 1), ("Cy", 1)]
    ada.ask("hand", up=False)
    clear = {"id": server.view()["hands"][0]["id"]}
    assert request(server, "/v1/clear", clear)[0] == 403
    assert request(server, "/v1/clear", clear | {"token": server.room.token})[0] == 200
    bo.ask("results", results=[result("02-tools", "--")])
    assert hands(server) == [("Cy", 1)]
    assert bo.ask("status")["hand"] is False


def instruct(server, action, **fields):
    assert request(server, f"/v1/{action}", fields)[0] == 403
    assert request(server, f"/v1/{action}", fields | {"token": server.room.token})[0] == 200


def test_clearing_and_undoing_name_one_raising_of_one_hand(server, monkeypatch):
    monkeypatch.setattr(state, "time", SimpleNamespace(time=itertools.count(1.5).__next__))
    ada, bo = seated(server, "Ada"), seated(server, "Bo")
    for seat in (ada, bo):
        seat.ask("hand", up=True)
    first = {key: server.view()["hands"][0][key] for key in ("id", "since")}
    for _ in range(2):
        instruct(server, "clear", **first)
    assert hands(server) == [("Bo", 1)]
    instruct(server, "restore", **first)
    assert hands(server) == [("Ada", 1), ("Bo", 1)]

    instruct(server, "clear", **first)
    ada.ask("hand", up=True)
    for late in ("clear", "restore"):
        instruct(server, late, **first)
        assert hands(server) == [("Bo", 1), ("Ada", 1)]
    ada.ask("hand", up=False)
    instruct(server, "restore", **first)
    assert hands(server) == [("Bo", 1)]


def test_a_cleared_hand_is_shown_only_for_a_while():
    helped = [state.Learner("id", "Ada", cleared=(50, 100))]
    shown = [summary.summarise(helped, {}, now)["cleared"] for now in (101, 200)]
    assert [len(each) for each in shown] == [1, 0]


def test_the_instructor_removes_one_learner_and_only_by_their_id(server, tmp_path):
    ada, _ = seated(server, "Ada"), seated(server, "Bo")
    ids = {name: id for id, name in server.view()["roster"].items()}
    for id in (None, "", "*", "../room", [], ids["Ada"], ids["Ada"]):
        instruct(server, "remove", id=id)
    assert [each.name for each in state.Room(tmp_path / "room").learners()] == ["Bo"]
    with pytest.raises(Refusal, match="Join"):
        ada.ask("status")


def test_a_wait_is_in_whole_minutes():
    waiting = state.Learner("id", "Ada", 1, [result("02-tools", "+-")], hand_up_since=100)
    [hand] = summary.summarise([waiting], {}, now=290)["hands"]
    assert (hand["minutes"], hand["module"], hand["todo"]) == (3, "02-tools", 2)


def test_names_need_the_token(server):
    seat = seated(server, "Zebedee")
    seat.ask("hand", up=True)
    for token in (None, "", "é", 7, server.room.code, seat.key, server.room.token[:-1]):
        status, text = request(server, "/v1/view", {"token": token})
        assert (status, "Zebedee" in text) == (403, False)
    for path in ("/", "/room.js", "/room.css"):
        status, text = request(server, path)
        assert status == 200
        assert not any(secret in text for secret in ("Zebedee", server.room.token, "http"))
    assert request(server, "/room.json")[0] == 404


def test_the_ticket_works_once_and_only_from_this_computer(server):
    ticket = server.link.partition("#")[2]
    with pytest.raises(Refusal):
        server.redeem(ticket, "192.0.2.7")
    assert request(server, "/v1/ticket", {"ticket": "guess"})[0] == 403
    assert server.room.token in request(server, "/v1/ticket", {"ticket": ticket})[1]
    assert request(server, "/v1/ticket", {"ticket": ticket})[0] == 403


def test_learners_with_one_name_stay_apart_even_if_they_join_at_once(server):
    with ThreadPoolExecutor(8) as pool:
        seats = list(pool.map(lambda n: seated(server, "Ada", key=str(n) * 32), range(8)))
    labels = sorted(seat.ask("status")["name"] for seat in seats)
    assert labels == ["Ada", *(f"Ada ({number})" for number in range(2, 9))]
    assert seated(server, " ADA ").ask("status")["name"] == "ADA (9)"
    assert seated(server, "Ada (2)").ask("status")["name"] == "Ada (2) (2)"


def test_a_restart_loses_nothing(tmp_path):
    with serving(tmp_path) as first:
        ada = seated(first, "Ada", result("02-tools", "+-", "No result."))
        seated(first, "Ada", key="2" * 32).ask("hand", up=True)
        ada.ask("hand", up=True)
        seated(first, "Gone").ask("leave")
    with serving(tmp_path, first.room.port) as second:
        assert (second.view(), second.room.token) == (first.view(), first.room.token)
        assert hands(second) == [("Ada", 2), ("Ada", 1)]
        assert ada.ask("status")["name"] == "Ada"
    saved = [path.read_text(encoding="utf-8") for path in tmp_path.rglob("*.json")]
    assert [json.loads(text)["version"] for text in saved] == [1, 1, 1]
    assert "Gone" not in "".join(saved)


@pytest.mark.parametrize("text", ["", "{", '{"version": 1}'])
def test_a_learners_damaged_file_is_kept_and_holds_up_nobody(tmp_path, text):
    with serving(tmp_path) as first:
        ada = seated(first, "Ada")
        [path] = tmp_path.glob("learners/*.json")
        seated(first, "Bo")
    path.write_text(text, encoding="utf-8")
    with serving(tmp_path, first.room.port) as second:
        assert second.view()["learners"] == 1
        assert ada.ask("join", code=ada.code, name="Ada")["name"] == "Ada"
        [kept] = tmp_path.glob("learners/*.damaged*")
        assert kept.read_text(encoding="utf-8") == text
        ada.ask("leave")
    assert not kept.exists()


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        *(("room.json", text) for text in ("{", '{"version": 1}', '{"version": 2}')),
        ("learners/*.json", '{"version": 2}'),
    ],
)
def test_a_damaged_or_newer_file_is_named_and_kept(server, tmp_path, pattern, text):
    seated(server, "Ada")
    [path] = (tmp_path / "room").glob(pattern)
    path.write_text(text, encoding="utf-8")
    with pytest.raises(AgentlabError, match=path.name):
        state.Room(tmp_path / "room")
    assert path.read_text(encoding="utf-8") == text


def test_what_cannot_be_saved_is_not_accepted(server, monkeypatch, capsys):
    def full_disk(path, data):
        raise AgentlabError("Cannot save /private/path")

    seat = seated(server, "Ada")
    monkeypatch.setattr(storage, "write", full_disk)
    with pytest.raises(Refusal, match="save"):
        seat.ask("hand", up=True)
    assert hands(server) == []
    assert "/private/path" in capsys.readouterr().err


def test_one_slow_save_holds_up_neither_the_page_nor_a_namesake(server, monkeypatch):
    saving, finish, write = threading.Event(), threading.Event(), storage.write

    def first_is_slow(path, data):
        if not saving.is_set():
            saving.set()
            finish.wait(60)
        write(path, data)

    room, first = server.room, "a" * 32
    busy = room._turn_of(state._id_of(first))
    second = next(k * 32 for k in "bcdefghij" if room._turn_of(state._id_of(k * 32)) is not busy)
    monkeypatch.setattr(storage, "write", first_is_slow)
    with ThreadPoolExecutor(1) as pool:
        slow = pool.submit(room.join, first, room.code, "Ada")
        saving.wait(60)
        meanwhile = room.join(second, room.code, "Ada").label, server.view()["learners"]
        finish.set()
    assert (slow.result().label, *meanwhile) == ("Ada", "Ada (2)", 1)


def test_a_full_room_still_serves_those_in_it(server, monkeypatch):
    monkeypatch.setattr(protocol, "MAX_LEARNERS", 1)
    ada = seated(server, "Ada")
    with pytest.raises(Refusal, match="full"):
        seated(server, "Bo")
    assert ada.ask("join", code=ada.code, name="Ada L")["name"] == "Ada L"


def test_bad_requests_are_refused_and_change_nothing(server):
    seat = seated(server, "Ada", result("02-tools", "+-"))
    before = server.view()
    for results in (
        None,
        [7],
        [result("tools", "+")],
        [result("02-tools", "")],
        [result("02-tools", "+" * 13)],
        [result("02-tools", "-", "x" * 161)],
        [result("02-tools", "-", "two\nlines")],
        [result("02-tools", "-", "No.") | {"failure_id": ["odd"]}],
        [result("02-tools", "-")] * 2,
        [result(f"{number:02}-more", "-") for number in range(41)],
    ):
        with pytest.raises(Refusal, match=r"must|needs"):
            seat.ask("results", results=results)
    with pytest.raises(Refusal, match="Join"):
        replace(seat, key="x" * 32).ask("results", results=[])
    with pytest.raises(Refusal, match="true"):
        seat.ask("hand", up="no")
    for body in (b"{", b"[]", b"\xff", b"[" * 60_000, b"{}"):
        assert request(server, "/v1/status", body)[0] == 400
    assert request(server, "/v2/join", b"{}")[0] == 404
    for length, status in (("65537", 413), ("9" * 5000, 413), ("-1", 411)):
        assert request(server, "/v1/join", b"", headers={"Content-Length": length})[0] == status
    assert server.view() == before


def test_the_largest_results_fit_in_a_request(server):
    failure = "x" * protocol.MAX_FAILURE
    seated(server, "Ada", *(result(f"{n:02}-{'m' * 40}", "-" * 12, failure) for n in range(40)))
    assert len(server.room.learners()[0].results) == protocol.MAX_MODULES


def test_a_silent_connection_holds_up_nobody(server):
    with socket.create_connection(server.server_address):
        for _ in range(130):  # more than there are slots, so each must be given back
            assert request(server, "/none")[0] == 404


@pytest.mark.parametrize("name", ["李明", "Zoë O'Neil", "می\u200cخواهم", "<b>Bo</b> 🙂"])  # noqa: RUF001
def test_real_names_are_kept(name):
    assert protocol.name(f"\u00a0 {name}\r\n") == name


@pytest.mark.parametrize("name", ["", " ", "\u200d", "a" * 41, "a\x1b[2J", "a\u202eb", "a\ud800"])
def test_names_that_cannot_be_shown_are_refused(name):
    with pytest.raises(Refusal):
        protocol.name(name)


FIELDS = st.sampled_from(["module", "passed", "failure"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=12) | st.just("02-tools"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(FIELDS, inner),
    max_leaves=8,
)


@given(JSON)
def test_any_value_is_refused_or_read_into_a_settled_form(value):
    for read in (protocol.name, protocol.code, protocol.results):
        with suppress(Refusal):
            assert read(read(value)) == read(value)


def test_the_wifi_comes_before_virtual_networks(monkeypatch):
    found = {"lo": "127.0.0.1", "docker0": "172.17.0.1", "down": "10.0.0.2", "Wi-Fi": "10.0.0.9"}
    stats = {name: SimpleNamespace(isup=name != "down") for name in found}
    addresses = {n: [SimpleNamespace(family=socket.AF_INET, address=a)] for n, a in found.items()}
    monkeypatch.setattr(network.psutil, "net_if_stats", lambda: stats)
    monkeypatch.setattr(network.psutil, "net_if_addrs", lambda: addresses)
    assert network.lan_addresses() == ["10.0.0.9", "172.17.0.1"]
