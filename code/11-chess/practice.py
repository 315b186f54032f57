"""A chess move, picked from what the tools report. The script knows no chess of its own."""

from zlib import crc32

from agentlab.servers.practice.script import Play, Turn, call, script

_LOOKS = ("get_checks", "get_captures", "get_book_moves")
_WORTH = {"pawn": 1, "knight": 3, "bishop": 3, "rook": 5, "queen": 9}


@script("It is your move.", r"(it('s| is) )?your move", guess="I play e4.")
def move(turn: Turn) -> Play:
    looks = [name for name in _LOOKS if name in turn.tools]
    results = yield [call(name) for name in looks or _LOOKS]
    checks, captures, book = (dict(zip(looks, results, strict=True)).get(n, []) for n in _LOOKS)

    if mates := [each for each in checks if each["mate"]]:
        choice, why = mates[0]["move"], "it is mate"
    elif book:
        choice, why = book[0]["move"], "it is in the book"
    elif safe := [each for each in captures if not each["hangs"]]:
        best = max(safe, key=lambda each: _WORTH[each["takes"]])
        choice, why = best["move"], f"it takes a {best['takes']} and does not hang"
    else:
        [legal] = yield [call("get_legal_moves")]
        # A script may not use chance. A checksum varies the choice, and is the same on a replay.
        choice = sorted(legal, key=str)[crc32(ascii(legal).encode()) % max(len(legal), 1)]
        why = "it is legal"

    [result] = yield [call("make_move", move=choice)]
    return f"I played {result['played']}, because {why}."
