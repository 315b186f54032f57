"""Read moves and positions as people and models write them."""

import re
import reprlib
from contextlib import suppress

import chess

from agentlab.errors import AgentlabError

_MOVE_NUMBER = re.compile(r"\b\d{1,4} ?[.\u2026]+")
_RESULTS = ("1-0", "0-1", "1/2-1/2", "*")


def read_move(board: chess.Board, text: str) -> chess.Move:
    """Return the legal move that `text` names, such as Nf3 or g1f3, or say why there is none."""
    word = _MOVE_NUMBER.sub("", text, count=1).strip().strip("\"'`\u201c\u201d!?., ")
    found, fault = set(), "is not a legal move here"
    try:
        found = {board.parse_san(word)}
    except chess.AmbiguousMoveError:
        fault = "could be more than one move"
    except chess.InvalidMoveError:
        found = _in_any_case(board, word)
    except chess.IllegalMoveError:
        # "bc4" may mean the bishop, but someone who writes "Bxc3" does not mean the pawn.
        found = _in_any_case(board, word) if word.islower() else set()
    found.discard(chess.Move.null())  # parse_san takes "--" and "0000" as passing the turn
    if len(found) == 1:
        return found.pop()
    if found:
        fault = "could be more than one move"
    choices = ", ".join(legal_moves(board)) or "none, as the game is over"
    raise AgentlabError(f"{reprlib.repr(text.strip())} {fault}. The legal moves are: {choices}.")


def _in_any_case(board: chess.Board, word: str) -> set[chess.Move]:
    found = set()
    for spelling in (word.lower(), word.capitalize(), word.upper()):
        with suppress(ValueError):
            found.add(board.parse_san(spelling))
    return found


def legal_moves(board: chess.Board) -> list[str]:
    return sorted(board.san(move) for move in board.legal_moves)


def split_moves(text: str) -> list[str]:
    """Return the moves in text such as "1. e4 e5 2.Nf3", without numbers or a result."""
    words = _MOVE_NUMBER.sub(" ", text).replace(",", " ").split()
    return words[:-1] if words and words[-1] in _RESULTS else words


def read_position(text: str) -> chess.Board:
    """Return the board for a FEN, or for the moves played from the usual start."""
    text = text.strip().strip("\"'")
    if not re.match(r"\w+/\w+/", text):
        board = chess.Board()
        for word in split_moves(text):
            board.push(read_move(board, word))
        return board
    try:
        board = chess.Board(text)
    except ValueError as error:
        raise AgentlabError(f"That is not a FEN ({str(error)[:200]}). Copy it again.") from None
    if faults := board.status():
        cause = str(faults.name).lower().replace("_", " ").replace("|", ", ")
        raise AgentlabError(f"That position cannot arise in a game: {cause}. Check the FEN.")
    return board
