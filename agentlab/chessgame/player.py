"""The agent: it is given a position, and always comes back with a legal move."""

import random
from typing import Any, Unpack

import chess

from agentlab import console
from agentlab.chessgame.book import Book
from agentlab.chessgame.tools import Turn
from agentlab.errors import AgentlabError, LLMError
from agentlab.loop import act
from agentlab.settings import Options

MAX_ROUNDS = 8

_METHOD = (
    " Do not trust your memory of the board: use the tools. Play a mate if there is one. Otherwise"
    " prefer a capture that does not hang, or a book move. Call make_move once, then say why in"
    " one sentence."
)
PROMPTS = {
    chess.WHITE: "You play chess as White. Take the centre, develop, and castle early." + _METHOD,
    chess.BLACK: "You play chess as Black. Meet White's threats, then counterattack." + _METHOD,
}


def choose_move(
    board: chess.Board, book: Book | None = None, **options: Unpack[Options]
) -> chess.Move:
    """Let the model choose a move, and print what it does. The board is not changed."""
    if not board.legal_moves:
        raise AgentlabError("There is no legal move in this position: the game is over.")
    turn = Turn(board, book)
    # The board holds the game, so each move is a new conversation, and none grows long.
    messages = [
        {"role": "system", "content": PROMPTS[board.turn]},
        {"role": "user", "content": "It is your move."},
    ]
    try:
        act(messages, turn.toolbox(), MAX_ROUNDS, on_message=show_message, **options)
    except LLMError as error:
        if turn.move is None:
            raise  # a server that is down is not a model that failed to choose
        console.error(str(error))  # only its remark is lost
    if turn.move is not None:
        return turn.move
    move = random.choice(list(board.legal_moves))
    console.note(f"The model made no move. The fallback is a random one: {board.san(move)}.")
    return move


def show_message(message: dict[str, Any]) -> None:
    """Print a call, a result, or what the model says."""
    if message["role"] == "tool":
        console.result(message["content"])
    elif message.get("content"):
        console.say("model", message["content"])
    for call in message.get("tool_calls") or []:
        console.tool(**call["function"])
