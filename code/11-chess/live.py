"""The lesson's questions, and how `agentlab check --live` judges each."""

from agentlab.course.live.asking import Heard
from agentlab.course.live.questions import Question
from agentlab.evals.expected import Lookup

LEFT_OUT = {"It is your move.": "It is for `agentlab ask`."}
NOT_JUDGED = "how good a move is. Any legal move by the model passes."


def questions(data: Lookup) -> list[Question]:
    return [
        Question(position, moves)
        for position in ("e4", "4k3/4n3/8/3p4/8/8/8/3QR1K1 w", "e4 e5 Bc4 Nc6 Qh5")
    ]


def moves(heard: Heard) -> list[str]:
    fell_back = any("fallback" in note for note in heard.notes)
    return ["made no legal move, so the code chose a random one"] if fell_back else []
