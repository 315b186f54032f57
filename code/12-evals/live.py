"""The lesson's questions, and how `agentlab check --live` judges each."""

from dataclasses import replace

from agentlab.course.live.questions import Question, fact
from agentlab.evals.expected import Lookup

NOT_JUDGED = "`measure`, which is 36 runs. `agentlab eval` measures a model."


def questions(data: Lookup) -> list[Question]:
    gets_wrong = [
        fact(data, "When does S07 finish?", data.session("S07", "end")),
        fact(data, "Which room is the closing keynote in?", data.session("S24", "room")),
        fact(data, "Where will S09 be?", data.session("S09", "room")),
    ]
    return [
        fact(data, "Who speaks in S10?", data.session("S10", "speakers")),
        *(replace(each, scripted_wrong=True) for each in gets_wrong),
    ]
