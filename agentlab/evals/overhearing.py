"""Learn which tools an agent used from the requests that it sends, whatever loop it has."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise

from agentlab.loop import Call
from agentlab.schema.arguments import parse_arguments
from agentlab.wire import trace
from agentlab.wire.providers import Json


@contextmanager
def calls_into(heard: list[Call]) -> Iterator[None]:
    """Inside the block, add each call to `heard` when its result is first sent to the model."""
    known = set()

    def listen(body: Json) -> None:
        for call in _calls_in(body.get("messages", [])):  # a Responses request by hand has none
            # Not the id alone: an agent that holds two conversations may meet it in both.
            if (key := (call.id, call.name, str(call.arguments))) not in known:
                known.add(key)
                heard.append(call)

    trace.listeners.append(listen)
    try:
        yield
    finally:
        trace.listeners.remove(listen)


def _calls_in(messages: list[Json]) -> Iterator[Call]:
    """Yield the calls that were answered since the last question."""
    asked: dict[str | None, Json] = {}
    this_round = 0
    for message in messages[_last_question(messages) :]:
        if calls := message.get("tool_calls"):
            asked = {call.get("id"): call["function"] for call in calls}
            this_round += 1
        elif message.get("role") == "tool" and (id := message.get("tool_call_id", "")) in asked:
            name, arguments = asked[id]["name"], parse_arguments(asked[id]["arguments"])
            yield Call(id, name, arguments, str(message["content"]), this_round)


def _last_question(messages: list[Json]) -> int:
    """A user's message right after a result is no question, but a loop's "answer now"."""
    roles = enumerate(pairwise(message.get("role") for message in messages), start=1)
    return max((at for at, (last, role) in roles if role == "user" and last != "tool"), default=0)
