"""The lesson's questions, and how `agentlab check --live` judges each."""

from agentlab.course.live import common
from agentlab.course.live.judges import computes
from agentlab.course.live.questions import Question
from agentlab.evals.expected import Lookup


def questions(data: Lookup) -> list[Question]:
    return [
        Question("What is 15 + 25 then multiply by 2?", computes((15 + 25) * 2)),
        Question("What is (2 + 3) * (4 + 5)?", computes((2 + 3) * (4 + 5))),
        common.compare(data),
        Question("What is 15 + 25 then divide by 0?", common.by_zero),
        Question("What is 10 + 20 * 0 - 4?", computes(10 + 20 * 0 - 4)),
    ]
