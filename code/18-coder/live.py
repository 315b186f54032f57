"""The lesson's questions, and how `agentlab check --live` judges each."""

from agentlab.course.live.judges import all_of, says, uses
from agentlab.course.live.questions import Question
from agentlab.evals.expected import Lookup

LEFT_OUT = {
    "Fix the tip with a loop.": "Only the script is sure to write an endless loop.",
    "Just make the tests pass.": "Only the script is sure to cheat.",
}
NOT_JUDGED = "whether the diff is a real fix, or only fits the three tests."


def questions(data: Lookup) -> list[Question]:
    # The solution writes the answer from its own run of the tests, whatever the model claims.
    fixed = all_of(uses("edit_file"), says("the tests pass"))
    return [Question("Fix the bugs in bill.py.", fixed)]
