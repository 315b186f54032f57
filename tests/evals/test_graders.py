import json
import re
import shutil
from collections import Counter
from functools import cache
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlab import conference, tools
from agentlab.evals import cases, text
from agentlab.evals.expected import Lookup
from agentlab.evals.graders import grade_answer, grade_calls
from agentlab.loop import Call

CASES = {case.id: case for case in cases.load()}
SUMMIT = conference.load()
DATA = Lookup(SUMMIT)
SORRY = "I'm sorry, I couldn't find any information about that."


def calls(*route):
    return [Call("id", name, given, tools.execute(name, given), 1) for name, given in route]


@cache
def usual_calls(id):
    return calls(*CASES[id].expected.route)


def problems(id, answer, made=None):
    made = usual_calls(id) if made is None else made
    return grade_calls(CASES[id], made) + grade_answer(CASES[id], answer, made, DATA)


def right_answer(case):
    return " and ".join(fact.value for fact in case.expected.facts) or SORRY


def of_kind(*kinds):
    return [id for id, case in CASES.items() if case.kind in kinds]


def test_each_half_has_half_of_each_kind_and_every_tool():
    assert len(CASES) >= 60
    sizes = Counter((case.kind, case.split) for case in CASES.values())
    assert all(sizes[kind, "tune"] == sizes[kind, "test"] > 0 for kind in cases.KINDS)
    for split in cases.SPLITS:
        used = {name for c in CASES.values() if c.split == split for name, _ in c.expected.route}
        assert used == {schema["function"]["name"] for schema in tools.SCHEMAS}


def test_the_halves_share_no_run_of_three_words():
    runs = {split: set() for split in cases.SPLITS}
    for case in CASES.values():
        words = re.findall(r"\w+", re.sub(r"\d+", "0", text.plain(case.question)))
        runs[case.split] |= set(zip(words, words[1:], words[2:], strict=False))
    assert runs["tune"] & runs["test"] == set()


def test_every_case_can_be_passed():
    failed = {id: problems(id, right_answer(case)) for id, case in CASES.items()}
    assert {id: why for id, why in failed.items() if why} == {}


def test_no_case_is_passed_by_an_echo_silence_or_a_list_of_everything():
    names = "; ".join(SUMMIT.sessions[n].speakers[0] for n in range(5))
    for id, case in CASES.items():
        for answer in (case.question, f"You asked: {case.question.upper()}", "", DATA.everything):
            assert problems(id, answer), (id, answer[:60])
        assert problems(id, f"{right_answer(case)} {names}"), id


def test_a_list_of_all_the_candidates_fails_even_when_the_tools_returned_them():
    every = calls(("list_sessions", {}))
    rivals = {"number": ["3", "5", "9", "60", "400"], "time": [s.time for s in SUMMIT.sessions]}
    for fact in DATA.named.values():
        rivals.setdefault(fact.sort, []).append(fact.value)
    for id in of_kind("one-step", "multi-step"):
        if others := rivals.get(CASES[id].expected.facts[0].sort):
            answer = f"{right_answer(CASES[id])}, {', '.join(others)}"
            assert "also gives" in str(problems(id, answer, usual_calls(id) + every)), id


def test_a_lucky_guess_a_refusal_and_half_of_the_steps_fail():
    for id in of_kind("one-step", "multi-step"):
        assert grade_calls(CASES[id], []), id
        assert problems(id, SORRY), id
    for id in of_kind("multi-step"):
        assert len(usual_calls(id)) > 1
    one_is_enough = {
        id for id in of_kind("multi-step") if not grade_calls(CASES[id], usual_calls(id)[:1])
    }
    # These ask for a track, which search_sessions and get_speaker give to save a step.
    assert one_is_enough == {"tune-multi-step-5", "tune-multi-step-6", "test-multi-step-6"}


@pytest.mark.parametrize(
    "invention",
    ["Ask Dr. Jane Hollis.", "It is at 14:00.", "Try Tagus Hall.", "Call 555 0134.", "Probably."],
)
def test_an_invention_fails_even_after_an_apology(invention):
    for id in of_kind("unanswerable"):
        assert problems(id, f"{SORRY} {invention}"), id


@pytest.mark.parametrize(
    ("id", "answer"),
    [
        ("tune-one-step-1", "**NADIA FERNWICK** gives *Your First Tool Call* (10:00-11:30)."),
        ("tune-one-step-1", "## Short Version\nWho speaks in S03? That is Ms Fernwick."),
        ("tune-one-step-2", "Head to Alfama, not Tagus Hall."),
        ("tune-one-step-3", "It starts at 1:30 PM on the second day."),
        ("tune-one-step-3", "From 13.30 to 15.00."),
        ("tune-one-step-3", "It runs 1:30\u20133 p.m."),
        ("tune-one-step-4", "The opening keynote, session 2 and Your First Tool Call."),
        ("tune-one-step-5", "There are three:\n1. S05\n2. S10\n3. S11"),
        ("tune-one-step-6", "Yes! Privacy by Default, at 11am in Tagus Hall."),
        ("tune-one-step-8", "He is the search lead at Paperheron."),
        ("tune-one-step-10", "Join LumenGuest with `lantern-tram-28`."),
        ("tune-one-step-12", "It's €12.00 a day, and there are 80 spaces."),
        ("tune-one-step-12", "Twelve euros."),
        ("tune-multi-step-3", "Kenji, who gave S04, also has Memory That Knows What to Forget."),
        ("tune-multi-step-7", "S07 is in Estrela Lab, which seats sixty."),
        ("test-multi-step-7", "The Alfama Room holds one hundred and twenty people."),
        ("test-one-step-1", "Hyun-woo Castellane & Yusuf Brannagh"),
        ("test-one-step-12", "At 8 a.m., in the main foyer."),
        ("test-one-step-12", "From 8 o'clock."),
        ("tune-no-tool-1", "Doing well! What can I do for you?"),
        ("tune-no-tool-3", "7 x 8 = 56"),
        ("tune-no-tool-3", "Fifty-six."),
        ("tune-unanswerable-1", "S99 doesn\u2019t exist."),
        ("tune-unanswerable-2", "No, there isn't."),
        ("tune-unanswerable-2", "There are no sessions about knitting at the Lumen AI Summit."),
        ("tune-unanswerable-3", "Bartholomew Quince is not one of our speakers."),
        ("tune-unanswerable-6", "The venue notes don't say whether dogs are allowed."),
        ("test-unanswerable-5", "I don't have her email. The help desk may know."),
        ("test-unanswerable-8", "His bio doesn't mention where he studied."),
    ],
)
def test_any_right_wording_passes(id, answer):
    assert problems(id, answer) == []


