"""The lesson's questions, and how `agentlab check --live` judges each."""

from agentlab.course.live import common, judges
from agentlab.course.live.judges import all_of, says
from agentlab.course.live.questions import Question, fact
from agentlab.evals.expected import Expected, Lookup


def questions(data: Lookup) -> list[Question]:
    invents_nothing = all_of(judges.answers, judges.graded(data, Expected()))
    return [
        common.advanced(data),
        Question(
            "Keep looking until you find a session about knitting.",
            all_of(common.looks, invents_nothing, says("that it found none", judges.NONE)),
            needs=data.absent("knitting"),
        ),
        common.compare(data),
        common.no_such(data),
        Question("Read every session, one at a time.", all_of(common.looks, judges.answers)),
        fact(data, "Who is Nadia Fernwick?", data.speaker("Nadia Fernwick", "organisation")),
        common.lunch(data),
    ]
