"""`agentlab chess`: play the finished chess agent, or your own."""

import argparse
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from agentlab import console
from agentlab.cli import Commands
from agentlab.errors import AgentlabError

if TYPE_CHECKING:
    from agentlab.chessgame.game import Player


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "chess",
        help="play chess against an agent",
        description="Play chess against an agent. The game is saved as PGN when you leave.",
    )
    parser.add_argument(
        "--colour",
        "--color",
        type=str.lower,
        choices=["white", "black", "random"],
        default="random",
        help="your side (default: %(default)s)",
    )
    parser.add_argument("--start", default="", help="a FEN, or the moves so far, in quotes")
    parser.add_argument("--save", metavar="FOLDER", help="for the PGN (default: .agentlab/chess)")
    whose = parser.add_mutually_exclusive_group()
    whose.add_argument("--book", metavar="FILE", help="a Polyglot book, or a .txt list of openings")
    whose.add_argument("--agent", metavar="FILE", help="play the choose_move in this Python file")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from agentlab import chessgame, llm
    from agentlab.course.modules import shown

    if args.agent:
        player = _player_in(Path(args.agent))
    else:
        player = partial(chessgame.choose_move, book=chessgame.load_book(args.book))
    game = chessgame.Game(args.colour, args.start, player)
    moves_before = len(game.board.move_stack)
    console.say("using", llm.connect().label)
    try:
        chessgame.play(game)
    except NotImplementedError as todo:
        raise AgentlabError(f"{todo} is not written yet in {args.agent}. Write it first.") from None
    finally:  # Ctrl+C, or a fault in a learner's agent, must not lose the game
        if game.ending or len(game.board.move_stack) > moves_before:
            console.note(f"Saved as {shown(game.export(args.save))}")
    return 0


def _player_in(path: Path) -> "Player":
    from agentlab import pyfile

    if not path.is_file():
        raise AgentlabError(f"There is no file {path}. Try code/11-chess/starter/agent.py.")
    player: Player | None = getattr(pyfile.require(path), "choose_move", None)
    if not callable(player):
        raise AgentlabError(f"{path} has no function choose_move(board). Module 11 writes one.")
    return player
