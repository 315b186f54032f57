"""Derive a variant's choices from a learner's id.

A class is graded weeks after its work was handed out, perhaps by a later release. So what
these functions return for an id is fixed: a change needs a new SCHEME, beside this one.
"""

import hashlib
import unicodedata
from collections.abc import Iterable, Sequence
from typing import TypeVar

from agentlab.errors import AgentlabError

SCHEME = 1
_LETTERS = "bcdfghjkmnpqrstvwxz23456789"  # no vowel, so no word, and nothing that looks like 0 or 1
_LENGTH = 6
TAG = f"[{_LETTERS}]{{{_LENGTH}}}"

T = TypeVar("T")


def choose(id: str, purpose: str, options: Sequence[T]) -> T:
    """Use a hash, because `random` may choose otherwise in another version of Python."""
    learner = unicodedata.normalize("NFC", id.strip().lower())
    digest = hashlib.sha256(f"{SCHEME}\n{purpose}\n{learner}".encode()).digest()
    return options[int.from_bytes(digest, "big") % len(options)]


def tag_of(id: str) -> str:
    """Return the mark that ends each of this learner's names. There are 387 million."""
    return "".join(choose(id, f"tag {place}", _LETTERS) for place in range(_LENGTH))


def require_distinct(ids: Iterable[str]) -> None:
    """Stop if two learners would share a tag, as in one of 8,000 classes of 300."""
    owners: dict[str, str] = {}
    for id in ids:
        if (tag := tag_of(id)) in owners:
            raise AgentlabError(
                f"The ids {owners[tag]!r} and {id!r} give the same variant.\n"
                "Change one of them in the roster, and grade with that same roster."
            )
        owners[tag] = id
