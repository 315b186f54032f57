"""The chess agent's notation, books, tools, game and command."""

import io
import json
import re
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import chess
import chess.pgn
import chess.svg
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlab import cli, console
from agentlab.chessgame import PROMPTS, Game, Turn, choose_move, load_book, play, read_position
from agentlab.chessgame.notation import read_move
from agentlab.course.scripted import ScriptedModel, call, offers_tools
from agentlab.errors import AgentlabError, LLMError
from agentlab.servers.loopback import ChatServer, Refusal

ROOT = Path(__file__).parent.parent
BISHOP_OR_PAWN = "4k3/8/8/8/8/2p5/1P1B4/4K3 w"
SHUFFLE = "Nf3 Nf6 Ng1 Ng8 "
START_KEY = 0x463B96181691FC9C  # the starting position's key, from the Polyglot specification


@pytest.fixture
def model(monkeypatch):
    model = ScriptedModel()
    with ChatServer(model.name, model.respond) as server:
        monkeypatch.setenv("AGENTLAB_BASE_URL", server.base_url)
        monkeypatch.setenv("AGENTLAB_MODEL", model.name)
        yield model


@pytest.fixture
def typing(monkeypatch):
    return lambda *lines: monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(lines) + "\n"))


def use(turn, name, **arguments):
    return json.loads(turn.toolbox().execute(name, arguments))


@pytest.mark.parametrize(
    ("position", "texts", "uci"),
    [
        ("", ["Nf3", "nf3", "NF3", "g1f3", "G1F3", "Ng1-f3", " 1. Nf3!? \r", '"Nf3."'], "g1f3"),
        ("e4", ["e5", "E5", "1...e5", "1\u2026 e5"], "e7e5"),
        ("e4 e5", ["bc4", "Bc4"], "f1c4"),
        ("4k3/8/8/8/8/8/8/4K2R w K", ["O-O", "o-o", "0-0", "e1g1"], "e1g1"),
        ("8/P7/8/8/8/7k/8/7K w", ["a8=N", "a8n", "A8=N", "a7a8n"], "a7a8n"),
        (BISHOP_OR_PAWN, ["bxc3"], "b2c3"),
        (BISHOP_OR_PAWN, ["Bxc3"], "d2c3"),
    ],
)
def test_a_move_is_read_however_it_is_typed(position, texts, uci):
    assert {read_move(read_position(position), text).uci() for text in texts} == {uci}


@pytest.mark.parametrize(
    ("position", "text", "words"),
    [
        *(("", null, "legal") for null in ("--", "0000", "Z0", "z0", "@@@@", "", "e5")),
        ("d4 d5 Nf3 e6", "Nd2", "more than"),
        (BISHOP_OR_PAWN, "BXC3", "more than"),
        ("4k3/8/8/8/8/2p5/1P6/4K3 w", "Bxc3", "legal"),
        ("8/P7/8/8/8/7k/8/7K w", "a7a8", "a8=Q"),
    ],
)
def test_a_bad_move_is_refused_and_costs_no_turn(position, text, words):
    turn = Turn(read_position(position))
    assert words in use(turn, "make_move", move=text)["error"]
    assert turn.move is None


@given(st.text() | st.text("abefgh1248NKOox-=0/. wk", max_size=12))
def test_any_text_is_a_valid_position_or_a_clear_error(text):
    for each in (text, f"4k3/8/8/8/8/8/8/{text}"):
        try:
            board = read_position(each)
        except AgentlabError:
            continue
        assert board.is_valid() and all(board.move_stack)


def test_an_impossible_position_is_named():
    with pytest.raises(AgentlabError, match="missing king"):
        read_position("8/8/8/8/8/8/8/4K3 w")


def book_moves(position, path=None):
    found = use(Turn(read_position(position), load_book(path)), "get_book_moves")
    return [(each["move"], each["weight"]) for each in found]


def test_our_book_knows_a_position_however_it_was_reached():
    assert book_moves("")[0][0] == "e4"
    assert book_moves("Nf3 Nc6 e4 e5") == book_moves("e4 e5 Nf3 Nc6") != []
    assert book_moves("h4") == []


