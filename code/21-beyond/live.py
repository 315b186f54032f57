"""The lesson's questions, and how `agentlab check --live` judges each."""

from agentlab import conference
from agentlab.course.live.judges import all_of, says
from agentlab.course.live.questions import Question
from agentlab.evals.expected import Lookup

LEFT_OUT = {
    "Compare S03 and S14.": "It is there to be read with --wire.",
    "Who speaks in S99?": "It is put to the frameworks.",
}
NOT_JUDGED = "the calls, or the frameworks. The server must speak both Responses and Messages."


def questions(data: Lookup) -> list[Question]:
    names = [name for s in conference.load().sessions if s.id == "S03" for name in s.speakers]
    needs = data.session("S03", "speakers")
    return [Question("Who speaks in S03?", all_of(*map(says, names)), needs=needs)]
