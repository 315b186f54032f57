"""Bridges between sync and async code, so that one loop can serve both."""

import contextvars
import inspect
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")

_idle: list[SimpleQueue[Callable[[], None]]] = []  # the inbox of each thread that has no work


def in_thread(function: Callable[..., T], *args: Any) -> Future[T]:
    """Like `start`, with a future for what the function returns or raises."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(function(*args))
        except BaseException as error:
            future.set_exception(error)

    start(work)
    return future


def start(work: Callable[[], None]) -> None:
    """Start work in a thread that cannot keep Python from exiting, even if it hangs."""
    try:
        inbox = _idle.pop()  # starting a thread costs more than most tools do
    except IndexError:
        inbox = SimpleQueue()
        threading.Thread(target=_serve, args=[inbox], daemon=True).start()
    inbox.put(partial(contextvars.copy_context().run, work))


def _serve(inbox: SimpleQueue[Callable[[], None]]) -> None:
    while True:
        inbox.get()()
        _idle.append(inbox)


def wait_for(value: Any) -> Any:
    """Return a plain value as it is, and run an awaitable to its end. Works in Jupyter too."""
    if not inspect.isawaitable(value):
        return value
    import asyncio  # slow to import, and most lessons never need it

    # This thread may have an event loop running already, so use a new thread.
    return in_thread(asyncio.run, settled(value)).result()


async def settled(value: Any) -> Any:
    """Return a plain value as it is, and await an awaitable."""
    return await value if inspect.isawaitable(value) else value


def run_blocking(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine that never pauses, because all it awaits is blocking code.

    That takes no event loop, so it does not matter whether one is running.
    """
    try:
        coroutine.send(None)
    except StopIteration as finished:
        return finished.value  # type: ignore[no-any-return]
    coroutine.close()
    raise RuntimeError("This coroutine needs an event loop.")
