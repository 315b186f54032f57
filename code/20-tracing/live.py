"""The lesson's questions, and how `agentlab check --live` judges each."""

from agentlab.course.live import common
from agentlab.course.live.questions import Question
from agentlab.evals.expected import Lookup

LEFT_OUT = {
    "Plan my visit to S03.": "Only the script is sure to make the lesson's five calls.",
    "Plan my visit to S14.": "Only the script is sure to make the lesson's five calls.",
}
NOT_JUDGED = "the trace, or whether the server counts tokens."


def questions(data: Lookup) -> list[Question]:
    return [common.speaker(data)]
