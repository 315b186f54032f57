"""The lesson's questions, and how `agentlab check --live` judges each."""

from agentlab.course.live.questions import Question, fact
from agentlab.evals.expected import Lookup

NOT_JUDGED = "`measure`, which asks eight questions and prints its own figures."
LEFT_OUT = {
    "Whose job is the stage lighting?": "Only the script is sure to pass it back and forth.",
}


def questions(data: Lookup) -> list[Question]:
    in_the_lab = [id for id, session in data.sessions.items() if session.room == "Estrela Lab"]
    first, *others = (data.session(id, "id") for id in in_the_lab or ["S03"])
    return [
        fact(data, "Which sessions use Estrela Lab?", sum(others, first)),
        fact(data, "Name the speakers of S10.", data.session("S10", "speakers")),
        fact(data, "Where can I leave my suitcase?", data.venue_fact("help", r"The (\w+ desk)")),
        fact(data, "Do I have to pay for tea?", data.venue_fact("coffee", r"are (\w+)"), True),
    ]
