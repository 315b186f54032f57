"""Call your chess tools by hand, as a model would. It needs no model."""

import argparse
import re
import sys
from pathlib import Path
from typing import Any

from agentlab import console, pyfile
from agentlab.chessgame import Game
from agentlab.errors import AgentlabError


def call_tools(turn: Any) -> None:
    """Run each line that is typed as one call, until the word exit."""
    print('Type a tool, such as "get_legal_moves" or "make_move e4". Or type "exit".')
    while True:
        line = re.sub("[()\"']", " ", input("> "))  # so make_move("e4") works too
        name, _, move = line.strip().partition(" ")
        if name.lower() in ("exit", "quit"):
            return
        if name:
            arguments = {"move": move.strip()} if move else {}
            console.say("result", turn.toolbox().execute(name.lower(), arguments))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="such as code/11-chess/starter/agent.py")
    parser.add_argument("moves", nargs="*", help="the moves so far, such as e4 e5, or a FEN")
    args = parser.parse_args()
    if not args.file.is_file():
        parser.error(f"There is no file {args.file}. Try code/11-chess/starter/agent.py.")
    try:
        game = Game("white", " ".join(args.moves))
        turn = pyfile.require(args.file).MyTurn(game.board)
        print(game)
        call_tools(turn)
    except AgentlabError as error:
        sys.exit(str(error))
    except (EOFError, KeyboardInterrupt):
        print()


if __name__ == "__main__":
    main()
