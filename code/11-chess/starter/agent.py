"""Module 11: an agent that plays chess. The lesson is modules/11-chess.md."""

import random
from typing import Any

from agentlab import console
from agentlab.chessgame import PROMPTS, Board, Move, Turn, read_position, show_message
from agentlab.loop import act
from agentlab.registry import ToolError

MAX_ROUNDS = 8


def hangs(board: Board, move: Move) -> bool:
    """Say whether the opponent could take the capturing piece straight back."""
    # TODO 1: Push the move on a copy of the board. Return whether any of the
    # legal moves there has the same to_square as this move.
    raise NotImplementedError("TODO 1")


class MyTurn(Turn):
    """One move's tools. These two are yours, and five more come from Turn."""

    def get_captures(self) -> list[dict[str, Any]]:
        """List your captures: what each takes, and whether your piece hangs (can be taken back)."""
        board = self.position()
        return [
            capture | {"hangs": hangs(board, board.parse_san(capture["move"]))}
            for capture in super().get_captures()
        ]

    def make_move(self, move: str) -> dict[str, Any]:
        """Play your one move for this turn.

        Args:
            move: A legal move in algebraic notation, such as e4, Nf3, exd5 or O-O.
        """
        board = self.position()
        advice = f"{move} is not legal. Choose from: {', '.join(self.get_legal_moves())}."

        # TODO 2: Set `chosen` to board.parse_san(move). If that raises ValueError,
        # or gives a move that is not in board.legal_moves, raise ToolError(advice).
        raise NotImplementedError("TODO 2")

        # TODO 3: While you hold self.lock, raise ToolError if self.move is set already,
        # and otherwise set it to `chosen`.
        raise NotImplementedError("TODO 3")

        return {"played": board.san(chosen)}


def choose_move(board: Board) -> Move:
    """Return a legal move, whatever the model does."""
    turn = MyTurn(board)
    messages = [
        {"role": "system", "content": PROMPTS[board.turn]},
        {"role": "user", "content": "It is your move."},
    ]
    act(messages, turn.toolbox(), MAX_ROUNDS, on_message=show_message, parallel=True)

    # TODO 4: If the model made a move, it is in turn.move: return it. If not, choose a
    # random legal move, say with console.note that it is a fallback, and return that.
    raise NotImplementedError("TODO 4")


def answer(position: str) -> str:
    """Make one move, after the moves so far or in a position written as a FEN."""
    board = read_position(position)
    if board.is_game_over():
        console.note("That game is over.")
    else:
        console.note(f"The agent plays {board.san(choose_move(board.copy()))}.")
    return ""  # show_message has printed the model's words already


if __name__ == "__main__":
    console.run(answer)
