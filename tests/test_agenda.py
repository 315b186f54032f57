import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from agentlab import storage
from agentlab.catalog.agenda import add_to_agenda, remove_from_agenda, show_agenda
from agentlab.errors import AgentlabError


@pytest.fixture(autouse=True)
def file(tmp_path, monkeypatch):
    monkeypatch.setattr(storage, "folder", lambda: tmp_path)
    return tmp_path / "agenda.json"


def ids():
    return [entry["id"] for entry in show_agenda()]


@pytest.mark.parametrize(
    ("first", "second", "clash"),
    [
        ("S02", "S03", True),  # the same start
        ("S03", "S04", True),  # the end of one and the start of the other
        ("S04", "S03", True),
        ("S23", "S22", True),  # one inside the other
        ("S02", "S04", False),
        ("S03", "S14", False),  # the same time on another day
    ],
)
def test_any_overlap_is_a_clash(first, second, clash):
    add_to_agenda(first)
    result = add_to_agenda(second)
    assert [line[:3] for line in result.get("clashes_with", [])] == ([first] if clash else [])
    assert ids() == ([first] if clash else [first, second])


def test_back_to_back_is_no_clash(monkeypatch):
    from agentlab import conference

    summit = conference.load()
    summit.sessions[0].time = "09:00-10:00"
    monkeypatch.setattr(conference, "load", lambda: summit)
    assert "added" in add_to_agenda("S02")
    assert "added" in add_to_agenda("S01")


def test_adding_listing_and_removing():
    for each in ("s14", "Session 6", "S01"):
        add_to_agenda(each)
    assert "already_there" in add_to_agenda("S14")
    assert ids() == ["S01", "S06", "S14"]
    assert remove_from_agenda("s6") == {"removed": "S06"}
    with pytest.raises(AgentlabError, match="S06"):
        remove_from_agenda("S06")
    with pytest.raises(AgentlabError, match="S99"):
        add_to_agenda("S99")
    assert ids() == ["S01", "S14"]


def test_calls_at_the_same_time_lose_nothing_and_let_no_clash_in():
    wanted = ["S01", "S02", "S03", "S12", "S13", "S24"]
    together = threading.Barrier(len(wanted))

    def add(session_id):
        together.wait()
        return add_to_agenda(session_id)

    with ThreadPoolExecutor(len(wanted)) as pool:
        results = list(pool.map(add, wanted))
    assert sum("not_added" in result for result in results) == 1
    assert set(wanted) - set(ids()) in ({"S02"}, {"S03"})


def test_a_changed_programme_is_pointed_out(file):
    file.write_text(json.dumps({"version": 1, "sessions": ["S77", " s3", "S04"]}))
    first, _, gone = show_agenda()
    assert first["clashes_with"][0].startswith("S04")
    assert (gone["id"], gone.keys()) == ("S77", {"id", "title"})
    remove_from_agenda("S77")
    assert ids() == ["S03", "S04"]


def test_a_damaged_agenda_is_kept(file):
    file.write_text(text := '{"version": 1, "sessions": "S03"}')
    with pytest.raises(AgentlabError, match=r"agenda\.json"):
        add_to_agenda("S01")
    assert file.read_text() == text
