"""Opening books: a list of openings in a text file, or any Polyglot file."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path

import chess
import chess.polyglot

from agentlab import settings, storage
from agentlab.chessgame.notation import read_move, split_moves
from agentlab.errors import AgentlabError

Book = Callable[[chess.Board], Counter[chess.Move]]  # a position's moves, with their weights

_MAX_LIST_BYTES = 100_000


def load_book(path: str | Path | None = None) -> Book:
    """Load a .txt list of openings, or a Polyglot file. The default is data/openings.txt."""
    path = settings.course_file("data/openings.txt") if path is None else Path(path).expanduser()
    try:
        return _from_list(path) if path.suffix.lower() == ".txt" else _from_polyglot(path)
    except OSError as error:
        raise AgentlabError(f"Cannot read {path}: {error.strerror}. Check that path.") from None


def _from_list(path: Path) -> Book:
    if path.stat().st_size > _MAX_LIST_BYTES:
        raise AgentlabError(f"{path} is over 100 kB. Shorten it, or use a Polyglot file.")
    text = storage.read_text(path)
    try:
        moves = _build(text)
    except AgentlabError as error:
        raise AgentlabError(f"{path}, {error}") from None
    return lambda board: Counter(moves.get(chess.polyglot.zobrist_hash(board)))


@lru_cache(maxsize=1)  # by the text, so the list is built once and yet an edit shows at once
def _build(text: str) -> dict[int, Counter[chess.Move]]:
    """File each move under its position, so that another order of moves finds it too."""
    if not text.strip():
        raise AgentlabError('line 1: the file is empty. Add a line such as "Name: 1. e4 e5".')
    moves: dict[int, Counter[chess.Move]] = defaultdict(Counter)
    for number, line in enumerate(map(str.strip, text.split("\n")), start=1):
        if not line or line.startswith("#"):
            continue
        name, _, rest = (part.strip() for part in line.rpartition(":"))
        if name.lower() == "version":
            if rest != "1":
                raise AgentlabError(f"line {number}: only version 1 is known. Update agentlab.")
            continue
        if not name or not (words := split_moves(rest)):
            raise AgentlabError(f'line {number}: write an opening as "Name: 1. e4 e5".')
        board = chess.Board()
        for word in words:
            try:
                move = read_move(board, word)
            except AgentlabError as error:
                raise AgentlabError(f"line {number}: {error}") from None
            moves[chess.polyglot.zobrist_hash(board)][move] += 1
            board.push(move)
    return moves


def _from_polyglot(path: Path) -> Book:
    # The format has no signature, but it is 16-byte entries in the order of their 8-byte keys.
    with path.open("rb") as file:
        start = file.read(16 * 1000)
    keys = [start[at : at + 8] for at in range(0, len(start), 16)]
    if not keys or path.stat().st_size % 16 or keys != sorted(keys):
        raise AgentlabError(
            f"{path} is not a Polyglot book. Give a whole, unzipped .bin file, "
            "or a list of openings whose name ends in .txt."
        )
    return partial(_look_up, path)


def _look_up(path: Path, board: chess.Board) -> Counter[chess.Move]:
    with chess.polyglot.open_reader(path) as reader:
        return Counter({entry.move: entry.weight for entry in reader.find_all(board)})
