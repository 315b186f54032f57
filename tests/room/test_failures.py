"""What the room is told about a failed check."""

from pathlib import Path

import pytest

from agentlab import storage
from agentlab.classroom.room import client, joined, protocol, sender
from agentlab.course import modules, starters
from agentlab.course.judge import judge
from agentlab.course.verdict import Verdict

ROOT = Path(__file__).resolve().parents[2]
HELLO = modules.find("01", ROOT)
SOLUTION = HELLO.solution.read_text(encoding="utf-8")


def sent_for(verdicts):
    storage.write(joined.seat_file(), {})
    client.report(HELLO.slug, verdicts)
    [result] = sender.results()
    return result


@pytest.mark.parametrize(
    ("source", "id"),
    [
        ("raise KeyError('hunter')", "raised-KeyError"),
        ("class hunterError(Exception): pass\nraise hunterError", "raised-Exception"),
        ("from agentlab import llm\nraise llm.LLMError('hunter')", "raised-LLMError"),
        ("def answer(question, hunter): pass", "unusable-TypeError"),
        (SOLUTION.replace("server.model", "'hunter'"), "wrong-model"),
    ],
    ids=range(5),
)
def test_a_learners_words_are_not_sent(workshop, senders, source, id):
    (workshop / "agent.py").write_text(source, encoding="utf-8")
    verdicts = judge(HELLO, workshop / "agent.py")
    sent = sent_for(verdicts)
    assert "hunter" in verdicts[0].hint and "hunter" not in str(sent)
    assert (sent["failure_id"], sent["failure"]) == (id, verdicts[0].summary)


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_errors_of_one_type_are_told_apart_in_pythons_own_words(workshop, senders):
    slips = {
        "[]['hunter']": "list indices must be integers",
        "'hunter'['hunter']": "string indices must be integers",
        "None['hunter']": "'NoneType' object is not subscriptable",
        "(lambda hunter: 1)()": "required positional argument",
        "{}.hunter": "'dict' object has no attribute",
        "{}.content": "'dict' object has no attribute 'content'",
        "{}['tool_calls']": "KeyError: 'tool_calls'",
        "{}['hunter content']": "KeyError.",
        "type('hunter', (), {})()[0]": "object is not subscriptable",
    }
    ids = set()
    for slip, words in slips.items():
        (workshop / "agent.py").write_text(f"eval({slip!r})", encoding="utf-8")
        sent = sent_for(judge(HELLO, workshop / "agent.py"))
        assert words in sent["failure"] and "hunter" not in str(sent)
        ids.add(sent["failure_id"])
    assert len(ids) == len(slips)


def test_an_untouched_todo_is_no_failure(workshop, senders):
    (workshop / "agent.py").write_text(starters.generate(HELLO), encoding="utf-8")
    assert sent_for(judge(HELLO, workshop / "agent.py"))["failure"] is None


def test_a_hint_with_no_summary_is_cut_to_what_the_course_wrote(workshop, senders):
    checkpoint = modules.Module(workshop, HELLO.slug).checkpoint
    checkpoint.parent.mkdir(parents=True)
    checkpoint.write_text('expect(a, f"There are too few: {a}.")')
    assert sent_for([Verdict(1, "There are too few: hunter.")])["failure"] == "There are too few:"
    assert sent_for([Verdict(1, "It is hunter.", id="b")])["failure"] == "b"
    stored = {"There are too few: 2.": "There are too few:", "TODO 1 is not written yet.": None}
    for hint, sent in stored.items():  # as first released
        saved = {"time": 1, "passed": [False], "hint": hint}
        storage.write(joined.results_folder() / f"{HELLO.slug}.json", saved)
        assert sender.results() == [{"module": HELLO.slug, "passed": [False], "failure": sent}]


def test_every_module_is_within_the_rooms_limits():
    results = [
        {"module": each.slug, "passed": [True] * len(starters.answers(each)), "failure": None}
        for each in modules.all_modules(ROOT)
    ]
    assert results and protocol.results(results) == results
