"""Read a learner's name out of the file name that an LMS gave their work, and make one for it."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

CANVAS, MOODLE = "Canvas", "Moodle"

_PATTERNS = {
    # Ada Lovelace_12345_assignsubmission_file_work.zip
    MOODLE: r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_[a-z]+_?(?P<file>.*)",
    # Homework 1_alovelace_attempt_2026-01-31-09-30-00_work.zip
    "Blackboard": r".+_(?P<name>[^_]+)_attempt_(?P<id>\d{4}(?:-\d\d){5})_?(?P<file>.*)",
    # 12345-67890 - Ada Lovelace - Jan 31, 2026 930 AM - work.zip
    "Brightspace": r"(?P<id>\d+-\d+) - (?P<name>.+?) - .+?(?: - (?P<file>.+))?",
    # lovelaceada_LATE_12345_678901_work.zip
    CANVAS: r"(?P<name>[^_ ]*)(?P<late>_LATE|_late)?_(?P<id>\d+)_\d{3,}_(?P<file>.+)",
}
_LONGEST = 50  # characters of a file's name. Each can take 4 of the 255 bytes that disks allow.
_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)  # no file's name, on Windows


class Label(NamedTuple):
    name: str
    id: str  # tells apart two learners with one name
    file: str  # what the learner called it, if that is known
    lms: str
    is_late: bool


def from_lms(file_name: str) -> Label | None:
    for lms, pattern in _PATTERNS.items():
        if found := re.fullmatch(pattern, file_name):
            name, is_late = tidy(found["name"]) or found["id"], bool(found.groupdict().get("late"))
            return Label(name, found["id"], found["file"] or "", lms, is_late)
    return None


def tidy(name: str) -> str:
    """Return the name on one line, and with its accents joined, which macOS stores apart."""
    return unicodedata.normalize("NFC", " ".join(name.split()))


def words(name: str) -> list[str]:
    """Return the runs of letters and digits, with the marks that many scripts write vowels as."""
    plain = unicodedata.normalize("NFKC", name)
    return "".join(
        each if unicodedata.category(each)[0] in "LMN" else " " for each in plain
    ).split()


def for_files(people: Sequence[str]) -> list[str]:
    """Return a name for each one's file or folder. None is a path, and no two are alike."""
    stems: dict[str, str] = {}
    for name in people:
        stem = first = "-".join(words(name))[:_LONGEST] or "learner"
        number = 1
        while stem.casefold() in stems or _DEVICE.fullmatch(stem):
            number += 1
            stem = f"{first}_{number}"
        stems[stem.casefold()] = stem
    return list(stems.values())
