"""The lesson's questions, and how `agentlab check --live` judges each."""

from agentlab.course.live.asking import Heard
from agentlab.course.live.judges import NONE, Judge, all_of, objects, says
from agentlab.course.live.questions import Question
from agentlab.evals.expected import Lookup

LEFT_OUT = {
    "Can I bring a guest to the reception?": "Only the script is sure to make up a citation.",
    "Can I bring my cat?": "A real model chooses its own query, and may well search for pets.",
}
NOT_JUDGED = "recall, which needs no language model, or anything about embeddings."


def questions(data: Lookup) -> list[Question]:
    return [
        Question(
            "Is there a refund if I cancel ten days before?",
            all_of(cites("After that there is no refund"), says("that there is none", NONE)),
        ),
        Question("Are there kosher meals?", cites("Kosher meals come sealed")),
    ]


def cites(phrase: str) -> Judge:
    """A search returned the passage that has this phrase, and the answer gives its id."""

    def judge(heard: Heard) -> list[str]:
        results = objects(heard.calls, "search_handbook")
        ids = [id for each in results for id, text in each.items() if phrase in str(text)]
        if not ids:
            return ["no search found the passage that answers it"]
        return says(f"the id {ids[0]}", ids[0].lower())(heard)

    return judge
