"""The lesson's questions, and how `agentlab check --live` judges each."""

from agentlab.course.live import common
from agentlab.course.live.judges import computes
from agentlab.course.live.questions import Question
from agentlab.evals.expected import Lookup

LEFT_OUT = {
    "What is a 195 euro ticket with 6% tax?": "It is for `agentlab ask`.",
}


def questions(data: Lookup) -> list[Question]:
    return [
        Question("What is 26.97 divided by 6.28? Do not round.", computes(26.97 / 6.28)),
        Question("How many Bs are in blackberry?", computes("blackberry".count("b"))),
        Question("What is 5 divided by 0?", common.by_zero),
        Question("What is a 340 euro ticket with tax?", computes(round(340 * 1.23, 2))),
        common.ADA,
        common.FORGETS,
    ]
