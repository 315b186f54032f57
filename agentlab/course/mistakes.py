"""Tell when two hints are about the same mistake, though their ids and values differ."""

import re

_BLANK = "..."
_LONGEST = 2000  # of a line to read. A hint can quote whatever a learner's code sent.

_STRING = re.compile(r"""(?<!\w)b?(?:'(?:[^'\\]|\\.)*'(?!\w)|"(?:[^"\\]|\\.)*")""")
_FIELD = re.compile(r'"[a-z_]+"')  # such as "content": part of the hint's own wording
_NAME = re.compile(r"'[A-Za-z_][A-Za-z_.]*'")  # as in KeyError: 'content'
_BRACKETS = re.compile(r"\{[^{}]*\}|\[[^\[\]]*\]|<[^<>]*>")
_VARYING = re.compile(
    r"""
      \bcall_[0-9a-f]{8}\b
    | \([0-9a-f]{4}\)                                     # the mark that `unique` adds
    | \b(?:scripted|not-a-real-key)-[0-9a-f]{4}\b
    | (?<!TODO\ )(?<!UTF-)(?<![\w.:/-])-?[\w.:/-]*\d(?:[\w.:/-]*\w)?  # any word with a digit
    """,
    re.VERBOSE,
)
_SEVERAL = re.compile(r"\.\.\.(?:(?:,| and| or)? ?\.\.\.)+")
_NOT_BEGUN = re.compile(r"TODO \d+ is not written yet")


def is_one(hint: str) -> bool:
    """Say whether the hint tells of a mistake, and not just of a TODO that is still to do."""
    return not _NOT_BEGUN.match(hint)


def kind(hint: str) -> str:
    """Return the hint's first line, with the parts that vary from run to run blanked."""
    line = hint.strip().split("\n")[0].strip()[:_LONGEST]
    keep = _NAME if line.startswith("Your code raised") else _FIELD
    line = _STRING.sub(lambda found: found[0] if keep.fullmatch(found[0]) else _BLANK, line)
    while _BRACKETS.search(line):  # from the inside out
        line = _BRACKETS.sub(_BLANK, line)
    return _SEVERAL.sub(_BLANK, _VARYING.sub(_BLANK, line)).replace(_BLANK + ".", _BLANK)
