"""Module 08: show the answer as it arrives. The lesson is modules/08-streaming.md."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import httpx

from agentlab import console, llm, tools
from agentlab.wire import trace

Json = dict[str, Any]

SYSTEM = "You are the assistant for the Lumen AI Summit. Use the tools to look up facts."
MAX_ROUNDS = 5
UNFINISHED = (None, "length", "content_filter", "error")  # finish reasons of half a reply


def read_events(lines: Iterable[str]) -> Iterator[Json]:
    """Turn the lines of a stream into chunks, each as soon as its line arrives."""
    # TODO 1: Skip each line that does not start with "data:". Take that prefix off the
    # others, and strip the rest. Stop at "[DONE]". Otherwise yield it, parsed as JSON.
    for line in lines:
        if not line.startswith("data:"):
            continue
        data = line.removeprefix("data:").strip()
        if data == "[DONE]":
            return
        yield json.loads(data)


def read_reply(chunks: Iterable[Json]) -> Json:
    """Print the text as it arrives, and return the whole message, as llm.chat would."""
    text, finish_reason = "", None
    calls: dict[int, Json] = {}
    extras = Extras()
    with console.streaming() as show:
        for chunk in chunks:
            if chunk.get("error"):  # the status was sent long ago, so a late fault comes this way
                raise llm.LLMError(f"The server gave up. Ask again. It said: {chunk['error']}")
            if not chunk.get("choices"):  # it may hold only token counts
                continue
            finish_reason = chunk["choices"][0].get("finish_reason") or finish_reason
            delta = chunk["choices"][0].get("delta") or {}
            extras.keep_fields(delta)

            # TODO 2: If delta has any "content", pass it to show(), and add it to `text`.
            piece = delta.get("content")
            if piece:
                show(piece)
                text += piece

            for fragment in delta.get("tool_calls") or []:
                index = take_index(fragment, calls)
                extras.keep_signature(index, fragment)
                if fragment.get("function") is not None:
                    add_fragment(calls, index, fragment)

    return whole_reply(text, extras.signed(calls), finish_reason) | extras.fields


def add_fragment(calls: dict[int, Json], index: int, fragment: Json) -> None:
    """Add one fragment to the call that it belongs to, calls[index]."""
    # TODO 3: If the index is new, this fragment has the id and the name: keep it as the call.
    # Otherwise add the fragment's "arguments" to the end of that call's. Either may have none.
    piece = fragment["function"].get("arguments") or ""
    if index not in calls:
        calls[index] = fragment
        calls[index]["function"]["arguments"] = piece
    else:
        calls[index]["function"]["arguments"] += piece


def whole_reply(text: str, calls: dict[int, Json], finish_reason: str | None) -> Json:
    """Make one message of the text and the calls, once the stream has ended."""
    # TODO 4: If finish_reason is in UNFINISHED, raise llm.LLMError. Tell the user what happened.
    if finish_reason in UNFINISHED:
        raise llm.LLMError(f"The reply stopped early (finish reason: {finish_reason}). Ask again.")

    reply = {"role": "assistant", "content": text}
    return {**reply, "tool_calls": list(calls.values())} if calls else reply


def stream_lines(messages: list[Json], **more: str) -> Iterator[str]:
    """Send module 01's POST with "stream" on, and yield each line of the response."""
    server = llm.connect()
    if server.provider == "deepseek":
        messages = [with_reasoning(message) for message in messages]
    body = {"model": server.model, "messages": messages, "tools": tools.SCHEMAS, "stream": True}
    with httpx.stream(
        "POST",
        f"{server.base_url}/chat/completions",
        json=body | more,
        headers=server.headers,
        timeout=300,
        trust_env=not server.is_local,
    ) as response:
        trace.sent(response.request)  # `trace` prints only if you run with --wire
        if not response.is_success:
            response.read()  # the body says what went wrong
            if "reasoning_effort" in response.text and not more:
                # Some of OpenAI's models take tools only if they are told not to think.
                yield from stream_lines(messages, reasoning_effort="none")
                return
            response.raise_for_status()
        rest = ""
        for received in response.iter_text():  # the network may cut a line anywhere
            *lines, rest = (rest + received).split("\n")
            for line in lines:
                trace.log.debug("%s", line)
                yield line


def answer(question: str) -> str:
    messages: list[Json] = [
        {"role": "system", "content": SYSTEM},
        {"role": "user", "content": question},
    ]
    for _ in range(MAX_ROUNDS):
        reply = read_reply(read_events(stream_lines(messages)))
        if not reply.get("tool_calls"):
            return str(reply["content"])
        messages.append(reply)
        for call in reply["tool_calls"]:
            name, arguments = call["function"]["name"], call["function"]["arguments"]
            console.tool(name, arguments)
            result = tools.execute(name, arguments)
            console.result(result)
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    console.note("No more tools. Asking for an answer from the results so far.")
    with console.streaming() as show:
        reply = llm.chat(messages, on_text=show)  # the library's way to stream
    return reply["content"] or "I ran out of rounds."


# ---- Where providers differ. You need none of this for the TODOs. ----


def take_index(fragment: Json, calls: dict[int, Json]) -> int:
    """Gemini sends no index. There, a name starts a new call, and the rest is for the latest."""
    index: int | None = fragment.pop("index", None)
    if index is not None:
        return index
    has_name = (fragment.get("function") or {}).get("name")
    return len(calls) if has_name else max(calls, default=0)


class Extras:
    """What a thinking model sends beside its reply. Its provider wants that back, unchanged."""

    def __init__(self) -> None:
        self.fields: Json = {}
        self.signatures: dict[int, Json] = {}

    def keep_fields(self, delta: Json) -> None:
        """Keep only a field that came, because other providers refuse it."""
        for name, empty in (("reasoning_content", ""), ("reasoning_details", [])):
            if name in delta:
                self.fields[name] = self.fields.get(name, empty) + (delta[name] or empty)
        if delta.get("extra_content"):
            self.fields["extra_content"] = delta["extra_content"]

    def keep_signature(self, index: int, fragment: Json) -> None:
        """Gemini signs a call, sometimes in a fragment that holds nothing else."""
        if fragment.get("extra_content"):
            self.signatures[index] = {"extra_content": fragment["extra_content"]}

    def signed(self, calls: dict[int, Json]) -> dict[int, Json]:
        return {index: call | self.signatures.get(index, {}) for index, call in calls.items()}


def with_reasoning(message: Json) -> Json:
    """DeepSeek wants this field in each of its replies, even one in which it did not think."""
    return {"reasoning_content": ""} | message if message["role"] == "assistant" else message


if __name__ == "__main__":
    console.run(answer)
