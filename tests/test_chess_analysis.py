"""Check the analysis against a reference that has its own rules of chess, on a dict of squares.

python-chess only deals the positions and names the moves for it.
"""

import random
from collections import Counter

import chess
import pytest

from agentlab.chessgame import analysis, read_position

NAMES = {"p": "pawn", "n": "knight", "b": "bishop", "r": "rook", "q": "queen", "k": "king"}
STRAIGHT, SLANT = [(1, 0), (-1, 0), (0, 1), (0, -1)], [(1, 1), (1, -1), (-1, 1), (-1, -1)]
JUMPS = [(x, y) for x in (-2, -1, 1, 2) for y in (-2, -1, 1, 2) if abs(x) != abs(y)]
STEPS = {"n": JUMPS, "b": SLANT, "r": STRAIGHT, "q": STRAIGHT + SLANT, "k": STRAIGHT + SLANT}
IN_REACH = {(x * n, y * n) for x, y in STRAIGHT + SLANT for n in range(8)} | set(JUMPS)


def hits(men, at):
    """Yield the squares that the piece at (file, rank) attacks."""
    kind, forward = men[at].lower(), 1 if men[at].isupper() else -1
    for dx, dy in STEPS.get(kind) or [(1, forward), (-1, forward)]:
        x, y = at
        while 0 <= (x := x + dx) < 8 and 0 <= (y := y + dy) < 8:
            yield x, y
            if kind in "pnk" or (x, y) in men:
                break


def attackers_of_king(men, white):
    king = next(at for at, man in men.items() if man == ("K" if white else "k"))
    enemies = [at for at, man in men.items() if man.isupper() != white]
    return {
        at
        for at in enemies
        if (at[0] - king[0], at[1] - king[1]) in IN_REACH and king in hits(men, at)
    }


