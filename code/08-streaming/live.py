"""The lesson's questions, and how `agentlab check --live` judges each."""

from agentlab.course.live import common
from agentlab.course.live.questions import Question
from agentlab.evals.expected import Lookup

LEFT_OUT = {
    "Describe S14 over bad wifi.": "Only the practice model cuts its stream on request.",
    "Look up S14 over bad wifi.": "Only the practice model cuts its stream on request.",
}
NOT_JUDGED = "the two cut streams, which only the practice model plays."


def questions(data: Lookup) -> list[Question]:
    return [common.HELLO, common.speaker(data), common.compare(data), common.advanced(data)]
