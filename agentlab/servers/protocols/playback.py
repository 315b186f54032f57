"""Regroup a stream's chunks into blocks of thinking, text and calls, as both protocols want."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from typing import NamedTuple

from agentlab.servers.chat import Json


class Block(NamedTuple):
    kind: str  # "thinking", "text" or "call"
    call_id: str = ""
    name: str = ""


class Playback:
    def __init__(self, chunks: Iterable[Json], thinks: bool) -> None:
        rest = iter(chunks)
        self._chunks = chain([next(rest)], rest)  # while a refusal can still set the status
        self._thinks = thinks
        self.finish_reason: str | None = None  # known at the end. None: the stream was cut.
        self.usage: Json = {}

    def blocks(self) -> Iterator[tuple[Block, Iterator[str]]]:
        """Yield each block, with the pieces of its text or its arguments."""
        for block, pairs in groupby(self._pieces(), key=lambda pair: pair[0]):
            yield block, (piece for _, piece in pairs if piece)

    def _pieces(self) -> Iterator[tuple[Block, str]]:
        if self._thinks:  # even with no words to show, there is a signature to give back
            yield Block("thinking"), ""
        call = Block("call")
        for chunk in self._chunks:
            self.usage = chunk.get("usage") or self.usage
            for choice in chunk.get("choices", ()):
                self.finish_reason = choice.get("finish_reason") or self.finish_reason
                delta = choice["delta"]
                for kind, field in (("thinking", "reasoning_content"), ("text", "content")):
                    if delta.get(field):
                        yield Block(kind), delta[field]
                for fragment in delta.get("tool_calls") or ():
                    function = fragment["function"]
                    if function.get("name"):
                        call = Block("call", fragment["id"], function["name"])
                    yield call, function.get("arguments") or ""


def thinking_switch(is_on: bool, effort: object) -> Json:
    """Return the field from which our own servers read how much to think."""
    return {"chat_template_kwargs": {"enable_thinking": is_on, "low_effort": effort == "low"}}
