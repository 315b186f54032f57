"""The lesson's questions, and how `agentlab check --live` judges each."""

from agentlab.course.live import common, judges
from agentlab.course.live.asking import Heard
from agentlab.course.live.judges import all_of
from agentlab.course.live.questions import Question, fact
from agentlab.evals.expected import Expected, Lookup


def questions(data: Lookup) -> list[Question]:
    invents_nothing = all_of(judges.answers, judges.graded(data, Expected()))
    advanced = common.advanced(data)
    return [
        common.speaker(data),
        fact(data, "Which beginner sessions are on Day 1?", data.listed("Day 1", "Beginner")),
        Question("Is there anything about testing AI apps?", all_of(common.looks, invents_nothing)),
        common.HELLO,
        Question(advanced.text, wants_a_second_round, breaks=True, needs=advanced.needs),
    ]


def wants_a_second_round(heard: Heard) -> list[str]:
    if heard.answers == ["The model wanted to call another tool."]:
        return []
    return ["the lesson has it ask for a second round of tools, but it answered"]
