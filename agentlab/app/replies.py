"""Turn the agent's work into an HTTP response: whole, or as a stream of events."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.responses import StreamingResponse

Json = dict[str, Any]
Work = Callable[[Callable[[Json], None]], Coroutine[Any, Any, Json]]


def whole(status: int, body: Json) -> Response:
    return Response(_encode(body), status, media_type="application/json")


def refusal(status: int, detail: str) -> Response:
    return whole(status, {"detail": detail})


async def respond(request: Request, work: Work, stream: bool) -> Response:
    """Run `work(emit)` until it ends, or until the client leaves: a model's time is dear."""
    events: asyncio.Queue[Json | None] = asyncio.Queue()
    task = asyncio.create_task(work(events.put_nowait))
    left = asyncio.ensure_future(request.receive())  # after the body, only a goodbye can come
    left.add_done_callback(lambda _: task.cancel())
    task.add_done_callback(lambda _: left.cancel())
    task.add_done_callback(lambda _: events.put_nowait(None))

    async def each_event(event: Json | None) -> AsyncIterator[str]:
        while event:
            yield f"data: {_encode(event)}\n\n"
            event = await events.get()
        if not task.cancelled():
            kind = "error" if "detail" in task.result() else "done"
            yield f"data: {_encode({'type': kind, **task.result()})}\n\n"

    first = await events.get()  # the status goes out first, so wait to see if the start is good
    if first is None:
        if task.cancelled():
            return refusal(499, "The client left.")
        if "detail" in task.result():
            return whole(502, task.result())
        if not stream:
            return whole(200, task.result())
    return StreamingResponse(each_event(first), media_type="text/event-stream")


def _encode(value: Json) -> str:
    """Write JSON that any client can read, even if a model wrote NaN or half a character."""
    return json.dumps(json.loads(json.dumps(value), parse_constant=str))
