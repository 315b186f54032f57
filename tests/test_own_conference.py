"""What AGENTLAB_CONFERENCE changes, and what it leaves alone."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from agentlab import conference, prompts, tools
from agentlab.catalog import agenda
from agentlab.conference import fitted
from agentlab.errors import AgentlabError
from agentlab.loop import act

ROOT = Path(__file__).parent.parent


@pytest.fixture
def event(tmp_path, monkeypatch):
    """A workshop whose .env names an event of 1,000 sessions, on ten days."""
    sessions = [
        {"id": f"S{n + 1}", "title": f"Kites, part {n + 1}", "day": f"Day {n // 100 + 1}"}
        | {"time": f"{9 + n % 100 // 10}:00-{10 + n % 100 // 10}:00", "room": f"Room {n % 10}"}
        for n in range(1000)
    ]
    sessions[99]["time"], sessions[100]["time"] = "23:30-00:30", "00:15-01:00"
    files = {"sessions": sessions, "speakers": [], "venue": {"name": "KiteConf"}}
    for folder in ("event", "modules"):
        (tmp_path / folder).mkdir()
    for name, content in files.items():
        (tmp_path / "event" / f"{name}.json").write_text(json.dumps({"version": 2, name: content}))
    (tmp_path / "modules" / "00-setup.md").touch()
    (tmp_path / ".env").write_text("AGENTLAB_CONFERENCE=event\nAGENTLAB_PROVIDER=practice\n")
    monkeypatch.chdir(tmp_path / "modules")
    return fitted.toolbox(tools.TOOLBOX)


def agentlab(*words, typed=""):
    command = [sys.executable, "-m", "agentlab", *words]
    return subprocess.run(command, input=typed, capture_output=True, text=True, check=False)


def test_the_schemas_follow_the_data(event):
    filters = event.schemas[0]["function"]["parameters"]["properties"]
    assert filters["day"]["enum"] == [f"Day {n}" for n in range(1, 11)]
    assert filters.keys() == {"day", "room", "page"}


def test_long_results_are_short_and_can_be_narrowed_or_paged(event):
    first = event.execute("list_sessions", {})
    assert len(first) < 4000
    assert json.loads(first)["total"] == 1000
    assert "room" in json.loads(first)["more"]
    last = json.loads(event.execute("list_sessions", {"page": 50}))
    assert last["sessions"][-1]["id"] == "S1000"
    narrow = {"day": "day 10", "room": "room 3", "page": None}
    assert len(json.loads(event.execute("list_sessions", narrow))) == 10
    assert "error" in json.loads(event.execute("list_sessions", {"page": 51}))
    assert len(event.execute("search_sessions", {"query": "kites"})) < 2000


def test_the_agenda_sees_a_clash_across_midnight_and_is_the_events_own(event, monkeypatch):
    assert "added" in agenda.add_to_agenda("S100")
    assert "clashes_with" in agenda.add_to_agenda("S101")
    monkeypatch.setenv("AGENTLAB_CONFERENCE", "lumen")
    assert agenda.show_agenda() == []


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("How many talks are on day three?", "100 sessions"),
        ("Which room is the last talk on the last day in?", "Room 9"),
        ("How long is S100?", "60 minutes"),
        ("Who speaks in S02?", "no listed"),
        ("Hello!", "KiteConf"),
        ("Where does Pluto orbit?", "S01"),
    ],
)
def test_the_practice_model_answers_about_the_event(event, question, expected):
    assert expected in act(question, event).answer


def test_chat_knows_only_the_event(event):
    done = agentlab("chat", "--wire", typed="Tell me about S1000.\n")
    shown = done.stdout + done.stderr
    assert "KiteConf" in shown
    assert "Kites, part 1000" in shown
    assert "Lumen" not in shown


def test_the_evals_keep_to_the_summit_and_say_so(event):
    done = agentlab("eval", "--json", "--split", "tune")
    assert "AGENTLAB_CONFERENCE" in done.stderr
    [saved] = Path("..").glob(".agentlab/evals/*/results.json")
    assert "Kite" not in saved.read_text(encoding="utf-8")


def test_the_summit_can_be_borrowed_and_is_given_back(event):
    with conference.keeping_to_lumen("This test"):
        assert "Lumen" in prompts.WITH_TOOLS
    assert "KiteConf" in prompts.WITH_TOOLS
    assert "AGENTLAB_CONFERENCE" not in os.environ


def test_a_folder_of_version_1_will_do_and_a_missing_one_is_named(monkeypatch, tmp_path):
    summit = conference.load()
    monkeypatch.setenv("AGENTLAB_CONFERENCE", str(ROOT / "data"))
    assert conference.load() == summit
    monkeypatch.setenv("AGENTLAB_CONFERENCE", str(tmp_path / "gone"))
    with pytest.raises(AgentlabError, match="AGENTLAB_CONFERENCE"):
        conference.load()


def test_a_broken_env_file_matters_only_if_it_names_a_conference(tmp_path):
    (tmp_path / ".env").write_text("# AGENTLAB_CONFERENCE=event\nnot a setting\n")
    assert conference.own_folder() is None
    assert conference.load().sessions
    (tmp_path / ".env").write_text("AGENTLAB_CONFERENCE=event\nnot a setting\n")
    with pytest.raises(AgentlabError):
        conference.load()
