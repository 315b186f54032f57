"""Count letters. A model reads pieces of words, not letters, so it counts them badly."""

import unicodedata
from collections import Counter

from agentlab.registry import tool


@tool
def letter_frequency(text: str) -> dict[str, int]:
    """Count how often each letter is in a text, ignoring case. A letter not listed has 0.

    Args:
        text: The word or text to count in.
    """
    # An accented letter can be stored as one character or as two. NFC joins the two.
    letters = filter(str.isalpha, unicodedata.normalize("NFC", text))
    return dict(sorted(Counter(map(_folded, letters)).items()))


def _folded(letter: str) -> str:
    folded = letter.casefold()
    return folded if len(folded) == 1 else letter.lower()[0]  # casefold makes a German ß into ss
