"""Start an MCP server as a child process, and say plainly why if that fails."""

import logging
import math
import os
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import TextIO, cast

import anyio
from mcp import Client, StdioServerParameters, stdio_client

from agentlab.errors import AgentlabError
from agentlab.mcp import mend

Command = Sequence[str | os.PathLike[str]]

_LOG_TAIL = 4000  # bytes

# Many servers print a greeting. The SDK skips the line, but would show a traceback for it.
logging.getLogger("mcp.client.stdio").addHandler(logging.NullHandler())


@asynccontextmanager
async def launch(
    command: Command, *, env: Mapping[str, str] | None = None, timeout: float = 30
) -> AsyncIterator[Client]:
    """Start a server, give the SDK's client for it, and stop it when the block ends.

    The server gets `env` and a few variables such as PATH, so none of your keys.
    """
    if isinstance(command, str | os.PathLike) or not command:
        raise AgentlabError('Give the command as a list of words, such as ["python", "server.py"].')
    program, *args = map(str, command)
    server = StdioServerParameters(command=program, args=args, env=dict(env or {}))
    started = False
    # A file, because a notebook's sys.stderr cannot be handed to a child process.
    with tempfile.TemporaryFile("a+", encoding="utf-8", errors="replace") as file:
        log = cast(TextIO, file)
        # Checking results against their schemas would take a slow import, and no model needs it.
        client = Client(
            stdio_client(server, log),
            read_timeout_seconds=timeout,
            validate_tool_results=False,
            middleware=[mend.middleware],
        )
        try:
            with anyio.fail_after(timeout) as limit:
                async with client:
                    started, limit.deadline = True, math.inf
                    yield client
        except (Exception, BaseExceptionGroup) as error:
            cause = _unwrapped(error)
            if started:  # the block's own error, which should arrive as it was raised
                raise cause from cause.__cause__
            raise AgentlabError(_why_not(program, cause, timeout, _tail(log))) from None
        finally:
            if printed := _tail(log):
                logging.getLogger("agentlab").debug("The MCP server printed:\n%s", printed)


def _unwrapped(error: BaseException) -> BaseException:
    """Each of the SDK's task groups wraps an error in one more ExceptionGroup."""
    while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
        error = error.exceptions[0]
    return error


def _tail(log: TextIO) -> str:
    log.seek(max(log.seek(0, os.SEEK_END) - _LOG_TAIL, 0))
    return log.read().strip()


def _why_not(program: str, error: BaseException, timeout: float, printed: str) -> str:
    if isinstance(error, TimeoutError):
        reason = f"it gave no answer in {timeout:g} seconds"
    elif isinstance(error, OSError):
        return f"Cannot run {program}: {error.strerror}. Install it, or give its full path."
    else:
        reason = str(error)[:200]
    last_words = f"\nIts last words: {printed.splitlines()[-1]}" if printed else ""
    return (
        f"The MCP server did not start: {reason}.{last_words}\n"
        "Run its command by hand, to see what it needs."
    )
