"""What the room is told about a hint."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlab.classroom.room import failures, protocol
from agentlab.course import modules, starters

ROOT = Path(__file__).resolve().parents[2]
CHECKPOINT = modules.find("02", ROOT).checkpoint


@pytest.mark.parametrize(
    ("hint", "sent"),
    [
        (None, None),
        ("TODO 2 is not written yet.\nReplace its `raise` line with your code.", None),
        ("hunter sesame", None),
        (
            "Your request has a tool's result, but not the reply that asked for it.\nMore.",
            "Your request has a tool's result, but not the reply that asked for it.",
        ),
        (
            "The model answered 'Hi (3fa2)', but your code returned 'sk-hunter'.",
            "The model answered ..., but your code returned ...",
        ),
        ("Your code raised KeyError: 'content'", "Your code raised KeyError: 'content'"),
        ("Your code raised KeyError: 'hunter'", "Your code raised KeyError: ..."),
        ("Your code raised OSError: /home/ada/diary", "Your code raised OSError: ..."),
        ("Your code raised AdasOwnError: sesame", "Your code raised ..."),
    ],
)
def test_only_the_courses_own_words_are_sent(hint, sent):
    assert failures.describe(hint, CHECKPOINT) == sent


@given(st.text(max_size=20), st.text("QZXJ", min_size=1), st.text(max_size=300))
def test_a_learners_word_is_never_sent_and_the_room_accepts_the_rest(before, word, after):
    sent = failures.describe(f"Your code raised {before} q{word} {after}", CHECKPOINT)
    assert f"q{word}" not in sent
    assert protocol.results([{"module": "02-tools", "passed": [False], "failure": sent}])


def test_every_module_is_within_the_rooms_limits():
    results = [
        {"module": each.slug, "passed": [True] * len(starters.answers(each)), "failure": None}
        for each in modules.all_modules(ROOT)
    ]
    assert results and protocol.results(results) == results
