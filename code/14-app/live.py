"""The lesson's questions, and how `agentlab check --live` judges each."""

from agentlab.course.live import common
from agentlab.course.live.questions import Question
from agentlab.evals.expected import Lookup

LEFT_OUT = {"What does a tool call look like?": "It is asked on the finished app's page."}
NOT_JUDGED = "the web page. Only the solution's API is asked."


def questions(data: Lookup) -> list[Question]:
    return [
        common.lunch(data),
        common.compare(data),
        common.speaker(data),
        common.ADA,
        common.REMEMBERS,
    ]
