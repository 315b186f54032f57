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
    # TODO 1: Copy the board, and push the move on the copy. It is the opponent's turn there.
    # Return True if any of the copy's legal_moves has the same to_square as `move`, else False.
    after = board.copy()
    after.push(move)
    return any(reply.to_square == move.to_square for reply in after.legal_moves)


class MyTurn(Turn):
    """The tools for one turn. It has all of Turn's, but these two replace the library's own."""

    def get_captures(self) -> list[dict[str, Any]]:
        """List your captures: what each takes, and whether your piece hangs (can be taken back)."""
        board = self.position()
        captures = super().get_captures()  # the library's list, with a dict for each capture
        for capture in captures:
            move = board.parse_san(capture["move"])
            capture["hangs"] = hangs(board, move)  # your answer replaces the library's
        return captures

    def make_move(self, move: str) -> dict[str, Any]:
        """Play your one move for this turn.

        Args:
            move: A legal move in algebraic notation, such as e4, Nf3, exd5 or O-O.
        """
        board = self.position()
        advice = f"{move} is not legal. Choose from: {', '.join(self.get_legal_moves())}."

        # TODO 2: `move` is the model's text. Set `chosen` to the Move from board.parse_san(move).
        # If that raises ValueError, raise ToolError(advice).
        # If `chosen` is not in board.legal_moves, raise the same error.
        try:
            chosen = board.parse_san(move)
        except ValueError:
            raise ToolError(advice) from None
        if chosen not in board.legal_moves:
            raise ToolError(advice)

        # TODO 3: self.move is None until the model has moved. If it has, raise a ToolError
        # that says so. Otherwise set self.move to `chosen`.
        if self.move is not None:
            raise ToolError("You have already moved. Your turn is over.")
        self.move = chosen

        return {"played": board.san(chosen)}


def choose_move(board: Board) -> Move:
    """Return a legal move, whatever the model does."""
    turn = MyTurn(board)
    messages = [
        {"role": "system", "content": PROMPTS[board.turn]},  # one for White, one for Black
        {"role": "user", "content": "It is your move."},
    ]
    act(messages, turn.toolbox(), MAX_ROUNDS, on_message=show_message)

    # TODO 4: If the model made a move, it is in turn.move: return it.
    # If not, choose a legal Move yourself. How is up to you: the lesson gives three ways.
    # Say with console.note that it is a fallback, and return it.
    if turn.move is not None:
        return turn.move
    move = random.choice(list(board.legal_moves))
    console.note(f"The model made no move. The fallback is a random one: {board.san(move)}.")
    return move


def answer(position: str) -> str:
    """Make one move, given the moves so far, such as "e4 e5", or a FEN."""
    board = read_position(position)
    if board.is_game_over():
        console.note("That game is over.")
    else:
        console.note(f"The agent plays {board.san(choose_move(board.copy()))}.")
    return ""  # show_message has printed the model's words already


if __name__ == "__main__":
    console.run(answer)
