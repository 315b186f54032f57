"""Say in three lines that a question is not understood, and what to ask instead."""

from collections.abc import Generator
from difflib import SequenceMatcher

from agentlab.servers.practice import direct, explore
from agentlab.servers.practice.explore.reading import stems
from agentlab.servers.practice.explore.words import FILLER
from agentlab.servers.practice.script import LONGEST, NotUnderstood, Turn, find, known

_WIDTH = 80


def refuse(question: str, usable: frozenset[str], any_offered: bool) -> str:
    first, second, *rest = _nearest(question[:LONGEST], usable)
    if len(suggestion := f'Try "{first}" or "{second}"') > _WIDTH:
        suggestion, rest = f'Try "{first}"', [second]
    last = f"Or use any tool on offer: {direct.FORM}" if any_offered else f'Or "{rest[0]}"'
    return f"I am a script, not a language model. I cannot answer that.\n{suggestion}\n{last}"


def _nearest(question: str, tools: frozenset[str]) -> list[str]:
    """Rank the known questions: those that the tools can serve first, then by shared words."""
    asked = stems(question) - stems(FILLER)

    def rank(example: str) -> tuple[bool, int, bool, float]:
        needs = _needs(example, tools)
        spelling = SequenceMatcher(None, question.lower(), example.lower()).ratio()
        return needs <= tools, len(asked & stems(example)), bool(needs), spelling

    examples = [each.example for each in known() if each.suggest]
    return sorted([*examples, *explore.EXAMPLES], key=rank, reverse=True)


def _needs(example: str, tools: frozenset[str]) -> set[str]:
    """Start an example's script, to see which tools it asks for first."""
    unservable = {""}  # no tool has this name
    if not (found := find(example) or explore.find(example)):
        return unservable
    script, slots = found
    request = {"messages": [{"role": "user", "content": example}]}
    # With no tools at all, some scripts make an answer up. That is not serving the question.
    play = script.function(Turn(request, slots, [], tools | unservable))
    try:
        return {name for name, _ in next(play)} if isinstance(play, Generator) else set()
    except StopIteration:
        return set()
    except NotUnderstood:
        return unservable