@pytest.mark.parametrize(
    "text",
    [
        "A: 1. e4 e5\nB: 1. d4\nC: Main line: 1. e4 c5\n",
        "\ufeff# mine\r\nVersion : 1\r\n\r\n A :\t1.e4 1...e5 * \r\nB: D4\r\nC: e2e4, c5",
    ],
)
def test_a_list_of_openings_however_it_is_saved(tmp_path, text):
    (path := tmp_path / "mine.TXT").write_bytes(text.encode())
    assert book_moves("", path) == [("e4", 2), ("d4", 1)]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.txt", b"# a\nBad: 1. e4 e4", "line 2: .*'e4'"),
        ("a.txt", b"Pass: 1. e4 --", "line 1: .*'--'"),
        ("a.txt", b"Italian 1. e4", "line 1: .*opening"),
        ("a.txt", b"", "empty"),
        ("a.txt", b"version: 2", "Update agentlab"),
        ("a.txt", "A: e4".encode("utf-16"), "UTF-8"),
        pytest.param("a.txt", b"#" * 100_001, "100 kB", id="large"),
        ("a.bin", b"", "Polyglot"),
        ("a.bin", b"x" * 17, "Polyglot"),
        ("a.bin", b"z" * 16 + b"a" * 16, "Polyglot"),
        ("a.bin", None, "Cannot read"),
    ],
)
def test_a_bad_book_is_named(tmp_path, name, content, words):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(AgentlabError, match=words):
        load_book(tmp_path / name)


def test_a_polyglot_file(tmp_path):
    e4, d4, illegal = 0o1434, 0o1333, 0o1454  # in octal: from rank, from file, to rank, to file
    entries = [(START_KEY, e4, 3), (START_KEY, d4, 9), (START_KEY, illegal, 50)]
    (path := tmp_path / "a.bin").write_bytes(b"".join(struct.pack(">QHH4x", *e) for e in entries))
    assert book_moves("", path) == [("d4", 9), ("e4", 3)]


def test_calls_at_the_same_time_see_one_position_and_make_one_move():
    board = read_position("e4 d5 Nc3 e5")
    turn = Turn(board)
    box = turn.toolbox()
    looks = [each["function"]["name"] for each in box.schemas][:-1]
    alone = [box.execute(name, {}) for name in looks]
    calls = [(name, {}) for name in looks] * 8
    calls += [("make_move", {"move": name}) for name in turn.get_legal_moves()]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            results = list(pool.map(lambda each: box.execute(*each), calls))
    finally:
        sys.setswitchinterval(interval)
    assert results[: len(alone) * 8] == alone * 8
    played = [each for each in map(json.loads, results) if "played" in each]
    assert played == [{"played": board.san(turn.move)}]
    assert board.ply() == 4


def test_what_the_model_sees():
    turn = Turn(read_position("4k3/8/8/8/8/8/P7/r3K3 w"))
    seen = use(turn, "get_board")
    assert (seen["to_move"], seen["in_check"]) == ("white", True)
    assert (seen["white"], seen["black"]) == (["king e1", "pawn a2"], ["king e8", "rook a1"])
    assert use(turn, "get_legal_moves") == ["Kd2", "Ke2", "Kf2"]


@pytest.mark.parametrize(("position", "colour"), [("", "White"), ("e4", "Black")])
def test_eight_rounds_then_an_announced_fallback(model, capsys, position, colour):
    def guess(request):
        return [call("make_move", move=f"x{len(model.requests)}")] if offers_tools(request) else "?"

    model.play(then=guess)
    board = read_position(position)
    move = choose_move(board)
    assert sum(map(offers_tools, model.requests)) == 8
    assert board.san(move) in capsys.readouterr().out.partition("random")[2]
    assert board.is_legal(move)
    assert model.requests[0]["messages"][0]["content"] == PROMPTS[board.turn]
    assert f"as {colour}" in PROMPTS[board.turn]


def test_a_fault_keeps_a_move_that_was_made_and_never_invents_one(model):
    def refuse(request):
        raise Refusal("Not now.")

    model.play([call("make_move", move="a3")], then=refuse)
    assert choose_move(chess.Board()).uci() == "a2a3"
    with pytest.raises(LLMError):
        choose_move(chess.Board())


