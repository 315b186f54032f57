"""The checkpoint for module 11. Run it with `agentlab check 11`."""

import contextlib
import io
import json
import random
import traceback
from types import ModuleType
from typing import Any

from agentlab.chessgame import Board, Move, Turn, load_book
from agentlab.course.checkpoint import NotYet, ScriptedModel, brief, call, expect, todo
from agentlab.registry import ToolError

CAPTURES = [
    ("4k3/8/4p3/3p4/8/8/8/3QK3 w", "Qxd5", True, "the pawn on e6 can take back"),
    ("4k3/8/8/3p4/8/8/8/3QK3 w", "Qxd5", False, "nothing can take back"),
    ("3qk3/8/8/8/3P4/4P3/8/4K3 b", "Qxd4", True, "the pawn on e3 can take back"),
    (
        "4k3/4n3/8/3p4/8/8/8/3QR1K1 w",
        "Qxd5",
        False,
        "taking back would leave Black's king in check",
    ),
    ("7k/8/8/3p4/8/8/K2R4/3r4 w", "Rxd5", True, "the rook on d1 can take back, once d2 is empty"),
    ("r3k3/8/8/P2p4/8/8/8/3QK3 w", "Qxd5", False, "the rook can take only the pawn, elsewhere"),
]

HELPERS = [
    "agentlab.chessgame.analysis.captures",
    "agentlab.chessgame.notation.read_move",
    "agentlab.chessgame.player.choose_move",
    "agentlab.chessgame.tools.Turn.make_move",
]
load_book()  # every Turn needs the book, and reading it for the first time uses read_move


@todo(1, helpers=HELPERS)
def test_a_piece_hangs_if_it_can_legally_be_taken(agent: ModuleType, model: ScriptedModel) -> None:
    for fen, name, hangs, why in CAPTURES:
        board = Board(fen)
        said = agent.hangs(board, board.parse_san(name))
        expect(
            board.fen() == Board(fen).fen(),
            "After `hangs`, the board that it was given had changed.\n"
            "Looking must not move anything: push the move on board.copy().",
            id="board-changed",
        )
        expect(
            isinstance(said, bool),
            "`hangs` returned {said}.\nReturn True or False, whichever way it goes.",
            id="not-a-bool",
            said=brief(said),
        )
        expect(
            said == hangs,
            "For {name}, `hangs` gave {said}, but {why}.\n"
            "Push the move on the copy. Loop over the copy's legal_moves, not the board's.\n"
            "Return False only after that loop. To see this board, run:\n"
            "python code/11-chess/be_the_model.py code/11-chess/starter/agent.py {fen}",
            id="hangs-wrong",
            name=name,
            fen=fen,
            said=said,
            why=why,
        )


@todo(2, helpers=HELPERS)
def test_only_a_legal_move_is_taken(agent: ModuleType, model: ScriptedModel) -> None:
    board = some_position()
    for text in ("Ke5", "my best move", "--", "0000"):
        error = make_move(agent.MyTurn(board), text).get("error", "TODO 3")
        if "TODO 2" in error:
            raise NotImplementedError("TODO 2")
        id = "illegal-move-taken"
        advice = "When parse_san raises ValueError, raise ToolError(advice)."
        if text in ("--", "0000"):
            id = "null-move-taken"
            advice = "parse_san reads it as passing the turn. Is `chosen` in board.legal_moves?"
        hint = "make_move let {text} through, which is not a legal move.\n"
        expect("TODO 3" not in error, hint + advice, id, text=repr(text))
        returned = None
        with contextlib.suppress(Exception):
            returned = agent.MyTurn(board).make_move(text)
        expect(
            not isinstance(returned, Exception),
            "For {text}, make_move returned an error, which cannot be sent to the model.\n"
            "To refuse a move, write `raise ToolError(advice)`, with `raise` and not `return`.",
            id="error-returned",
            text=repr(text),
        )
        expect(
            "failed in its own code" not in error or "MoveError" not in error,
            "For {text}, the model was told: {error}\n"
            "Catch ValueError, and raise ToolError(advice), so it learns what it may play.",
            id="move-error-not-caught",
            text=repr(text),
            error=error[:100],
        )
        expect(
            "failed in its own code" not in error,
            "For {text}, the model was told: {error}\n"
            "`move` is text. Set `chosen` to the Move that parse_san gives, and test that.",
            id="move-not-parsed",
            text=repr(text),
            error=error[:100],
        )
        expect(
            error.strip(),
            "For {text}, the model got an error with no text, so it cannot put its move right.\n"
            "Raise ToolError(advice), which lists the legal moves.",
            id="refusal-unexplained",
            text=repr(text),
        )
    name, used = some_move(board), set()

    class Unfinished(Turn):
        def make_move(self, move: str) -> dict[str, Any]:
            raise NotImplementedError("TODO 3")  # that one's own check refuses super().make_move

    class Watched(agent.MyTurn, Unfinished):  # type: ignore[misc, name-defined]
        def __getattribute__(self, attribute: str) -> Any:
            used.add(attribute)
            return super().__getattribute__(attribute)

    error = make_move(Watched(board), name).get("error", "TODO 3")
    went_on = "TODO 3" in error or used & {"lock", "move"}
    expect(
        went_on or "failed in its own code" in error,  # the next check gives that error's line
        "{name} is legal, but the model was told: {error}\n"
        "Refuse a move only if it is not in board.legal_moves.",
        id="legal-move-refused",
        name=name,
        error=error[:100],
    )
    try:
        Watched(board).make_move(name)
    except Exception as fault:  # it comes further down, but its cause may be here
        for frame, _ in traceback.walk_tb(fault.__traceback__):
            expect(
                not isinstance(frame.f_locals.get("chosen"), str),
                "`chosen` is the text {name}, and the lines below need a Move.\n"
                "Set `chosen` to what board.parse_san(move) gives.",
                id="move-not-parsed",
                name=repr(name),
            )


