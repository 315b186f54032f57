"""Say whose a submission is. Where two people fit, it is nobody's."""

import re
import unicodedata
from collections.abc import Sequence

from agentlab.classroom.grading import names
from agentlab.classroom.grading.names import Label
from agentlab.classroom.grading.roster import Entry, Roster

_ADVICE = "Put it in a folder that has the right learner's id as its name."


class Unmatched(Exception):
    """The message says why, and what to do."""


class Matcher:
    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self._by_name: dict[str, set[Entry]] = {}
        self._by_id: dict[str, set[Entry]] = {}
        for entry in roster:
            for form in _forms(entry.name):
                self._by_name.setdefault(form, set()).add(entry)
            for alias in entry.aliases:
                self._by_id.setdefault(alias.casefold(), set()).add(entry)

    def owner(self, outer: str, given: str, label: Label | None, is_folder: bool) -> Entry:
        """`outer` is the name on the file or folder, and `given` is the one inside the zip."""
        if label and label.lms == self._roster.lms:  # then its number settles it, and no name does
            return _only([each for each in self._roster if each.lms_id == label.id])
        if is_folder and not label and len(chosen := self._with_id(outer)) == 1:
            return _only(list(chosen))
        outside, inside = self.called(outer), self.called(given)
        if label and len(outside) > 1:  # a plain list may have the ids that the LMS uses
            outside = outside & self._with_id(label.id) or outside
        if outside and inside and not outside & inside:
            raise Unmatched(f"It is labelled {outer}, but was made by {given}. {_ADVICE}")
        return _only(list(outside & inside or outside or inside))

    def called(self, text: str) -> set[Entry]:
        """Return everyone who has this id, or this whole name. Part of a name fits nobody."""
        letters = "".join(names.words(text.casefold()))
        by_name = self._by_name.get(letters) or self._by_name.get(_without_accents(letters), set())
        return self._with_id(text) | by_name

    def _with_id(self, text: str) -> set[Entry]:
        return self._by_id.get(text.casefold(), set())


def _only(fits: Sequence[Entry]) -> Entry:
    if not fits:
        raise Unmatched(f"It fits nobody on the roster. {_ADVICE}")
    if len(fits) > 1:
        people = " or ".join(sorted(each.title for each in fits))
        raise Unmatched(f"It could be {people}. {_ADVICE}")
    return fits[0]


def _forms(name: str) -> set[str]:
    """Return "adalovelace" and "lovelaceada", as either part may come first."""
    words = names.words(name.casefold())
    turned = {"".join(words[start:] + words[:start]) for start in range(len(words))}
    return turned | set(map(_without_accents, turned))


def _without_accents(text: str) -> str:
    """Only those of Latin, Greek and Cyrillic letters. In other scripts, a mark is no ornament."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))
    return unicodedata.normalize("NFC", bare)
