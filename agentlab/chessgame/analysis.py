"""Facts about a position that a model is bad at working out for itself.

Each is found by playing the move on a copy and asking what is legal then. Counting attackers
instead would get pins, x-rays and en passant wrong.
"""

from typing import Any

import chess

Json = dict[str, Any]


def history(board: chess.Board) -> str:
    """Return the moves so far. A move's name depends on its position, so replay from the start."""
    return board.root().variation_san(board.move_stack)


def pieces(board: chess.Board, colour: chess.Color) -> list[str]:
    squares = (each for kind in chess.PIECE_TYPES[::-1] for each in board.pieces(kind, colour))
    return [f"{_name(board, each)} {chess.square_name(each)}" for each in squares]


def captures(board: chess.Board) -> list[Json]:
    """List each capture. Its piece hangs if the opponent can legally take it at once."""
    found = []
    for move in board.generate_legal_captures():
        after = _after(board, move)
        found.append(
            {
                "move": board.san(move),
                "piece": _name(board, move.from_square),
                "takes": _name(board, _target(board, move)),
                "hangs": any(reply.to_square == move.to_square for reply in after.legal_moves),
            }
        )
    return sorted(found, key=lambda each: each["move"])


def checks(board: chess.Board) -> list[Json]:
    """List each move that gives check, with the kinds of answer that the opponent has."""
    found = []
    for move in board.legal_moves:
        after = _after(board, move)
        if not (checkers := after.checkers()):
            continue
        answers = {_kind_of_answer(after, reply) for reply in after.legal_moves}
        found.append(
            {
                "move": board.san(move),
                "mate": not answers,
                # A checker that stood there before did not move: something got out of its way.
                "discovered": any(board.color_at(each) == board.turn for each in checkers),
                "double": len(checkers) > 1,
                "can_capture": "capture" in answers,
                "can_block": "block" in answers,
                "can_escape": "escape" in answers,
            }
        )
    return sorted(found, key=lambda each: each["move"])


def _kind_of_answer(board: chess.Board, reply: chess.Move) -> str:
    if _target(board, reply) in board.checkers():
        return "capture"
    return "escape" if reply.from_square == board.king(board.turn) else "block"


def _target(board: chess.Board, move: chess.Move) -> chess.Square:
    """Return the square that a move captures on. En passant, that is not where it lands."""
    if board.is_en_passant(move):
        return chess.square(chess.square_file(move.to_square), chess.square_rank(move.from_square))
    return move.to_square


def _after(board: chess.Board, move: chess.Move) -> chess.Board:
    after = board.copy(stack=False)
    after.push(move)
    return after


def _name(board: chess.Board, square: chess.Square) -> str:
    return str(chess.PIECE_NAMES[board.piece_type_at(square) or 0])