@todo(3, helpers=HELPERS)
def test_one_move_a_turn(agent: ModuleType, model: ScriptedModel) -> None:
    board = some_position()
    first, second = random.sample(list(board.legal_moves), 2)
    turn = agent.MyTurn(board)
    try:
        result = turn.make_move(board.san(first))
    except ToolError as error:
        raise NotYet(
            "The turn's first move was legal, but was refused: {error}\n"
            "self.move starts as None. Refuse a move only if it is not None.",
            id="first-move-refused",
            error=error,
        ) from None
    expect(
        turn.move == first,
        "make_move gave {result}, and self.move was then {move}.\n"
        "Set self.move to `chosen`, which is the Move and not its name.",
        id="move-not-kept",
        result=brief(result),
        move=brief(turn.move),
    )
    result = make_move(turn, board.san(second))
    expect(
        "error" in result and turn.move == first,
        "The model called make_move twice, and the second call was not refused in time.\n"
        "If self.move is set already, raise ToolError before you change it.",
        id="second-move-taken",
    )
    expect(
        result["error"].strip() and "is not legal. Choose from" not in result["error"],
        "For its second move, the model was told {error}. It would try again.\n"
        'Say what is really wrong, as in ToolError("You have already moved.").',
        id="second-move-misexplained",
        error=brief(result["error"]),
    )


@todo(4, helpers=HELPERS)
def test_there_is_always_a_move(agent: ModuleType, model: ScriptedModel) -> None:
    expect(
        vars(agent).get("MAX_ROUNDS") != 1,
        "MAX_ROUNDS is still 1, so a model that looks first can never move.\nSet it back to 8.",
        id="one-round-only",
    )
    board = some_position()
    name = some_move(board)
    model.play([call("make_move", move="Ke5")], [call("make_move", move=name)], "Done.")
    move, printed = choose(agent, board)
    expect(
        move == board.parse_san(name) and "fallback" not in printed.lower(),
        "The model played {name}, but choose_move returned {move}, or spoke of a fallback."
        "\nWhen turn.move is set, just return it.",
        id="models-move-ignored",
        name=name,
        move=brief(move),
    )

    usual = printed.splitlines()
    # A fallback may look for a capture, so try it with none, a safe one and one that hangs.
    for board in (Board(), Board(CAPTURES[1][0]), Board(CAPTURES[0][0])):
        model.play(then="Done.")  # it says so, but calls nothing, however often it is asked
        move, fallback = choose(agent, board)
        expect(
            isinstance(move, Move) and board.is_legal(move),
            "The model made no move, and choose_move returned {move}.\n"
            "The game needs a Move all the same, not its name. Pick one from board.legal_moves.",
            id="no-fallback",
            move=brief(move),
        )
        expect(
            any(line.strip() and line not in usual for line in fallback.splitlines()),
            "Your code chose the move, and did not say so. It would pass for the model's.\n"
            "Announce every fallback with console.note, and only when there is one.",
            id="fallback-not-announced",
        )


def make_move(turn: Any, text: str) -> dict[str, str]:
    result: dict[str, str] = json.loads(turn.toolbox().execute("make_move", {"move": text}))
    expect(
        isinstance(result, dict),
        "For {text}, make_move returned {result}.\n"
        "To refuse a move, raise a ToolError. Then the model sees that it is an error.",
        id="refusal-not-raised",
        text=repr(text),
        result=brief(result),
    )
    return result


def choose(agent: ModuleType, board: Board) -> tuple[object, str]:
    with contextlib.redirect_stdout(io.StringIO()) as screen:
        return agent.choose_move(board.copy()), screen.getvalue()


def some_position() -> Board:
    board = Board()
    for name in random.choice(["e4", "d4 d5", "c4 e6 Nc3", "e4 c5 Nf3 d6"]).split():
        board.push_san(name)
    return board


def some_move(board: Board) -> str:
    return board.san(random.choice(list(board.legal_moves)))
