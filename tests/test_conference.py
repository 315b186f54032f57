import itertools
import json
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agentlab import conference
from agentlab.errors import AgentlabError

ROOT = Path(__file__).parent.parent
FILES = ["sessions", "speakers", "venue"]


@pytest.fixture
def data(tmp_path, monkeypatch):
    """A learner's own workshop, with a copy of the data."""
    (tmp_path / "modules").mkdir()
    (tmp_path / "modules" / "00-setup.md").touch()
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(ROOT / "data", tmp_path / "data")


def edit(data, name, change):
    document = json.loads((ROOT / "data" / f"{name}.json").read_text(encoding="utf-8"))
    change(document[name])
    (data / f"{name}.json").write_text(json.dumps(document), encoding="utf-8")


def complaint():
    with pytest.raises(AgentlabError) as caught:
        conference.load()
    return str(caught.value)


def test_the_programme_has_what_the_lessons_promise():
    sessions = conference.load().sessions
    assert [s.id for s in sessions] == [f"S{n:02}" for n in range(1, 25)]
    assert Counter(s.day for s in sessions) == {"Day 1": 12, "Day 2": 12}
    counts = Counter((s.day, s.level) for s in sessions)
    assert (counts["Day 1", "Beginner"], counts["Day 2", "Advanced"]) == (3, 2)
    assert sessions[2].speakers == ["Nadia Fernwick"]
    assert [s.id for s in sessions if "testing" in s.title.lower()] == ["S06"]


def test_sessions_overlap_but_nobody_and_no_room_is_double_booked():
    clashes = [
        (a, b)
        for a, b in itertools.combinations(conference.load().sessions, 2)
        if a.day == b.day and a.time[:5] < b.time[6:] and b.time[:5] < a.time[6:]
    ]
    assert any(a.time[:5] != b.time[:5] for a, b in clashes)
    for a, b in clashes:
        assert a.room != b.room
        assert not set(a.speakers) & set(b.speakers)


def test_the_three_files_agree():
    summit = conference.load()
    speaking = {name for s in summit.sessions for name in s.speakers}
    assert speaking == {speaker.name for speaker in summit.speakers}
    assert "12:15 to 13:30" in summit.venue["lunch"]
    for s in summit.sessions:
        assert s.room in summit.venue["rooms"]
        assert s.time[6:] <= "12:15" or s.time[:5] >= "13:30"


def test_importing_leaves_the_slow_libraries_alone():
    code = "import sys, agentlab.conference; print({'pydantic', 'sqlite3'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT).strip() == b"set()"


def test_an_edit_shows_at_once(data):
    assert conference.load().sessions[0].room == "Tagus Hall"
    edit(data, "sessions", lambda sessions: sessions[0].update(room="Zebra Room"))
    assert conference.load().sessions[0].room == "Zebra Room"


def test_a_workshop_without_sessions_uses_the_shipped_data(data):
    edit(data, "venue", lambda venue: venue.update(address="Elsewhere"))
    (data / "sessions.json").unlink()
    assert "Lisbon" in conference.load().venue["address"]


@pytest.mark.parametrize("name", FILES)
def test_a_file_saved_on_windows_reads_the_same(data, name):
    clean, path = conference.load(), data / f"{name}.json"
    path.write_text(path.read_text(encoding="utf-8"), encoding="utf-8-sig", newline="\r\n")
    assert conference.load() == clean


def test_loosely_typed_values_read_the_same(data):
    clean = conference.load()
    loose = {
        "id": " s2",
        "day": "day1",
        "time": "10:00 \u2013 10:45",
        "level": "BEGINNER ",
        "room": " Alfama Room ",
        "speakers": ["tomas  quintavale"],
        "seats": 40,
    }
    edit(data, "sessions", lambda s: (s[1].update(loose), s[0].update(time="9:00-9:45")))
    edit(data, "venue", lambda venue: venue.update({" WiFi": venue.pop("wifi")}))
    assert conference.load() == clean


@pytest.mark.parametrize(
    ("field", "value", "says"),
    [
        ("id", "s1", "entry 1"),
        ("id", "third", "S03"),
        ("title", 7, "valid string"),
        ("title", "  ", "blank"),
        ("room", None, "valid string"),
        ("day", "Day 3", "Day 1, Day 2"),
        ("level", "Expert", "Beginner, Intermediate, Advanced"),
        ("time", "10am", "13:30-14:15"),
        ("time", "11:30-1:00", "later"),
        ("time", "23:00-25:00", "13:30-14:15"),
        ("speakers", "Nadia Fernwick", "valid list"),
        ("speakers", ["Nadia"], "speakers.json"),
    ],
)
def test_a_bad_value_is_named_by_file_entry_and_field(data, field, value, says):
    edit(data, "sessions", lambda sessions: sessions[2].update({field: value}))
    message = complaint()
    assert "sessions.json, entry 3" in message
    assert f"field '{field}'" in message
    assert says in message


@pytest.mark.parametrize(
    ("name", "change", "says"),
    [
        ("sessions", lambda x: x[2].pop("room"), "entry 3 ('S03'): field 'room'"),
        ("sessions", lambda x: x.append("S25"), "entry 25"),
        ("sessions", lambda x: x.clear(), "empty"),
        ("speakers", lambda x: x[0].pop("bio"), "('Marit Oyelaran'): field 'bio'"),
        ("speakers", lambda x: x.append(x[1]), "entry 17: field 'name'"),
        ("venue", lambda x: x.update(parking=12), "field 'parking'"),
        ("venue", lambda x: x.update({"Wi-Fi": "None."}), "'Wi-Fi'"),
    ],
)
def test_a_bad_entry_is_named(data, name, change, says):
    edit(data, name, change)
    assert f"{name}.json" in complaint()
    assert says in complaint()


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    ("content", "says"),
    [
        (b"", "JSON"),
        (b'{\n"version": 1\n"a": 2}', "line 3"),
        ("{}".encode("utf-16"), "UTF-8"),
        ('"Inês"'.encode("cp1252"), "UTF-8"),
        (b"[]", "form"),
        (b'{"version": 3, "NAME": []}', "update agentlab"),
        (b'{"version": 1, "NAME": 5}', "has 5"),
        (b'{"version": 1, "NAME": {"a": "x", "a": "y"}}', "twice"),
    ],
)
def test_a_broken_file_is_named_and_kept(data, name, content, says):
    path, content = data / f"{name}.json", content.replace(b"NAME", name.encode())
    path.write_bytes(content)
    assert path.name in complaint()
    assert says in complaint()
    assert path.read_bytes() == content


def test_a_missing_file_is_named(data):
    (data / "speakers.json").unlink()
    assert "speakers.json" in complaint() and "entry" not in complaint()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(
    field=st.sampled_from(list(conference.Session.__dataclass_fields__)),
    value=st.recursive(
        st.none() | st.booleans() | st.floats() | st.text(),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
        max_leaves=3,
    ),
)
def test_any_value_loads_or_is_named(data, field, value):
    edit(data, "sessions", lambda sessions: sessions[23].update({field: value}))
    try:
        assert len(conference.load().sessions) == 24
    except AgentlabError as error:
        assert "sessions.json, entry 24" in str(error)
        assert f"field '{field}'" in str(error)


def test_a_version_in_quotes_is_the_same_version(data):
    (data / "venue.json").write_bytes(b'{"version": "1", "venue": {"pets": "Welcome."}}')
    assert conference.load().venue == {"pets": "Welcome."}
