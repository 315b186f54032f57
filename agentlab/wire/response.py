"""Read a response as it arrives, whether it is one JSON object, a stream or an error."""

import json
import re
from collections.abc import Callable
from functools import cached_property

import httpx

from agentlab.errors import LLMError
from agentlab.schema.arguments import without_nan
from agentlab.settings import Settings
from agentlab.wire import faults, protocols, providers, reply, request, stream, trace
from agentlab.wire.live_text import LiveText
from agentlab.wire.protocols.shared import error_in
from agentlab.wire.providers import Json
from agentlab.wire.server import Server
from agentlab.wire.text import Offered

OnText = Callable[[str], object]

MAX_BYTES = 50_000_000
_EVENTS = re.compile(rb"(\xef\xbb\xbf)?\s{0,100}(data|event):")
_WRONG_SHAPE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


class Reader:
    """`feed` it each piece of one response. `reply` then returns the message, or raises."""

    def __init__(
        self, server: Server, config: Settings, body: Json, on_text: OnText | None
    ) -> None:
        self._server, self._choice, self._body = server, config.tool_choice, body
        self._protocol = protocols.BY_NAME.get(server.protocol)  # None for Chat Completions
        self._received = bytearray()
        self._streamed = False
        self.done = False  # the stream has said that it is over
        self._offered: Offered = {}
        for tool in body.get("tools", ()):
            match tool:  # a malformed schema is the server's to reject
                case {"function": {"name": str(name)} as function}:
                    self._offered[name] = function.get("parameters")
        rules = providers.rules_for(server.provider, server.model, config.thinking, server.protocol)
        self._in_thought = rules.starts_in_thought
        self._live = on_text and LiveText(on_text, bool(self._offered), self._in_thought)

    @property
    def has_shown_text(self) -> bool:
        return bool(self._live and self._live.shown)

    def feed(self, response: httpx.Response, piece: bytes) -> None:
        self._received += piece
        if len(self._received) > MAX_BYTES:
            raise LLMError(f"The reply is over {MAX_BYTES} bytes. Set AGENTLAB_MAX_TOKENS.")
        if not self._streamed and response.is_success:
            # Go by what came: some servers ignore `stream`, and some mislabel one.
            labelled = "event-stream" in response.headers.get("Content-Type", "")
            self._streamed = labelled or bool(_EVENTS.match(self._received))
            piece = bytes(self._received) if self._streamed else b""
        if self._streamed:
            self._take_events(response, piece)

    def is_whole_despite(self, error: Exception) -> bool:
        """Say whether the connection failed only after the model had finished."""
        lost = isinstance(error, httpx.TransportError)
        return lost and self._streamed and bool(self._assembly.finish_reason)

    def reply(self, response: httpx.Response) -> reply.Reply:
        trace.received(response, bytes(self._received))
        text = self._received.decode("utf-8-sig", errors="replace")
        if text.lstrip().startswith("{"):  # a gateway may put the wrong Content-Type on a body
            self._streamed = False
        if self._streamed:
            self._end_stream(response)
        try:
            whole = self._assembly.body() if self._streamed else json.loads(text)
            self._raise_any_error(response, whole, text)
            chat = self._protocol.read(whole) if self._protocol else whole
            message = reply.read(chat, self._body["messages"], self._offered, self._in_thought)
            if self._protocol:
                message.raw = without_nan(whole)
                self._protocol.keep(message, message.raw, self._body, self._server)
        except _WRONG_SHAPE:
            raise faults.from_response(response, text, self._server) from None
        message._origin = self._server.base_url
        if self._offered and self._choice not in (None, "auto"):
            self._check_forced_call(message)
        if self._live:
            self._live.finish(message["content"] or "")
        return message

    def _raise_any_error(self, response: httpx.Response, body: Json, text: str) -> None:
        if self._protocol and (error := error_in(body)):
            raise faults.from_response(response, json.dumps({"error": error}), self._server)
        choice = (body.get("choices") or [{}])[0]
        for part in (body, choice, body.get("x_groq") or {}):
            if part.get("error"):
                raise faults.from_response(response, json.dumps(part), self._server)
        if not response.is_success or choice.get("finish_reason") == "error":
            raise faults.from_response(response, text, self._server)

    def _check_forced_call(self, message: Json) -> None:
        called = {call["function"]["name"] for call in message.get("tool_calls", ())}
        if not called:
            trace.log.warning("The model ignored tool_choice=%s.", self._choice)
        elif request.forced_tool(self._choice) and called != {self._choice}:
            raise LLMError(
                f"The model was told to call {self._choice}, but called "
                f"{', '.join(sorted(called))}. Ask again, or use another model."
            )

    # Only a stream needs the rest.

    @cached_property
    def _events(self) -> stream.Events:
        return stream.Events()

    @cached_property
    def _assembly(self) -> stream.Assembly:  # or another protocol's, with the same members
        return self._protocol.Stream() if self._protocol else stream.Assembly(self._offered)

    def _take_events(self, response: httpx.Response, piece: bytes) -> None:
        for event in self._events.feed(piece):
            if self.done or event == "[DONE]":
                self.done = True
                return
            try:
                chunk = json.loads(event)
                self._raise_any_error(response, chunk, event)
                words = self._assembly.add(chunk)
            except _WRONG_SHAPE:
                raise faults.cut_short(self._server, f"Unreadable event: {event}") from None
            self.done = self._assembly.has_ended
            if self._live and words:
                self._live.add(words, self._assembly.has_reasoning)

    def _end_stream(self, response: httpx.Response) -> None:
        try:
            self._take_events(response, b"\n\n")  # the last event may lack its blank line
        except faults.Fault as fault:
            if fault.status or not self._assembly.finish_reason:  # else only the counts were cut
                raise
        if not (self._assembly.finish_reason or (self.done and not self._protocol)):
            raise faults.cut_short(self._server, "The stream ended with no finish reason.")
