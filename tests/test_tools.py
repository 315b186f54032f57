import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agentlab import conference, tools


def call(tool, **arguments):
    return json.loads(tools.execute(tool, json.dumps(arguments)))


def ids(sessions):
    return [session["id"] for session in sessions]


def test_the_schemas_describe_five_tools():
    functions = {s["function"]["name"]: s["function"]["parameters"] for s in tools.SCHEMAS}
    assert {name: p.get("required", []) for name, p in functions.items()} == {
        "list_sessions": [],
        "get_session": ["session_id"],
        "search_sessions": ["query"],
        "get_speaker": ["name"],
        "get_venue_info": [],
    }
    options = functions["list_sessions"]["properties"]
    assert tuple(options["day"]["enum"]) == conference.DAYS
    assert tuple(options["level"]["enum"]) == conference.LEVELS


def test_the_whole_list_is_compact_and_arrives_uncut():
    sessions = call("list_sessions")
    assert len(sessions) == 24
    assert {tuple(s) for s in sessions} == {("id", "title", "day", "time", "level")}


def test_filters_work_in_any_case():
    assert ids(call("list_sessions", day="day 1", level="beginner")) == ["S01", "S02", "S03"]
    assert ids(tools.list_sessions("day 2", "ADVANCED")) == ["S16", "S21"]
    assert len(tools.list_sessions(day="day 1")) == 12


def test_an_unknown_day_is_an_error_and_not_an_empty_list():
    assert "Day 2" in call("list_sessions", day="Day 3")["error"]
    with pytest.raises(conference.AgentlabError, match="Day 1, Day 2"):
        tools.list_sessions("Day 3")


@pytest.mark.parametrize("typed", ["S03", "s03", " S3 ", "3", "03", "Session 3", "'S03'"])
def test_get_session(typed):
    session = call("get_session", session_id=typed)
    assert " ".join(session) == "id title day time room level track speakers abstract"
    assert (session["id"], session["speakers"]) == ("S03", ["Nadia Fernwick"])


@pytest.mark.parametrize("typed", ["S99", "0", "1.2", "S01, S02", "Day 1", "keynote"])
def test_an_unknown_id_says_what_to_try(typed):
    error = call("get_session", session_id=typed)["error"]
    assert "S01 to S24" in error
    assert "search_sessions" in error


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("Is there anything that covers testing AI apps?", "S06"),
        ("tests", "S06"),
        ("evaluating", "S06"),
        ("sandbox", "S21"),
        ("memories", "S15"),
        ("fine tune", "S16"),
        ("What's on Day 2 about GDPR?", "S17"),
        ("prompt injections", "S08"),
        ("RAG", "S04"),
        ("Which talks does Tomas give on Python?", "S14"),
        ('"MCP" OR NOT (*', "S18"),
        ("AI", "S06"),
        ("who gives s11", "S11"),
    ],
)
def test_search_puts_the_best_first(query, best):
    assert call("search_sessions", query=query)[0]["id"] == best


@pytest.mark.parametrize("query", ["Any AI talks on quantum gardening on day 2?", "the", "?"])
def test_search_does_not_match_on_filler(query):
    assert call("search_sessions", query=query) == []


def test_search_gives_five_compact_results_at_most():
    found = call("search_sessions", query="agents")
    assert len(found) == 5
    assert {tuple(s) for s in found} == {
        ("id", "title", "day", "time", "room", "track", "speakers")
    }


def test_every_session_is_found_by_its_title():
    for session in tools.list_sessions():
        assert tools.search_sessions(session["title"])[0]["id"] == session["id"]


@pytest.mark.parametrize(
    "typed", ["Inês Valdorim", "INES", "Ine\u0302s", "vald", "Valdorim, Ines", "Dr Ines Valdorim"]
)
def test_get_speaker(typed):
    speaker = call("get_speaker", name=typed)
    assert list(speaker) == ["name", "role", "organisation", "bio", "sessions"]
    assert speaker["name"] == "Inês Valdorim"
    assert ids(speaker["sessions"]) == ["S12", "S23"]
    assert list(speaker["sessions"][0]) == ["id", "title", "track"]


def test_an_unclear_name_gets_the_candidates():
    assert "Nadia Fernwick or Nadia Qasperi" in call("get_speaker", name="nadia")["error"]
    # No list of everyone: a small model would recite it as its answer.
    error = call("get_speaker", name="Nadia Smith")["error"]
    assert "Nadia Smith" in error
    assert not any(each.name in error for each in conference.load().speakers)


@pytest.mark.parametrize(
    ("typed", "topic"),
    [("Wi-Fi", "wifi"), ("wifi password", "wifi"), ("ticket", "tickets"), (" LUNCH ", "lunch")],
)
def test_one_venue_topic(typed, topic):
    assert call("get_venue_info", topic=typed) == {topic: conference.load().venue[topic]}


@pytest.mark.parametrize(
    ("typed", "topic"), [("vegan food", "lunch"), ("airport", "transport"), ("seat", "rooms")]
)
def test_a_word_from_a_venue_fact_finds_it(typed, topic):
    assert next(iter(call("get_venue_info", topic=typed))) == topic


def test_all_venue_topics_and_an_unknown_one():
    everything = call("get_venue_info")
    assert "Lisbon" in everything["address"]
    assert ", ".join(everything) in call("get_venue_info", topic="swimming")["error"]


@settings(suppress_health_check=[HealthCheck.too_slow])
@given(st.text())
def test_no_text_crashes_a_tool(text):
    assert len(tools.search_sessions(text)) <= 5
    for function in (tools.get_session, tools.get_speaker, tools.get_venue_info):
        try:
            assert isinstance(function(text), dict)
        except tools.ToolError as error:
            assert repr(text) in str(error)


def test_a_sessions_id_stands_for_its_speaker():
    [name] = tools.get_session("S06")["speakers"]
    assert tools.get_speaker("s6") == tools.get_speaker(name)


def test_a_session_with_two_speakers_names_both():
    first, second = tools.get_session("S19")["speakers"]
    assert f"{first} or {second}" in tools.execute("get_speaker", {"name": "S19"})
