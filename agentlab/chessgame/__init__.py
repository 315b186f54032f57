"""An agent that acts in an environment: a game of chess. The manual is site/parts.md."""

from agentlab import extras
from agentlab.errors import AgentlabError


class _MissingExtra(SystemExit, AgentlabError):
    """A script meets this in its imports, before it can catch anything. So it exits by itself."""

    def __init__(self, message: str) -> None:
        super().__init__(message.replace("\n", " "))  # a checkpoint shows only the last line


extras.require("chess", "chess", error=_MissingExtra)

from chess import Board, Move  # noqa: E402

from agentlab.chessgame.book import load_book  # noqa: E402
from agentlab.chessgame.game import Game  # noqa: E402
from agentlab.chessgame.notation import read_position  # noqa: E402
from agentlab.chessgame.player import PROMPTS, choose_move, show_message  # noqa: E402
from agentlab.chessgame.terminal import play  # noqa: E402
from agentlab.chessgame.tools import Turn  # noqa: E402

__all__ = [
    "PROMPTS",
    "Board",
    "Game",
    "Move",
    "Turn",
    "choose_move",
    "load_book",
    "play",
    "read_position",
    "show_message",
]
