"""Find things by their words, whatever the case, accents and punctuation."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import closing

# Words that a question has whatever its subject, so a match on one means nothing.
_FILLER = """
a about all also am an and any anybody anyone anything are as at attend be by can conference could
cover covered covering covers d day did discuss discusses do does find for from get give gives
giving go has have how i if in interested into is it know learn like list ll look looking lumen m me
more my need of on or please re recommend related s see session sessions should show so some someone
something speak speaker speakers speaking speaks summit t talk talking talks tell than that the
their there these they this to topic topics us ve want was we what when where whether which who why
will with would you your
"""


def matching(text: str, names: Iterable[str]) -> list[str]:
    """Return the names that `text` could mean, whatever its case, accents and punctuation.

    A whole name wins over whole words of one, then the starts of words. Last comes a name
    inside a longer text, as in "wifi password".
    """
    names, wanted = list(names), _words(text)
    if not wanted:
        return []
    return (
        [name for name in names if key(name) == key(text)]
        or [name for name in names if set(wanted) <= set(_words(name))]
        or [name for name in names if all(f" {word}" in f" {plain(name)}" for word in wanted)]
        or [name for name in names if f" {plain(name)} " in f" {plain(text)} "]
    )


def ranked(query: str, rows: Iterable[Sequence[str]], weights: Sequence[int]) -> list[int]:
    """Return the positions of the rows that share a word with `query`, best first.

    Each row has one text for each of the weights. A word counts for more in a heavier text.
    """
    import sqlite3  # its full-text index knows that "tests" and "testing" are one word

    subject = re.sub(r"\bday ?(1|2|one|two)\b", "", plain(query))
    words = set(subject.split()) - set(_FILLER.split())
    words = words - {"ai"} or words  # at an AI conference, "AI" only counts when it stands alone
    if not words:
        return []
    columns = ", ".join(f"c{number}" for number in range(len(weights)))
    marks = ", ?" * len(weights)
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(f"CREATE VIRTUAL TABLE t USING fts5({columns}, tokenize=porter)")
        db.executemany(
            f"INSERT INTO t (rowid, {columns}) VALUES (?{marks})",
            [(position, *map(plain, row)) for position, row in enumerate(rows)],
        )
        hits = db.execute(
            f"SELECT rowid FROM t WHERE t MATCH ? ORDER BY bm25(t{marks}), rowid",
            [" OR ".join(f'"{word}"' for word in sorted(words)), *weights],
        )
        return [position for (position,) in hits]


def _words(text: str) -> list[str]:
    letters = unicodedata.normalize("NFKD", text).casefold()
    if not letters.isascii():
        letters = "".join(c for c in letters if not unicodedata.combining(c))
    return re.findall(r"[^\W_]+", letters)


def plain(text: str) -> str:
    return " ".join(_words(text))


def key(text: str) -> str:
    return "".join(_words(text))
