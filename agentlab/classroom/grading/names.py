"""Read a learner's name out of the file name that a learning management system gave their work."""

import re
import unicodedata
from typing import NamedTuple

_PATTERNS = [
    # Moodle: Ada Lovelace_12345_assignsubmission_file_work.zip
    r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_[a-z]+_?(?P<file>.*)",
    # Blackboard: Homework 1_alovelace_attempt_2026-01-31-09-30-00_work.zip
    r".+_(?P<name>[^_]+)_attempt_(?P<id>\d{4}(?:-\d\d){5})_?(?P<file>.*)",
    # Brightspace: 12345-67890 - Ada Lovelace - Jan 31, 2026 930 AM - work.zip
    r"(?P<id>\d+-\d+) - (?P<name>.+?) - .+?(?: - (?P<file>.+))?",
    # Canvas: lovelaceada_LATE_12345_678901_work.zip
    r"(?P<name>[^_ ]+)(?:_(?:LATE|late))?_(?P<id>\d+)_\d{3,}_(?P<file>.+)",
]


class Label(NamedTuple):
    name: str
    id: str  # tells apart two learners with one name
    file: str  # what the learner called it, if that is known


def from_lms(file_name: str) -> Label | None:
    for pattern in _PATTERNS:
        if found := re.fullmatch(pattern, file_name):
            return Label(tidy(found["name"]), found["id"], found["file"] or "")
    return None


def tidy(name: str) -> str:
    """Return the name on one line, and with its accents joined, which macOS stores apart."""
    return unicodedata.normalize("NFC", " ".join(name.split()))
