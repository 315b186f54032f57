"""What the model can see and do during one move."""

import threading
from typing import Any

import chess

from agentlab.chessgame import analysis, notation
from agentlab.chessgame.book import Book, load_book
from agentlab.registry import Toolbox, ToolError

Json = dict[str, Any]


class Turn:
    """One move's tools. They never change the game: `make_move` only sets `move`."""

    def __init__(self, board: chess.Board, book: Book | None = None) -> None:
        self.move: chess.Move | None = None
        self.lock = threading.Lock()  # with parallel=True, a round's calls run at the same time
        self._board = board.copy()
        self._book = book or load_book()

    def position(self) -> chess.Board:
        """Return a board for one call's own use. Even `board.san` moves a piece and back."""
        return self._board.copy()

    def toolbox(self) -> Toolbox:
        return Toolbox(
            [
                self.get_board,
                self.get_legal_moves,
                self.get_captures,
                self.get_checks,
                self.get_move_history,
                self.get_book_moves,
                self.make_move,
            ]
        )

    def get_board(self) -> Json:
        """Show where every piece stands, whose move it is, and whether they are in check."""
        board = self.position()
        return {
            "to_move": chess.COLOR_NAMES[board.turn],
            "in_check": board.is_check(),
            "white": analysis.pieces(board, chess.WHITE),
            "black": analysis.pieces(board, chess.BLACK),
            "fen": board.fen(),
        }

    def get_legal_moves(self) -> list[str]:
        """List every move that you may play."""
        return notation.legal_moves(self.position())

    def get_captures(self) -> list[Json]:
        """List your captures: what each takes, and whether your piece hangs (can be taken back)."""
        return analysis.captures(self.position())

    def get_checks(self) -> list[Json]:
        """List your checks: whether each is mate, or can be captured, blocked or escaped."""
        return analysis.checks(self.position())

    def get_move_history(self) -> str:
        """Show the moves of the game so far."""
        return analysis.history(self.position()) or "No moves yet."

    def get_book_moves(self) -> list[Json]:
        """List the opening book's moves for this position, the most favoured first."""
        board = self.position()
        moves = self._book(board).most_common()
        return [{"move": board.san(move), "weight": weight} for move, weight in moves]

    def make_move(self, move: str) -> Json:
        """Play your one move for this turn.

        Args:
            move: A legal move in algebraic notation, such as e4, Nf3, exd5 or O-O.
        """
        board = self.position()
        chosen = notation.read_move(board, move)
        with self.lock:
            if self.move is not None:
                raise ToolError("You have already moved. Your turn is over.")
            self.move = chosen
        return {"played": board.san(chosen)}
