"""The practice model's loose rules, for questions about the summit that no script matches.

Every word of a question must be filler, be in words.py, or turn up in a tool's result. If one is
none of these, the question is about something else, and is refused.
"""

import re

from agentlab.conference.explore import programme, venue, words
from agentlab.conference.explore.reading import read
from agentlab.servers.practice.script import Play, Turn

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

ANY_EVENT = (  # in their place, for an imported conference
    "When does S01 start?",
    "Which room is S01 in?",
    "How many talks are on day one?",
    "Who gives the first talk?",
)

# These have the summit's words in them, but are about the model, or ask what a word means.
_ELSEWHERE = re.compile(
    r"help$|are you |(can|do) you (talk|speak|help( me)?$)"
    r"|(what is|what s|how does) an? \w+( work)?$"
)


def understands(typed: str) -> bool:
    """Say whether the question gives the rules something to go on."""
    question = read(typed)
    if _ELSEWHERE.match(question.text) or "".join(question.subject).isdigit():  # "7 times 8"
        return False
    if question.subject:
        asks = any([question.facts, question.mentions_sessions, question.has("about")])
    else:
        asks = any([question.ids, question.day, question.level, question.has(words.SESSION)])
    return asks or bool(venue.topics(question))


def answer(turn: Turn) -> Play:
    question = read(turn.slots["question"])
    rule = venue.answer if venue.topics(question) else programme.answer
    return (yield from rule(question, turn.tools))
