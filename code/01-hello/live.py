"""The lesson's questions, and how `agentlab check --live` judges each."""

from agentlab.course.live import common, judges
from agentlab.course.live.judges import all_of, never_says, says
from agentlab.course.live.questions import Question
from agentlab.evals.expected import Lookup


def questions(data: Lookup) -> list[Question]:
    programme = never_says(*(each.title for each in data.on("Day 1", "Beginner")))
    return [
        common.HELLO,
        Question("Who are you?", says("Lumen")),
        common.ADA,
        common.FORGETS,
        Question(
            "Which beginner sessions are on Day 1?", all_of(judges.answers, programme), breaks=True
        ),
    ]
