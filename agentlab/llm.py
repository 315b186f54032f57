"""Ask a model for its next message.

This is module 01's POST, with tools, streaming and retries added. The many small ways in
which servers differ are dealt with in `wire/`.
"""

import time
from collections.abc import Sequence
from contextlib import aclosing, closing
from typing import Any, Unpack

import httpx

from agentlab import settings
from agentlab.errors import LLMError
from agentlab.servers import locate
from agentlab.settings import Options, Thinking
from agentlab.wire import models, request, trace
from agentlab.wire.faults import Fault
from agentlab.wire.health import Health
from agentlab.wire.reply import Reply
from agentlab.wire.response import OnText, Reader
from agentlab.wire.retries import Retries
from agentlab.wire.server import Server, async_client_for, client_for, headers_for

__all__ = ["LLMError", "Reply", "achat", "chat", "connect", "health"]


def chat(
    messages: Sequence[dict[str, Any]],
    tools: Sequence[dict[str, Any]] | None = None,
    on_text: OnText | None = None,
    thinking: Thinking | None = None,
    *,
    response_format: dict[str, Any] | None = None,
    extra_body: dict[str, Any] | None = None,
    **options: Unpack[Options],
) -> Reply:
    """Send the conversation, and return the assistant's message, ready to append to it.

    `tools` is a list of schemas. If the model wants to use some, the reply has "tool_calls".
    It is a dict, with extras such as `.usage` as attributes.
    `on_text` is given each piece of the answer as it arrives. Faults raise LLMError.
    """
    config = request.settings_for(messages, thinking, options)  # .env, and this call's options
    server = locate.locate(config)  # starts the built-in or practice model, if need be
    # The body is {"model": ..., "messages": ...}, with whatever else this server needs.
    body = request.build(server, config, messages, tools, on_text is not None, response_format)
    body |= extra_body or {}
    client, retries = client_for(server.url), Retries(server, body)
    while True:
        post = client.build_request(
            "POST",
            server.url,  # {base_url}/chat/completions, unless you chose another protocol
            content=request.as_json(body, retries.server),
            headers=headers_for(server),
            timeout=httpx.Timeout(config.timeout, connect=min(10, config.timeout)),
        )
        trace.sent(post, body)  # prints only under --wire
        reader = Reader(retries.server, config, body, on_text)
        try:
            # Read it in pieces, so that on_text gets words while the rest is still on its way.
            with closing(client.send(post, stream=True)) as response:
                for piece in response.iter_bytes():
                    reader.feed(response, piece)
                    if reader.done:  # a server may hold the connection open after its last word
                        break
            return reader.reply(response)  # choices[0]["message"], tidied
        except (httpx.HTTPError, Fault) as fault:
            if reader.is_whole_despite(fault):
                return reader.reply(response)
            time.sleep(retries.wait_or_raise(fault, reader.has_shown_text))


async def achat(
    messages: Sequence[dict[str, Any]],
    tools: Sequence[dict[str, Any]] | None = None,
    on_text: OnText | None = None,
    thinking: Thinking | None = None,
    *,
    response_format: dict[str, Any] | None = None,
    extra_body: dict[str, Any] | None = None,
    **options: Unpack[Options],
) -> Reply:
    """Like `chat`, but other tasks can run while it waits."""
    import asyncio  # slow to import, and most lessons never need it

    config = request.settings_for(messages, thinking, options)
    server = await asyncio.to_thread(locate.locate, config)  # a model may take minutes to load
    body = request.build(server, config, messages, tools, on_text is not None, response_format)
    body |= extra_body or {}
    client, retries = await async_client_for(server.url), Retries(server, body)
    while True:
        post = client.build_request(
            "POST",
            server.url,
            content=request.as_json(body, retries.server),
            headers=headers_for(server),
            timeout=httpx.Timeout(config.timeout, connect=min(10, config.timeout)),
        )
        trace.sent(post, body)
        reader = Reader(retries.server, config, body, on_text)
        try:
            async with aclosing(await client.send(post, stream=True)) as response:
                async for piece in response.aiter_bytes():
                    reader.feed(response, piece)
                    if reader.done:  # a server may hold the connection open after its last word
                        break
            return reader.reply(response)
        except (httpx.HTTPError, Fault) as fault:
            if reader.is_whole_despite(fault):
                return reader.reply(response)
            wait = await asyncio.to_thread(retries.wait_or_raise, fault, reader.has_shown_text)
            await asyncio.sleep(wait)


def connect(**options: Unpack[Options]) -> Server:
    """Read `.env` and return the server to talk to, started if it is one of ours."""
    models.resolved.clear()  # a local server may have been given another model
    return locate.locate(settings.load(**options))


def health(**options: Unpack[Options]) -> Health:
    """Tell whether the model could answer now, without asking it anything."""
    return locate.health(settings.load(**options))
