"""Say in three lines that a question is not understood, and what to ask instead."""

from collections.abc import Generator
from difflib import SequenceMatcher

from agentlab.servers.practice import direct
from agentlab.servers.practice.english import FILLER, stems
from agentlab.servers.practice.script import LONGEST, NotUnderstood, Script, Turn, blaming, known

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
    scripts = {example: each for each in known() if each.suggest for example in each.examples}

    def rank(example: str) -> tuple[bool, bool, int, bool, float, bool]:
        script = scripts[example]
        needs = _needs(script, example, tools)
        spelling = SequenceMatcher(None, question.lower(), example.lower()).ratio()
        shared = len(asked & stems(example))
        return needs <= tools, script.preferred, shared, bool(needs), spelling, script.exact

    return sorted(scripts, key=rank, reverse=True)


def _needs(script: Script, example: str, tools: frozenset[str]) -> set[str]:
    """Start a script on its example, to see which tools it asks for first."""
    unservable = {""}  # no tool has this name
    request = {"messages": [{"role": "user", "content": example}]}
    with blaming(script.file):
        if (slots := script.match(example)) is None:
            return unservable
        try:
            # With no tools at all, some scripts make an answer up. That does not serve a question.
            play = script.function(Turn(request, slots, [], tools | unservable))
            return {name for name, _ in next(play, [])} if isinstance(play, Generator) else set()
        except NotUnderstood:
            return unservable
