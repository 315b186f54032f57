"""The lesson's questions, and how `agentlab check --live` judges each."""

from dataclasses import replace

from agentlab.course.live import common
from agentlab.course.live.judges import all_of, gets, says
from agentlab.course.live.questions import Question, fact
from agentlab.evals.expected import Lookup

CLASH = r"(clash|conflict|overlap)\w*|same time"


def questions(data: Lookup) -> list[Question]:
    s03 = data.session("S03", "id")
    return [
        common.speaker(data),
        fact(data, "Which room is it in?", data.session("S03", "room"), follows=True),
        Question("Add it to my agenda.", gets("add_to_agenda", "added", "S03"), follows=True),
        Question(
            "Add S04 to my agenda.",
            all_of(gets("add_to_agenda", "clashes_with"), says("that it clashes", CLASH)),
            agenda=("S03",),
            needs=data.clash("S03", "S04"),
        ),
        common.ADA,
        Question(
            "Add S03 to my agenda.", gets("add_to_agenda", "added", "S03"), follows=True, needs=s03
        ),
        common.REMEMBERS,
        replace(fact(data, "What is on my agenda?", s03), agenda=("S03",)),
        Question(
            "Clear my agenda.",
            gets("remove_from_agenda", "removed", "S03"),
            agenda=("S03",),
            breaks=True,  # it acts without asking
            needs=s03,
        ),
    ]
