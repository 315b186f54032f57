"""Run a tool within a time limit, and write down what it returned or raised."""

import contextvars
import inspect
import json
import logging
import math
import os
import sys
import sysconfig
import threading
import time
import traceback
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar

from agentlab.errors import AgentlabError
from agentlab.schema import callables, result

T = TypeVar("T")

log = logging.getLogger("agentlab")

_idle: list[SimpleQueue[Callable[[], None]]] = []  # the inbox of each thread that has no work
if hasattr(os, "register_at_fork"):  # a child process gets the list, but none of the threads
    os.register_at_fork(after_in_child=_idle.clear)

_PACKAGE = str(Path(__file__).parents[1])


def call_within(seconds: float | None, function: Callable[..., T], *args: Any) -> T:
    """Call a function, and raise TimeoutError if it takes too long. It then goes on alone.

    Only a second thread can be left behind like that. With no limit, this one does the work.
    """
    if seconds is None:
        return function(*args)
    future, deadline = in_thread(function, *args), time.monotonic() + seconds
    # Wait a little at a time: on Windows, Ctrl+C cannot end a wait.
    while not future.done():
        if (left := deadline - time.monotonic()) <= 0:
            raise TimeoutError
        with suppress(TimeoutError):
            future.exception(min(left, 0.2))
    return future.result()


def side_by_side(function: Callable[[T], object], items: Iterable[T]) -> None:
    """Call a function on all the items at once, and wait for every call to end."""
    futures = [in_thread(function, item) for item in items]
    while wait(futures, 0.2).not_done:
        pass
    for future in futures:
        future.result()  # raises whatever the call raised


def in_thread(function: Callable[..., T], *args: Any) -> Future[T]:
    """Start a call in a thread that cannot keep Python from exiting, even if it hangs."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()
    context = contextvars.copy_context()

    def work() -> None:
        sys.settrace(threading.gettrace())  # debuggers and profilers set these for new threads
        sys.setprofile(threading.getprofile())
        try:
            future.set_result(context.run(function, *args))
        except BaseException as error:
            future.set_exception(error)

    try:
        inbox = _idle.pop()  # starting a thread costs more than most tools do
    except IndexError:
        inbox = SimpleQueue()
        try:
            threading.Thread(target=_serve, args=[inbox], daemon=True).start()
        except RuntimeError:  # Python in a browser has no threads
            work()
            return future
    inbox.put(work)
    return future


def _serve(inbox: SimpleQueue[Callable[[], None]]) -> None:
    while True:
        inbox.get()()
        _idle.append(inbox)


def await_if_needed(value: Any) -> Any:
    """Return a plain value as it is, and run an awaitable to its end. Works in Jupyter too."""
    if not inspect.isawaitable(value):
        return value
    import asyncio  # slow to import, and most lessons never need it

    def finish() -> Any:
        with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
            return runner.run(settled(value))

    try:
        asyncio.get_running_loop()
        busy = True  # a thread can run only one event loop
    except RuntimeError:
        busy = False
    return call_within(math.inf if busy else None, finish)


async def settled(value: Any) -> Any:
    """Return a plain value as it is, and await an awaitable."""
    return await value if inspect.isawaitable(value) else value


def to_json(name: str, value: Any, limit: int) -> str:
    """Return a tool's result as JSON of at most `limit` characters, which says so if it was cut."""
    try:
        text = json.dumps(value, ensure_ascii=False, allow_nan=False)
    except (TypeError, ValueError):
        text = json.dumps(result.plain(value, limit), ensure_ascii=False)
    if len(text) <= limit:
        return text
    log.warning(
        f"{name} returned {len(text):,} characters, and the model gets only {limit:,}. "
        "Return less, or raise the Toolbox's max_result_chars."
    )
    return result.cut(value, text, limit)


def explain(name: str, error: BaseException, function: Callable[..., Any]) -> str:
    """Return what the model is told of an error. If it is a bug, tell the tool's author where."""
    words = callables.without_secrets(str(error), function)
    if isinstance(error, AgentlabError):
        return words
    problem = f"{name} failed in its own code: {type(error).__name__}: {words}"
    advice = ""
    if "thread" in str(error):  # as sqlite3 and signal say
        advice = "\nTo run tools on your own thread, pass tool_timeout=None to act."
    log.warning(f"{problem}\nLook at {_place_of(error, function)}{advice}")
    return problem


def _place_of(error: BaseException, function: Callable[..., Any]) -> str:
    """Return the last line that ran in the author's code, as the rest is not theirs to fix."""
    code = callables.code_of(function)
    own_file = code.co_filename if code else None
    libraries = [sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"), _PACKAGE]
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        file = frame.filename
        in_library = file.startswith("<frozen") or any(map(Path(file).is_relative_to, libraries))
        if file == own_file or not in_library:
            return f"{file}:{frame.lineno}"
    return f"{own_file}:{code.co_firstlineno}" if code else "its code"