def moved(men, start, end, promotion=None):
    men = dict(men)
    man = men.pop(start)
    if man in "Pp" and start[0] != end[0] and end not in men:
        del men[end[0], start[1]]
    if man in "Kk" and abs(start[0] - end[0]) == 2:
        men[(start[0] + end[0]) // 2, end[1]] = men.pop((7 if end[0] == 6 else 0, end[1]))
    if promotion:
        man = promotion.upper() if man.isupper() else promotion
    return men | {end: man}


def replies(men, white, passed):
    """Yield (start, end, men after). Castling neither captures nor answers a check."""
    for at, man in men.items():
        if man.isupper() != white:
            continue
        ends = [end for end in hits(men, at) if end not in men or men[end].isupper() != white]
        if man in "Pp":
            ends = [end for end in ends if end in men or end == passed]
            one, two = ((at[0], at[1] + (n if white else -n)) for n in (1, 2))
            if one not in men:
                ends += [one, two] if at[1] == (1 if white else 6) and two not in men else [one]
        for end in ends:
            if not attackers_of_king(after := moved(men, at, end), white):
                yield at, end, after


def reference(board):
    men = {(at % 8, at // 8): piece.symbol() for at, piece in board.piece_map().items()}
    white, captures, checks = board.turn, {}, {}
    for move in board.legal_moves:
        start, end = ((at % 8, at // 8) for at in (move.from_square, move.to_square))
        after = moved(men, start, end, move.uci()[4:])
        leap = men[start] in "Pp" and abs(start[1] - end[1]) == 2
        passed = (end[0], (start[1] + end[1]) // 2) if leap else None
        if len(after) < len(men):
            lost = Counter(men.values()) - Counter(after.values())
            captures[board.san(move)] = {
                "piece": NAMES[men[start].lower()],
                "takes": next(NAMES[man.lower()] for man in lost if man.isupper() != white),
                "hangs": any(
                    then[end] != after[end] for *_, then in replies(after, not white, passed)
                ),
            }
        if checkers := attackers_of_king(after, not white):
            kinds = set()
            for origin, _, then in replies(after, not white, passed):
                if any(then.get(at) != after[at] for at in checkers):
                    kinds.add("capture")
                else:
                    kinds.add("escape" if after[origin] in "Kk" else "block")
            checks[board.san(move)] = {
                "mate": not kinds,
                "discovered": any(men.get(at) == after[at] for at in checkers),
                "double": len(checkers) == 2,
                **{f"can_{kind}": kind in kinds for kind in ("capture", "block", "escape")},
            }
    return captures, checks


def by_move(found):
    return {each.pop("move"): each for each in found}


def test_random_games_agree_with_the_reference(games=5, every=7):
    """The reference is slow, so it looks at every few positions; an odd step takes both sides."""
    seen = set()
    for seed in range(games):
        chance, board, names = random.Random(seed), chess.Board(), []
        while board.legal_moves and board.ply() < 120:
            if board.ply() % every == 0:
                captures, checks = reference(board)
                assert by_move(analysis.captures(board)) == captures, board.fen()
                assert by_move(analysis.checks(board)) == checks, board.fen()
                for each in [*captures.values(), *checks.values()]:
                    seen |= each.items()
            number = [f"{board.fullmove_number}."] if board.turn else []
            names += [
                *number,
                board.san_and_push(chance.choice(sorted(board.legal_moves, key=str))),
            ]
        assert analysis.history(board) == " ".join(names)
    facts = ("hangs", "discovered", "can_capture", "can_block", "can_escape")
    assert {(fact, value) for fact in facts for value in (True, False)} <= seen


@pytest.mark.parametrize(
    ("position", "move", "takes", "hangs"),
    [
        ("e4 a6 e5 d5", "exd6", "pawn", True),  # en passant
        ("4k3/4n3/8/3p4/8/8/8/3QR1K1 w", "Qxd5", "pawn", False),  # the defender is pinned
        ("7k/8/8/3p4/8/8/K2R4/3r4 w", "Rxd5", "pawn", True),  # an x-ray defender
        ("4k3/5p2/8/6N1/2B5/8/8/4K3 w", "Nxf7", "pawn", False),  # a king may not walk into check
        ("rr5k/1P6/8/8/8/8/8/7K w", "bxa8=Q", "rook", True),
    ],
)
def test_captures(position, move, takes, hangs):
    board = read_position(position)
    found = by_move(analysis.captures(board))
    assert (found[move]["takes"], found[move]["hangs"]) == (takes, hangs)
    assert found == reference(board)[0]


@pytest.mark.parametrize(
    ("position", "move", "facts"),
    [
        ("4k3/8/8/r7/4N3/8/8/4R1K1 w", "Nc3+", "discovered can_block can_escape"),
        ("4k3/8/8/r7/4N3/8/8/4R1K1 w", "Nf6+", "discovered double can_escape"),
        ("k7/1b6/8/8/8/8/8/2R3K1 w", "Rc8+", "can_capture can_escape"),
        ("4k3/8/1b6/8/8/8/R7/2K5 w", "Re2+", "can_block can_escape"),  # the block Be3+ gives check
        ("4r3/8/8/8/6k1/8/2N5/4K3 w", "Ne3+", "can_capture can_escape"),  # our block gives check
        ("8/8/8/2k5/2p5/P7/1P6/4K3 w", "b4+", "can_capture can_escape"),  # only en passant takes
        ("5k2/8/8/8/8/8/8/4K2R w K", "O-O+", "can_escape"),
        ("f3 e5 g4", "Qh4#", "mate"),
    ],
)
def test_checks(position, move, facts):
    board = read_position(position)
    found = by_move(analysis.checks(board))
    assert {fact for fact, holds in found[move].items() if holds} == set(facts.split())
    assert found == reference(board)[1]


def test_history_starts_where_the_game_did():
    assert analysis.history(read_position("e4")) == "1. e4"
    board = read_position("4k3/8/8/8/8/8/8/R3K3 b - - 0 30")
    board.push_san("Kd7")
    assert analysis.history(board) == "30... Kd7"
