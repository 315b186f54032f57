"""Pass on a streamed answer as it arrives, and hold back what may be reasoning or a call."""

import re
from collections.abc import Callable

from agentlab.schema.arguments import whole_characters

_MARKS = ("<think>", "</think>", "<tool_call>", "<call>", "<function=", "<|")
_ANY_MARK = re.compile("|".join(map(re.escape, _MARKS)))
_THINK_END = re.compile("[^`]</think>")


class LiveText:
    """It only decides what is safe to show early. `text.split` has the last word, in `finish`."""

    def __init__(self, on_text: Callable[[str], object], has_tools: bool, thinking: bool) -> None:
        self.shown: list[str] = []
        self._on_text, self._has_tools = on_text, has_tools
        self._thinking = thinking  # true while we wait for </think>
        self._blank = True  # nothing but white space has come
        self._holding = False  # the rest must wait for `finish`
        self._pending = ""  # not yet known to be safe
        self._spaces: list[str] = []  # shown only if more words follow

    def add(self, piece: str, reasoning_apart: bool = False) -> None:
        """`reasoning_apart`: the server has sent reasoning in a field of its own."""
        if self._blank and reasoning_apart:
            self._thinking = False
        self._blank = self._blank and not piece.strip()
        if self._holding or self._blank:
            return
        self._pending += piece
        if not self.shown and not self._answer_has_begun():
            return
        if mark := _ANY_MARK.search(self._pending):
            self._holding, safe = True, mark.start()
        else:
            safe = _safe_length(self._pending)
        text, self._pending = self._pending[:safe], self._pending[safe:]
        if words := text.rstrip():
            self._show("".join(self._spaces) + whole_characters(words))
            self._spaces.clear()
        self._spaces.append(text[len(words) :])

    def finish(self, answer: str) -> None:
        """Show whatever part of the final answer was held back."""
        shown = "".join(self.shown)
        if not answer.startswith(shown):  # a late </think>: what we showed was reasoning
            self._show(f"\n{answer}")
        elif rest := answer[len(shown) :]:
            self._show(rest)

    def _answer_has_begun(self) -> bool:
        if self._thinking or self._pending.lstrip().startswith("<think>"):
            closing = _THINK_END.search(self._pending)
            self._thinking = not closing
            if not closing:
                self._pending = self._pending[-len("</think>") :]  # the tag may be split
                return False
            self._pending = self._pending[closing.end() :]
        start = self._pending = self._pending.lstrip()
        if self._has_tools and start.startswith(("{", "[", "`")):
            # This may be a call written as bare JSON, or just "[1] ..." or a block of code.
            head = "".join(start[:200].split()).lstrip("`").removeprefix("json").lstrip("[")
            undecided = '{"'.startswith(head) or "json".startswith(head)
            self._holding = head.startswith('{"') or (undecided and len(start) > 200)
            return not (self._holding or undecided)
        return not "<think>".startswith(start)

    def _show(self, text: str) -> None:
        self.shown.append(text)
        self._on_text(text)


def _safe_length(text: str) -> int:
    """Leave out an ending that the next piece could turn into a tag, or into an emoji."""
    tag = text.rfind("<")
    if tag >= 0 and any(mark.startswith(text[tag:]) for mark in _MARKS):
        return tag
    return len(text) - ("\ud800" <= text[-1:] <= "\udbff")
