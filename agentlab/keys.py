"""Spot a key in whatever is about to be shown, saved or handed to someone else."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress

from agentlab import settings

_HIDDEN = "[key hidden]"

# A key starts a word, unlike the "sk-" in "task-". An escape also ends the word before it:
# the \n or the colour code in a notebook's output, or the %20 in an address.
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=[\[;\d]\dm)|(?<=%[0-9A-F]{2}))"
_KEY_START = settings.KEY_START.removeprefix(r"\b")
# A well-known start, and then at least 30 characters with a digit among them.
_SHAPE = rf"(?={_KEY_START}){_WORD_START}{_KEY_START}(?=[\w-]{{0,200}}\d)[\w-]{{30,}}"

# Not settings.parse, which gives up on a broken line. A key behind a # counts too.
_SETTING = re.compile(
    r"""(?: (?:key|token|secret)[ \t]*= | _(?:key|token|secret)[ \t:] )
        [ \t=:"'\u2018\u201c]*+ (?!https?:) ([^\s"'\\\u2019\u201d&#;,]+)
    | ^[ \t"']*+ (?=.*\d) ([\w.-]{16,}) [ \t\r"']*$  # a key on a line of its own
    | ://[^\s:/@]*+: ([^\s@/"\\]+) @  # a password in an address""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)


def hide(text: str) -> str:
    """Return the text without the user's keys, or anything in the shape of a well-known one."""
    return _pattern().sub(_HIDDEN, text)


def hide_one(text: str, key: str | None) -> str:
    """Return the text without the key of one request, which may be in no setting."""
    if not key:
        return text
    if len(key) < 8:  # "x" and "ollama" are also words, so hide them only where called a key
        quoted = rf"""((?i:key|token|bearer)(?: provided)?[ :='"\\]+){re.escape(key)}(?![\w-])"""
        return re.sub(quoted, rf"\1{_HIDDEN}", text)

    def if_ours(starred: re.Match[str]) -> str:
        return (
            _HIDDEN
            if starred[0].startswith(key[:3]) or starred[0].endswith(key[-3:])
            else starred[0]
        )

    # Providers quote a wrong key with its middle starred out. Its ends are still a part of it.
    return re.sub(r"(?<![\w*-])[\w-]*+\*{4,}[\w-]*", if_ours, text.replace(key, _HIDDEN))


def first_place(files: Mapping[str, bytes]) -> str | None:
    """Say where the first key in these files is, such as "agent.py:12", without showing it."""
    key = _pattern()
    for name, content in files.items():
        if key.search(name):
            return f"The name of {hide(name)}"
        if found := key.search(text := _legible(content)):
            line = text.count("\n", 0, found.start()) + 1
            return f"{name}:{line}"
    return None


def _pattern() -> re.Pattern[str]:
    longest_first = sorted(_own(), key=len, reverse=True)
    return re.compile("|".join([*map(re.escape, longest_first), _SHAPE]), re.ASCII)


def _own() -> set[str]:
    """Return the keys in the shell and in `.env`, whether or not they are the ones in use."""
    text = "".join(f"{name}={value}\n" for name, value in os.environ.items())
    with suppress(OSError):  # the current folder has been deleted
        file = settings.env_file()
        text += f"{file.text}\n{_legible(file.content)}"
    # `>>` joins two settings if the first had no line break, so read them apart as well.
    text += "\n" + re.sub(r"(?<![A-Z])[A-Z]++_[A-Z_]++=", r"\n\g<0>", text)
    values = {"".join(groups) for groups in _SETTING.findall(text)}
    # Short ones without a digit are stand-ins, such as "ollama", and also ordinary words.
    return {each for each in values if len(each) >= (8 if re.search(r"\d", each) else 16)}


def _legible(content: bytes) -> str:
    """Keys are ASCII, which UTF-16 and UTF-32 only pad with zeros. One file may mix all three."""
    padded = rb"(?:[^\0]\0{1,3}){4,}"
    narrow = re.sub(padded, lambda run: b" " + run[0].replace(b"\0", b""), content)
    return narrow.decode("utf-8-sig", "replace")