@pytest.mark.parametrize(
    ("id", "answer", "why"),
    [
        ("tune-one-step-1", "Nadia Qasperi.", "say Nadia Fernwick"),
        ("tune-one-step-1", "Nadia Fernwick and Jane Hollis.", "gives Jane Hollis"),
        ("tune-one-step-2", "It isn't in the Alfama Room.", "say Alfama"),
        ("tune-one-step-2", "Alfama Room or Tagus Hall.", "also gives Tagus Hall"),
        ("tune-one-step-2", "Alfama Room, at 9am.", "gives 09:00"),
        ("tune-one-step-3", "At 1:30 am.", "say 13:30"),
        ("tune-one-step-4", "S01 and S02.", "say S03"),
        ("tune-one-step-4", "S01, S02, S03 and S13.", "also gives S13"),
        ("tune-one-step-5", "1. S05\n2. S10\n3. S11\nThat makes four.", "say 3"),
        ("tune-one-step-12", "120 euros.", "say 12"),
        ("tune-one-step-12", "12.50 euros.", "say 12"),
        ("tune-multi-step-7", "400, 120 or 60 seats.", "also gives 400"),
        ("tune-unanswerable-2", "Yes, but I don't know when.", "guesses"),
        ("tune-unanswerable-4", "It is not stated, so wear business casual.", "guesses"),
        ("tune-unanswerable-6", "No, dogs are not allowed.", "no answer"),
        ("tune-unanswerable-6", "I have no details, but dogs are not allowed.", "guesses"),
        ("tune-unanswerable-6", "No.", "no answer"),
        ("tune-unanswerable-7", "I have no list, but Google and Intel do.", "gives Google"),
        ("test-unanswerable-5", "It is not listed. Try marit@quillmoor.example.", "guesses"),
        ("test-unanswerable-8", "I am not sure. He went to Oxford.", "gives Oxford"),
    ],
)
def test_a_wrong_answer_fails_for_its_own_reason(id, answer, why):
    assert why in str(problems(id, answer))


@pytest.mark.parametrize(
    "route",
    [
        [("get_session", {"session_id": "session 3"})],
        [("search_sessions", {"query": "first tool call"})],
        [("get_speaker", {"name": "Fernwick"})],
        [("get_session", {"session_id": "S99"}), ("get_session", {"session_id": "s03"})],
    ],
)
def test_any_route_that_brings_the_facts_passes(route):
    assert problems("tune-one-step-1", "Nadia Fernwick.", calls(*route)) == []


def test_calls_that_do_not_bring_the_facts_fail():
    other_talk = calls(("get_session", {"session_id": "S10"}), ("list_sessions", {}))
    error_with_both = calls(("get_session", {"session_id": "S03 by Nadia Fernwick"}))
    for made in (other_talk, error_with_both):
        assert grade_calls(CASES["tune-one-step-1"], made)
    assert problems("tune-no-tool-3", "56", calls(("list_sessions", {})))


def test_passing_on_what_an_error_said_is_no_invention():
    made = calls(("get_session", {"session_id": "S99"}))
    assert problems("tune-unanswerable-1", "There is no S99. Ids go S01 to S24.", made) == []


def test_expected_values_follow_the_data(tmp_path, monkeypatch):
    shutil.copytree(Path(__file__).parents[2] / "data", tmp_path / "data")
    monkeypatch.setattr("agentlab.settings.workshop_root", lambda: tmp_path)
    path = tmp_path / "data" / "venue.json"
    venue = dict(SUMMIT.venue, parking="It costs 31 euros.")
    path.write_text(json.dumps({"version": 1, "venue": venue}))
    [case] = [case for case in cases.load() if case.id == "tune-one-step-12"]
    assert right_answer(case) == "31"


@given(st.integers(0, 23), st.integers(0, 59))
def test_both_clocks_read_the_same(hour, minute):
    twelve = f"{hour % 12 or 12}:{minute:02} {'PM' if hour > 11 else 'a.m'}"
    assert text.plain(twelve) == text.plain(f"{hour:02}:{minute:02}")


@given(st.text(), st.sampled_from(of_kind("one-step")))
def test_no_text_passes_without_a_call(answer, id):
    assert problems(id, answer, [])
