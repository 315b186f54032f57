"""Read a question by its keywords. The words that are left over are its subject."""

import re
from dataclasses import dataclass

from agentlab import conference
from agentlab.conference.explore import words
from agentlab.conference.search import plain
from agentlab.servers.practice.english import FILLER, stems

_ID = r"\b(?:s|session |talk )(\d{1,6})\b"
_ORDINAL = "first|second|third|fourth|fifth|last|1st|2nd|3rd|4th|5th"
_DAY = rf"\bday ?(\d{{1,6}}|one|two|three|four|five)\b|\b({_ORDINAL}) day\b"
_FACTS = words.SESSION_FACTS | words.PERSON_FACTS
_KNOWN = " ".join(
    [
        *_FACTS.values(),
        *words.LEVELS.values(),
        *(words.EVENT, words.SESSION, words.SPEAKING, words.COUNT, FILLER),
    ]
)


@dataclass(frozen=True)
class Question:
    text: str  # in lower case, less its punctuation, ids and day
    ids: list[str]
    day: str | None
    level: str | None
    facts: set[str]  # what it asks for: keys of SESSION_FACTS and PERSON_FACTS
    subject: list[str]  # a name, a title, a topic, or words that we do not understand

    def has(self, *vocabularies: str) -> bool:
        return any(among(word, " ".join(vocabularies)) for word in self.text.split())

    @property
    def lead(self) -> str:
        """The word before the subject."""
        padded = ["", *self.text.split()]
        return padded[padded.index(self.subject[0]) - 1] if self.subject else ""

    @property
    def mentions_sessions(self) -> bool:
        return bool(self.ids) or self.has(words.SESSION, words.KINDS, words.SPEAKING)


def read(typed: str) -> Question:
    text = re.sub(r"\b(lumen )?ai (?=summit|conference)", "", plain(typed))
    ids = [f"S{int(number):02}" for number in re.findall(_ID, text)]
    days = {_day(a or b) for a, b in re.findall(_DAY, text)}
    text = " ".join(re.sub(f"{_ID}|{_DAY}", "", text).split())
    levels = keys(text, words.LEVELS)
    return Question(
        text,
        ids=list(dict.fromkeys(ids)),
        day=days.pop() if len(days) == 1 else None,
        level=levels[0] if len(levels) == 1 else None,
        facts=facts_in(text),
        subject=[word for word in text.split() if not among(word, _KNOWN)],
    )


def _day(word: str) -> str:
    if word == "last":
        return conference.load().choices("day")[-1]
    return f"Day {next(iter(keys(word, words.DAYS)), word)}"


def facts_in(text: str) -> set[str]:
    facts = set(keys(text, _FACTS))
    if last := words.LAST_WORDS.get(text.rpartition(" ")[2]):
        facts.add(last)
    if "organisation" in facts and "room" not in text:  # "Where does she work?"
        facts.discard("room")
    if facts & {"start", "end"}:  # "When does it start?" asks for one time
        facts.discard("time")
    return facts


def keys(text: str, table: dict[str, str]) -> list[str]:
    """Return the table's keys that a word of the text calls up."""
    return [key for key, cues in table.items() if any(among(word, cues) for word in text.split())]


def among(word: str, vocabulary: str) -> bool:
    return not {word, word.removesuffix("s")}.isdisjoint(vocabulary.split())


def mentions(text: str, subject: list[str]) -> bool:
    return stems(" ".join(subject)) <= stems(plain(text))
