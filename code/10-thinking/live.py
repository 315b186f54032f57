"""The lesson's questions, and how `agentlab check --live` judges each."""

from agentlab import tools
from agentlab.course.live import judges
from agentlab.course.live.judges import all_of, computes, says
from agentlab.course.live.questions import Question
from agentlab.evals.expected import Expected, Lookup

OVERLAP = r"yes|(?<!not )overlap\w*"
LEFT_OUT = {"What does a tool call look like?": "The failure needs the script's words."}
NOT_JUDGED = "the reasoning. Only the answers are judged."


def questions(data: Lookup) -> list[Question]:
    times = data.session("S02", "start").step + data.session("S03", "start").step
    overlap = not data.clash("S02", "S03").unfit
    about_2026 = [data.named[each["id"]] for each in tools.search_sessions("2026")]
    return [
        Question(
            "How long are 3 talks of 45 minutes plus a 20 minute break?", computes(3 * 45 + 20)
        ),
        Question(
            "Do S02 and S03 overlap?",
            all_of(
                judges.graded(data, times),
                says("yes", OVERLAP) if overlap else says("no", "no|not"),
            ),
            needs=times,
        ),
        Question(
            "Is there anything about 2026?",
            all_of(
                judges.looks_up("search_sessions"),
                judges.graded(data, Expected(tuple(about_2026[:1]), context=data.everything)),
                judges.answers if about_2026 else says("that it found none", judges.NONE),
            ),
        ),
    ]
