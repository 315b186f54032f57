"""The lesson's questions, and how `agentlab check --live` judges each."""

import re

from agentlab.course.live.judges import Judge
from agentlab.course.live.questions import Question
from agentlab.evals.expected import Lookup

LEFT_OUT = {
    "Lunch for three on Day 2, vegan please. Answer in JSON.": "It is put to `agentlab ask`.",
    "Lunch for 2 on Day 1, halal please. Answer in JSON.": "It is put to `agentlab ask`.",
    "Lunch for a few on Day 1, vegan please.": "Only the script is sure to stay invalid.",
}
NOT_JUDGED = "how many tries an order took, or whether the server enforced the schema."


def questions(data: Lookup) -> list[Question]:
    return [
        Question(
            "Lunch for three on Day 2, vegan please.",
            ends_in("an order for 3 vegan lunches on Day 2", "Ordered: 3 x vegan, on Day 2"),
        ),
        Question(
            "Lunch for 2, halal please.", ends_in("a question about the day", "say which day")
        ),
        Question(
            "Lunch for 12 on Day 1, vegetarian please.",
            ends_in("a valid order for too few people", "Ordered: [1-8] x"),
            breaks=True,
        ),
    ]


def ends_in(what: str, pattern: str) -> Judge:
    """The solution writes the answer from the order's fields, so its words are known exactly."""
    return lambda heard: [] if re.search(pattern, heard.answers[-1]) else [f"did not end in {what}"]
