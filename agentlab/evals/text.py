"""Make the many ways to write one fact look the same, so that a grader can search for it."""

import re
import unicodedata
from functools import lru_cache

_NUMBERS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen"""
_DIGITS = {word: str(number) for number, word in enumerate(_NUMBERS.split())}
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_DIGITS |= {word: str(10 * number) for number, word in enumerate(_TENS, 2)}
_HALF_DAY = r" ?(?:([ap])\.?m\b)"
_DENIED = re.compile(
    r"\b(not|never|nor|neither|rather than|instead of)"
    r"( (a|an|the|in|at|on|by|for|be|held|given|located|work|start|end|cost))*\W{1,3}$"
)


def plain(text: str) -> str:
    """Drop case, accents and Markdown. "1:30 pm" becomes t1330, and "the first day" day1."""
    letters = unicodedata.normalize("NFKD", text).casefold().replace("\u2019", "'")
    text = "".join(c for c in letters if not unicodedata.combining(c))
    text = re.sub(r"[*_`]", "", text).replace("n't", " not")
    text = re.sub(r"(?m)^ *\d{1,2}[.)] +(?=\S)", "", text)  # the numbers of a list are no facts
    text = re.sub(r"\s+", " ", text.replace("\n", " | "))
    text = _in_digits(text)
    text = re.sub(r"(?<=\d) o'clock", ":00", text)
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)
    text = re.sub(r"(?<=\d\d)[.,]00(?= ?(?:euro?s?\b|€))|(?<=€)(\d+)[.,]00\b", r"\1", text)
    text = re.sub(r"\b(?:first|1st) day\b|\bday[ -]?1\b", "day1", text)
    text = re.sub(r"\b(?:second|2nd) day\b|\bday[ -]?2\b", "day2", text)
    text = re.sub(rf"\b(\d\d?)(?:[:.h]([0-5]\d)(?!\d)(?:{_HALF_DAY})?|{_HALF_DAY})", _time, text)
    return re.sub(r"\b(?:session #?|s)(\d\d?)\b", lambda found: f"s{found[1]:0>2}", text)


@lru_cache(maxsize=1024)
def phrase(words: str) -> str:
    """Return a pattern for these words in plain text, with any punctuation between them."""
    return r"\W+".join(re.findall(r"\w+", plain(words)))


def has(text: str, pattern: str) -> bool:
    """Say whether plain text holds the pattern as whole words: 12 is not in 120."""
    return bool(_finds(text, pattern))


def states(text: str, pattern: str) -> bool:
    """Like `has`, but "not in Tagus Hall" does not state Tagus Hall."""
    return any(not _DENIED.search(text[max(0, at - 60) : at]) for at in _finds(text, pattern))


def _finds(text: str, pattern: str) -> list[int]:
    return [found.start() for found in re.finditer(rf"(?<!\w)(?:{pattern})(?!\w)", text)]


def _in_digits(text: str) -> str:
    """Turn "fifty-six" into 56, and "one hundred and twenty" into 120."""
    units = "|".join(_NUMBERS.split()[1:10])
    text = re.sub(
        rf"\b({'|'.join(_TENS)})[ -]({units})\b", lambda m: _DIGITS[m[1]][0] + _DIGITS[m[2]], text
    )
    text = re.sub(r"[a-z]+", lambda word: _DIGITS.get(word[0], word[0]), text)
    hundreds = r"\b(\d) hundred(?: (?:and )?(\d\d?)\b)?"
    return re.sub(hundreds, lambda found: f"{found[1]}{found[2] or '':0>2}", text)


def _time(found: re.Match[str]) -> str:
    hour, half = int(found[1]), found[3] or found[4]
    if half:
        hour = hour % 12 + (12 if half == "p" else 0)
    elif hour < 7 and len(found[1]) == 1:  # as in "1:30 to 2:15 pm": nothing is on at night
        hour += 12
    return f" t{hour:02}{found[2] or '00'} "


def with_decimals(text: str) -> str:
    """Make 12.5 and 12.50 one and the same word, which is not 12, and not a time of day."""
    return re.sub(
        r"(?<=\d)\.(\d+)", lambda found: f"p{found[1]}".rstrip("0").removesuffix("p"), text
    )