@pytest.mark.parametrize(
    ("start", "typed", "ending", "result"),
    [
        ("e4 f6 d4 g5", "Qh5", "White.*checkmate", "1-0"),
        ("f3 e5 g4 Qh4", "", "Black.*checkmate", "0-1"),
        ("7k/8/8/6Q1/8/8/8/K7 w", "Qg6", "stalemate", "1/2-1/2"),
        ("7k/8/8/8/8/8/1r6/K7 w", "Kxb2", "material", "1/2-1/2"),
        ("7k/8/8/8/8/8/8/KR6 w - - 149 90", "Rb2", "75", "1/2-1/2"),
        ("7k/8/8/8/8/8/8/KR6 w - - 100 90", "draw", "50", "1/2-1/2"),
        (SHUFFLE * 2, "Draw", "threefold", "1/2-1/2"),
        (SHUFFLE * 4, "", "fivefold", "1/2-1/2"),
        ("", "resign", "Black.*resign", "0-1"),
        (SHUFFLE, "draw", None, "*"),
        ("e4 e5", ' "QUIT" ', None, "*"),
    ],
)
def test_every_ending_is_announced_and_recorded(typing, capsys, start, typed, ending, result):
    typing(typed)
    play(game := Game("white", start))
    assert re.search(ending, game.ending) if ending else game.ending is None
    assert ending is None or f"[code] {game.ending}" in capsys.readouterr().out
    saved = chess.pgn.read_game(io.StringIO(game.pgn()))
    assert (saved.headers["Result"], saved.headers["White"]) == (result, "Human")
    assert saved.end().board().fen() == game.board.fen()


def test_the_board_faces_the_human():
    white, black = Game("White", "e4"), Game(" black", "e4")
    assert str(white).splitlines()[-2:] == ["1  R N B Q K B N R", "   a b c d e f g h"]
    assert str(black).splitlines()[-2:] == ["8  r n b k q b n r", "   h g f e d c b a"]
    for game, side in ((white, chess.WHITE), (black, chess.BLACK)):
        expected = chess.svg.board(
            game.board, orientation=side, lastmove=game.board.peek(), size=360
        )
        assert game._repr_svg_() == expected
    assert {Game().human for _ in range(64)} == set(chess.COLORS)


def test_nobody_moves_out_of_turn_or_illegally():
    game = Game("white", player=lambda board: chess.Move.null())
    with pytest.raises(AgentlabError, match="your move"):
        game.reply()
    game.move("e4")
    with pytest.raises(AgentlabError, match="agent's move"):
        game.move("e5")
    with pytest.raises(AgentlabError, match="legal"):
        game.reply()
    game.resign()
    with pytest.raises(AgentlabError, match="over"):
        game.reply()
    assert game.board.ply() == 1


def test_a_game_survives_a_failed_request(typing, capsys):
    faults = [LLMError("No connection.")]

    def player(board):
        if faults:
            raise faults.pop()
        return board.parse_san("d4")

    typing("", "quit")
    play(game := Game("black", player=player))
    assert "No connection." in capsys.readouterr().err
    assert game.board.peek().uci() == "d2d4"


def test_export_never_overwrites(tmp_path):
    (earlier := tmp_path / "game-002.pgn").write_text("mine")
    game = Game("white", "e4")
    with ThreadPoolExecutor(4) as pool:
        paths = set(pool.map(game.export, [tmp_path] * 4))
    assert len(paths) == 4 and {path.read_text() for path in paths} == {game.pgn()}
    with pytest.raises(AgentlabError, match=r"(?s)Cannot save.*1\. e4"):
        game.export(earlier)
    assert earlier.read_text() == "mine"


@pytest.mark.parametrize("agent", [[], ["--agent", str(ROOT / "code/11-chess/solution/agent.py")]])
def test_the_command_plays_and_saves(tmp_path, monkeypatch, typing, capsys, agent):
    monkeypatch.setenv("AGENTLAB_PROVIDER", "practice")
    monkeypatch.setattr(console, "prepare", lambda: None)
    typing("help", "--", "g4")
    options = ["--colour", "White", "--start", "f3 e5", "--save", str(tmp_path)]
    assert cli.main(["chess", *options, *agent]) == 0
    printed = capsys.readouterr()
    assert "Kf2, Na3" in printed.out and "'--'" in printed.err
    assert re.search(r"2\. g4 Qh4# \{.+\} 0-1", (tmp_path / "game-001.pgn").read_text())


def test_without_the_extra_there_is_advice_and_no_traceback():
    source = "import sys, runpy; sys.modules['chess'] = None; runpy.run_path(sys.argv[1])"
    command = [sys.executable, "-c", source, ROOT / "code/11-chess/solution/agent.py"]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert ended.returncode == 1
    assert 'pip install -e ".[chess]"' in ended.stderr and "Traceback" not in ended.stderr
