"""Play a game at the keyboard, in a terminal or a notebook."""

import textwrap
from collections.abc import Callable

import chess

from agentlab import console
from agentlab.chessgame.game import Game
from agentlab.chessgame.notation import legal_moves
from agentlab.errors import AgentlabError

_HELP = """\
Type a move such as e4, Nf3, O-O or e8=Q, or two squares such as g1f3.
K is a king, Q a queen, R a rook, B a bishop, N a knight and P a pawn.
On the board, White's pieces are the capitals.
"draw" claims a draw, "resign" gives up, and "quit" stops the game."""
_QUIT = ("quit", "exit")


def play(game: Game, show: Callable[[Game], object] = print) -> None:
    """Take turns until the game ends or the person quits. In a notebook, pass `show=display`."""
    console.note(
        f'You play {chess.COLOR_NAMES[game.human].title()}. Type a move, "help" or "quit".'
    )
    try:
        while not game.ending:
            if game.board.turn == game.human:
                show(game)
                goes_on = _human_turn(game)
            else:
                goes_on = _agent_turn(game)
            if not goes_on:
                return
    except EOFError:
        print()
        return
    show(game)
    console.note(game.ending)


def _human_turn(game: Game) -> bool:
    prompt = "You are in check. Your move: " if game.board.is_check() else "Your move: "
    while (word := (typed := input(prompt)).strip("\"' \t\r").lower()) not in _QUIT:
        if word in ("help", "?", ""):
            moves = textwrap.fill(f"Your moves: {', '.join(legal_moves(game.board))}")
            console.note(f"{_HELP}\n{moves}")
            continue
        try:
            if word == "resign":
                game.resign()
            elif word == "draw":
                game.claim_draw()
            else:
                game.move(typed)
            return True
        except AgentlabError as error:
            console.error(str(error))
    return False


def _agent_turn(game: Game) -> bool:
    try:
        console.note(f"The agent plays {game.reply()}.")
    except AgentlabError as error:  # a dropped connection should not cost the game
        console.error(str(error))
        return input('Press Enter to try again, or type "quit": ').strip().lower() not in _QUIT
    return True
