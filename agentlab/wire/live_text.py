"""Pass on a streamed answer as it arrives, and hold back what may be reasoning or a call."""

import re
from collections.abc import Callable

_MARKS = ("<think>", "</think>", "<tool_call>", "<function=", "<|")
_ANY_MARK = re.compile("|".join(map(re.escape, _MARKS)))


class LiveText:
    """It only decides what is safe to show early. `text.split` has the last word, in `finish`."""

    def __init__(self, on_text: Callable[[str], object], has_tools: bool, thinking: bool) -> None:
        self.shown = ""
        self.thinking = thinking  # true while we wait for </think>
        self._on_text = on_text
        self._call_starts = ("{", "[", "`") if has_tools else ()
        self._pending = ""
        self._trim = False
        self._holding = False

    def add(self, piece: str) -> None:
        self._pending += piece
        if self._holding or (not self.shown and not self._answer_has_begun()):
            return
        if mark := _ANY_MARK.search(self._pending):
            self._holding, safe = True, mark.start()
        else:  # a tag may be split between two pieces
            safe = self._pending.rfind("<")
            if safe < 0 or not any(m.startswith(self._pending[safe:]) for m in _MARKS):
                safe = len(self._pending)
        self._show(self._pending[:safe])
        self._pending = self._pending[safe:]

    def finish(self, answer: str) -> None:
        """Show whatever part of the final answer was held back."""
        for shown in (self.shown, self.shown.lstrip()):
            if answer.startswith(shown):
                return self._show(answer[len(shown) :])
        if answer != self.shown.strip():  # what we showed turned out to be reasoning
            self._show(f"\n{answer}")

    def _answer_has_begun(self) -> bool:
        if self._pending.lstrip().startswith("<think>"):
            self.thinking = True
        if self.thinking:
            closing = re.search(r"(?<!`)</think>", self._pending)
            if not closing:
                return False
            self._pending, self.thinking, self._trim = self._pending[closing.end() :], False, True
        start = self._pending.lstrip()
        if self._trim:
            self._pending = start
        if start.startswith(self._call_starts):
            # This may be a call written as bare JSON, or just "[1] ..." or a block of code.
            head = "".join(start[:200].split()).lstrip("`").removeprefix("json").lstrip("[")
            return not (head.startswith('{"') or '{"'.startswith(head) or "json".startswith(head))
        return not "<think>".startswith(start)

    def _show(self, text: str) -> None:
        if text:
            self.shown += text
            self._on_text(text)
