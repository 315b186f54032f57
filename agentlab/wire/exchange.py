"""One chat request and its reply, with no I/O, so that sync and async code can share it."""

import json
import logging
import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import httpx

from agentlab.errors import LLMError
from agentlab.settings import Settings
from agentlab.wire import adapt, faults, providers, reply, request, stream, trace
from agentlab.wire.live_text import LiveText
from agentlab.wire.server import Server

Json = dict[str, Any]
OnText = Callable[[str], object]

_MAX_RETRIES = 3
_MAX_WAIT_SECONDS = 60
_MAX_REPLY_BYTES = 50_000_000
# A message that contains itself still fails, with a RecursionError.
_ENCODER = json.JSONEncoder(separators=(",", ":"), allow_nan=False, check_circular=False)
_CONTENT_TYPE = (b"Content-Type", b"application/json")
_WRONG_SHAPE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


class Exchange:
    """For each try: `request`, then `feed` for each piece of the body, then `reply`.

    After a fault, `wait_before_retry` says how long to wait, or raises if it is final.
    """

    def __init__(
        self,
        server: Server,
        config: Settings,
        messages: Sequence[Json],
        tools: Sequence[Json] | None,
        on_text: OnText | None,
    ) -> None:
        self.server, self._config, self._on_text = server, config, on_text
        self._wanted = request.build(server, config, messages, tools or (), on_text is not None)
        self._offered = {
            name: tool["function"].get("parameters")
            for tool in self._wanted.get("tools", ())
            if (name := request.schema_name(tool))
        }
        # A chat template can end the prompt with <think>. If the server passes the text on as
        # it is, then reasoning arrives with nothing in front to mark it.
        level = request.thinking_level(server, config)
        thinks = level != "off" and bool(level or providers.GRANITE.search(server.model))
        self._expect_thinking = thinks and providers.PROVIDERS[server.provider].kind == "local"
        self._adapter = adapt.Adapter(server, self._wanted)
        self._retries = 0

    def request(self, client: httpx.Client | httpx.AsyncClient) -> httpx.Request:
        self._received = bytearray()
        self._events, self._assembly = stream.Events(), stream.Assembly(self._offered)
        self._streamed = self._done = False
        self._live = self._on_text and LiveText(
            self._on_text, bool(self._offered), self._expect_thinking
        )
        try:
            content = _ENCODER.encode(self._adapter.body())
        except (TypeError, ValueError, RecursionError) as error:
            raise LLMError(f"The messages or tools cannot be sent as JSON: {error}.") from None
        timeout = httpx.Timeout(self._config.timeout, connect=min(10, self._config.timeout))
        built = httpx.Request(  # quicker than client.build_request, which copies much more
            "POST",
            _chat_url(self.server.base_url),
            content=content,
            headers=[*client.headers.raw, *self.server.headers.raw, _CONTENT_TYPE],
            extensions={"timeout": timeout.as_dict()},
        )
        trace.sent(built)
        return built

    def feed(self, response: httpx.Response, data: bytes) -> None:
        self._received += data
        if len(self._received) > _MAX_REPLY_BYTES:
            raise LLMError(f"The reply is over {_MAX_REPLY_BYTES} bytes. Set AGENTLAB_MAX_TOKENS.")
        if response.is_success and "event-stream" in response.headers.get("Content-Type", ""):
            self._streamed = True  # go by what came: some servers ignore `stream`
            self._take_events(response, data)

    def reply(self, response: httpx.Response) -> reply.Reply:
        trace.received(response, bytes(self._received))
        text = self._received.decode("utf-8-sig", errors="replace")
        if text.lstrip().startswith("{"):  # a gateway may put the wrong Content-Type on a body
            self._streamed = False
        elif not self._streamed and response.is_success and text.lstrip().startswith("data:"):
            self._streamed = True
            self._take_events(response, bytes(self._received))
        if self._streamed:
            self._end_stream(response)
        try:
            body = self._assembly.body() if self._streamed else json.loads(text)
            self._raise_any_error(response, body, text)
            message = reply.read(body, self._offered, self._used_ids(), self._expect_thinking)
        except _WRONG_SHAPE:
            raise faults.from_response(response, text, self.server) from None
        message._origin = self.server.base_url
        self._adapter.keep()
        self._check_forced_call(message)
        if self._live:
            self._live.finish(message["content"] or "")
        return message

    def wait_before_retry(self, error: httpx.HTTPError | faults.Fault) -> float:
        fault = error if isinstance(error, faults.Fault) else faults.from_httpx(error, self.server)
        if self._live and self._live.shown:  # a second try would show the same words again
            raise fault from None
        if self._adapter.learn(fault):
            return 0
        if not fault.transient or self._retries == _MAX_RETRIES:
            raise fault from None
        # The random part keeps a class of 40 from all coming back in the same instant.
        wait = 2**self._retries * random.uniform(0.4, 0.6) if fault.wait is None else fault.wait
        if wait > _MAX_WAIT_SECONDS:
            raise LLMError(f"{fault}\nIt asks you to wait {wait:.0f} seconds.") from None
        self._retries += 1
        reason = f"HTTP {fault.status}" if fault.status else "Connection trouble"
        logging.getLogger("agentlab").warning("%s: trying again in %.1f s.", reason, wait)
        return float(wait)

    def _take_events(self, response: httpx.Response, data: bytes) -> None:
        for event in self._events.feed(data):
            if event == "[DONE]":
                self._done = True
                continue
            try:
                chunk = json.loads(event)
                self._raise_any_error(response, chunk, event)
                piece = self._assembly.add(chunk)
            except _WRONG_SHAPE:
                raise faults.cut_short(self.server, f"Unreadable event: {event}") from None
            if self._live and piece:
                self._live.add(piece, bool(reply.server_reasoning(self._assembly.message)))

    def _end_stream(self, response: httpx.Response) -> None:
        self._take_events(response, b"\n\n")  # the last event may lack its blank line
        if not (self._done or self._assembly.finish_reason):
            raise faults.cut_short(self.server, "The stream ended with no finish reason.")

    def _raise_any_error(self, response: httpx.Response, body: Json, text: str) -> None:
        choice = (body.get("choices") or [{}])[0]
        for part in (body, choice, body.get("x_groq") or {}):
            if part.get("error"):
                raise faults.from_response(response, json.dumps(part), self.server)
        if not response.is_success or choice.get("finish_reason") == "error":
            raise faults.from_response(response, text, self.server)

    def _used_ids(self) -> set[str]:
        messages = self._wanted["messages"]
        return {used for each in messages if isinstance(used := each.get("tool_call_id"), str)}

    def _check_forced_call(self, message: Json) -> None:
        choice = self._config.tool_choice
        if not self._offered or choice in (None, "auto"):
            return
        called = {call["function"]["name"] for call in message.get("tool_calls", ())}
        if not called:
            logging.getLogger("agentlab").warning("The model ignored tool_choice=%s.", choice)
        elif request.forced_tool(choice) and called != {choice}:
            raise LLMError(
                f"The model was told to call {choice}, but called {', '.join(sorted(called))}. "
                "Ask again, or use another model."
            )


def first_step_only(config: Settings, messages: Sequence[Json]) -> Settings:
    """A model that is still forced to call a tool after its results could never answer."""
    last = messages[-1] if isinstance(messages, list | tuple) and messages else None
    after_results = isinstance(last, dict) and last.get("role") == "tool"
    if after_results and config.tool_choice not in (None, "none"):
        return replace(config, tool_choice=None)
    return config


@lru_cache
def _chat_url(base_url: str) -> httpx.URL:
    return httpx.URL(f"{base_url}/chat/completions")  # slow to parse on every request
