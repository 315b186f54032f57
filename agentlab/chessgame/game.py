"""One game between a person and an agent. Only this file changes the real board."""

import random
from collections.abc import Callable
from datetime import date
from itertools import count
from pathlib import Path

import chess
import chess.pgn
import chess.svg

from agentlab import storage
from agentlab.chessgame.notation import read_move, read_position
from agentlab.chessgame.player import choose_move
from agentlab.errors import AgentlabError

Player = Callable[[chess.Board], chess.Move]

_DRAWS = {
    chess.Termination.STALEMATE: "stalemate",
    chess.Termination.INSUFFICIENT_MATERIAL: "insufficient material",
    chess.Termination.SEVENTYFIVE_MOVES: "the 75-move rule",
    chess.Termination.FIVEFOLD_REPETITION: "fivefold repetition",
}


class Game:
    def __init__(
        self, colour: str = "random", start: str = "", player: Player = choose_move
    ) -> None:
        """`colour` is the person's. `start` is a FEN, or the moves so far."""
        sides = {"white": chess.WHITE, "black": chess.BLACK, "random": random.choice(chess.COLORS)}
        if (side := sides.get(colour.strip().lower())) is None:
            raise AgentlabError(f"{colour!r} is not a colour. Choose white, black or random.")
        self.human = side
        self.board = read_position(start)
        self._player = player
        self._declared: tuple[str, str] | None = None  # a resignation or a claimed draw

    @property
    def ending(self) -> str | None:
        """Say how the game ended, or return None while it goes on."""
        return self._end()[1] or None

    def move(self, text: str) -> str:
        """Play the person's move, and return its name."""
        self._expect_turn(self.human)
        return self.board.san_and_push(read_move(self.board, text))

    def reply(self) -> str:
        """Let the agent move, and return the move's name."""
        self._expect_turn(not self.human)
        move = self._player(self.board.copy())
        # `push` checks nothing, and the player may be a learner's unfinished one.
        if not isinstance(move, chess.Move) or not self.board.is_legal(move):
            raise AgentlabError(f"The agent chose {move!r}, not a legal Move. Check its code.")
        return self.board.san_and_push(move)

    def resign(self) -> None:
        self._expect_turn(self.board.turn)
        self._declared = _win(not self.human, "resignation")

    def claim_draw(self) -> None:
        self._expect_turn(self.board.turn)
        if self.board.is_repetition(3):
            self._declared = _draw("threefold repetition")
        elif self.board.is_fifty_moves():
            self._declared = _draw("the 50-move rule")
        else:
            raise AgentlabError(
                "You can claim a draw once a position has stood three times, "
                "or after 50 moves each with no capture and no pawn move. Play on, or resign."
            )

    def pgn(self) -> str:
        record = chess.pgn.Game.from_board(self.board)
        white, black = ("Human", "Agent") if self.human == chess.WHITE else ("Agent", "Human")
        result, words = self._end()
        today = f"{date.today():%Y.%m.%d}"
        record.headers.update(Event="agentlab", Date=today, White=white, Black=black, Result=result)
        record.end().comments = [words] if words else []
        return record.accept(chess.pgn.StringExporter()) + "\n"

    def export(self, folder: str | Path | None = None) -> Path:
        """Save the game as a new PGN file in the folder, and return its path."""
        folder = storage.folder() / "chess" if folder is None else Path(folder).expanduser()
        names, text = (folder / f"game-{number:03}.pgn" for number in count(1)), self.pgn()
        try:
            return next(name for name in names if storage.create(name, text.encode()))
        except OSError as error:
            raise AgentlabError(
                f"Cannot save in {folder}: {error.strerror}. Copy the game from here:\n{text}"
            ) from None

    def __str__(self) -> str:
        """Draw the board in letters, which any terminal can show, from the person's side."""
        step = 1 if self.human == chess.WHITE else -1
        rows = zip("87654321", str(self.board).splitlines(), strict=True)
        lines = [f"{rank}  {row[::step]}" for rank, row in rows][::step]
        return "\n".join([*lines, "   " + "a b c d e f g h"[::step]])

    def _repr_svg_(self) -> str:
        """Jupyter calls this to show the game as a picture."""
        board = self.board
        return chess.svg.board(
            board,
            orientation=self.human,
            lastmove=board.peek() if board.move_stack else None,
            check=board.king(board.turn) if board.is_check() else None,
            size=360,
        )

    def __repr__(self) -> str:
        return str(self)

    def _end(self) -> tuple[str, str]:
        """Return the result as PGN writes it, and in words."""
        if (outcome := self.board.outcome()) is None:
            return self._declared or ("*", "")
        if outcome.winner is None:
            return _draw(_DRAWS[outcome.termination])
        return _win(outcome.winner, "checkmate")

    def _expect_turn(self, side: chess.Color) -> None:
        if self.ending:
            raise AgentlabError(f"The game is over. {self.ending} Start a new one.")
        if self.board.turn != side:
            whose = "the agent's move: call reply()" if side == self.human else "your move"
            raise AgentlabError(f"It is {whose}.")


def _win(winner: chess.Color, how: str) -> tuple[str, str]:
    return "1-0" if winner else "0-1", f"{chess.COLOR_NAMES[winner].title()} wins by {how}."


def _draw(how: str) -> tuple[str, str]:
    return "1/2-1/2", f"Drawn by {how}."
