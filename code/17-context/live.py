"""The lesson's questions, and how `agentlab check --live` judges each."""

from agentlab.course.live.judges import all_of, says, uses
from agentlab.course.live.questions import Question
from agentlab.evals.expected import Lookup

NOT_JUDGED = "whether each room is right, and what a summary keeps."
LEFT_OUT = {
    "List the rooms of S01 to S18, all at once.": "Only the script is sure to overfill one step.",
    "Load the skill my-skill.": "It needs a skill of the learner's own.",
    "Hello!": "It is there only to show the tokens that are left.",
}


def questions(data: Lookup) -> list[Question]:
    last = data.session("S18", "id")
    lists_them = all_of(uses("get_session"), says("S01"), says("S18"))
    return [
        Question("I am allergic to peanuts.", uses("remember")),
        Question("List the rooms of S01 to S18.", lists_them, follows=True, needs=last),
        Question("What am I allergic to?", says("peanuts", r"peanuts?"), follows=True),
        Question("How do I claim my taxi fare?", all_of(uses("load_skill"), says("E7"))),
    ]
