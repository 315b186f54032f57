"""Loose rules for the questions about the summit that no script matches.

Every word of a question must be in words.py or turn up in a tool's result. If one does
neither, the question is about something else, and is refused.
"""

import re

from agentlab.servers.practice.explore import programme, venue, words
from agentlab.servers.practice.explore.reading import read
from agentlab.servers.practice.script import LONGEST, Play, Script, Turn

EXAMPLES = (  # for a refusal to suggest
    "When does S05 start?",
    "Which room is S18 in?",
    "How many talks are on day two?",
    "Who gives the talk on privacy?",
    "Where does Kenji work?",
    "When does Mateo speak?",
    "Is there vegan food?",
    "How do I get to the venue?",
    "How many seats are in the room for S03?",
    "Which company is the speaker of the talk on LoRA from?",
)

# These have the summit's words in them, but are about the model, or ask what a word means.
_ELSEWHERE = re.compile(
    r"help$|are you |(can|do) you (talk|speak|help( me)?$)"
    r"|(what is|what s|how does) an? \w+( work)?$"
)


def find(typed: str) -> tuple[Script, dict[str, str]] | None:
    """Return the rules as a script, if the question gives them something to go on."""
    if len(typed) > LONGEST:
        return None
    question = read(typed)
    if _ELSEWHERE.match(question.text) or "".join(question.subject).isdigit():  # "7 times 8"
        return None
    if question.subject:
        asks = any([question.facts, question.mentions_sessions, question.has("about")])
    else:
        asks = any([question.ids, question.day, question.level, question.has(words.SESSION)])
    return (_SCRIPT, {"question": typed}) if asks or venue.topics(question) else None


def _explore(turn: Turn) -> Play:
    question = read(turn.slots["question"])
    rule = venue.answer if venue.topics(question) else programme.answer
    return (yield from rule(question, turn.tools))


_SCRIPT = Script(EXAMPLES[0], re.compile("(?P<question>.+)"), None, _explore)
