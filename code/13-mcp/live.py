"""The lesson's questions, and how `agentlab check --live` judges each."""

from agentlab.course.live import common
from agentlab.course.live.questions import Question
from agentlab.evals.expected import Lookup

LEFT_OUT = {
    "What is 26.97 divided by 6.28?": "The learner changes the code first.",
    "Are there any talks about knitting?": "What comes back is the learner's decision.",
    "What is 09:30 UTC in Asia/Tokyo?": "It needs another server.",
}
NOT_JUDGED = "the time server, which is a separate install."


def questions(data: Lookup) -> list[Question]:
    return [common.speaker(data), common.no_such(data), common.advanced(data), common.compare(data)]
