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
from agentlab.wire import clients
from agentlab.wire.exchange import Exchange, OnText, first_step_only
from agentlab.wire.faults import Fault
from agentlab.wire.models import Health
from agentlab.wire.reply import Reply
from agentlab.wire.server import Server

__all__ = ["LLMError", "Reply", "achat", "chat", "connect", "health"]


def connect(**options: Unpack[Options]) -> Server:
    """Read `.env` and return the server to talk to, started if it is one of ours."""
    return locate.locate(settings.load(**options))


def chat(
    messages: Sequence[dict[str, Any]],
    tools: Sequence[dict[str, Any]] | None = None,
    on_text: OnText | None = None,
    thinking: Thinking | None = None,
    **options: Unpack[Options],
) -> Reply:
    """Send the conversation, and return the assistant's message, ready to append to it.

    `tools` is a list of schemas. If the model wants to use some, the reply has "tool_calls".
    `on_text` is given each piece of the answer as it arrives. Faults raise LLMError.
    """
    exchange = _begin(messages, tools, on_text, thinking, options)
    client = clients.client_for(exchange.server)
    while True:
        try:
            request = exchange.request(client)  # POST {base_url}/chat/completions
            with closing(client.send(request, stream=True)) as response:
                for data in response.iter_bytes():
                    exchange.feed(response, data)
            return exchange.reply(response)
        except (httpx.HTTPError, Fault) as fault:
            time.sleep(exchange.wait_before_retry(fault))  # raises if waiting would not help


async def achat(
    messages: Sequence[dict[str, Any]],
    tools: Sequence[dict[str, Any]] | None = None,
    on_text: OnText | None = None,
    thinking: Thinking | None = None,
    **options: Unpack[Options],
) -> Reply:
    """Like `chat`, but other tasks can run while it waits."""
    import asyncio  # slow to import, and most lessons never need it

    # Finding the server can mean waiting for a model to load.
    exchange = await asyncio.to_thread(_begin, messages, tools, on_text, thinking, options)
    client = await clients.async_client_for(exchange.server)
    while True:
        try:
            request = exchange.request(client)
            async with aclosing(await client.send(request, stream=True)) as response:
                async for data in response.aiter_bytes():
                    exchange.feed(response, data)
            return exchange.reply(response)
        except (httpx.HTTPError, Fault) as fault:
            await asyncio.sleep(exchange.wait_before_retry(fault))


def health(**options: Unpack[Options]) -> Health:
    """Tell whether the model could answer now, without asking it anything."""
    return locate.health(settings.load(**options))


def _begin(
    messages: Sequence[dict[str, Any]],
    tools: Sequence[dict[str, Any]] | None,
    on_text: OnText | None,
    thinking: Thinking | None,
    options: Options,
) -> Exchange:
    config = settings.load(thinking, **options)
    if not options.get("tool_choice"):  # then any choice is a standing one, from .env
        config = first_step_only(config, messages)
    return Exchange(locate.locate(config), config, messages, tools, on_text)
