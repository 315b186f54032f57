"""Use an MCP server's tools as if they were our own functions."""

import asyncio
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from anyio.from_thread import start_blocking_portal
from mcp import Client, MCPError, types
from mcp.shared.exceptions import ConnectionClosedError, RequestTimeoutError
from pydantic import ValidationError

from agentlab.errors import AgentlabError, ToolError
from agentlab.mcp import translate
from agentlab.mcp.process import Command, launch
from agentlab.registry import Toolbox

_MAX_PAGES = 100


@contextmanager
def connect(
    command: Command,
    *,
    env: Mapping[str, str] | None = None,
    timeout: float = 30,
    trusted: bool = False,
) -> Iterator[Toolbox]:
    """Start a server, give its tools as a toolbox, and stop it when the block ends.

    A tool needs approval, unless the server marks it read-only or is `trusted`.
    """
    # The connection lives on an event loop in its own thread, so `act` and `aact` can both use it.
    with start_blocking_portal() as portal:
        server = portal.wrap_async_context_manager(launch(command, env=env, timeout=timeout))
        client, is_open = server.__enter__(), True

        def caller(name: str) -> translate.Function:
            async def call(**arguments: Any) -> Any:
                if not is_open:
                    raise ToolError("The MCP server was stopped when its `with` block ended.")
                work = portal.start_task_soon(_call, client, name, arguments)
                return await asyncio.wrap_future(work)

            return call

        try:
            yield translate.toolbox(portal.call(_list_tools, client), caller, trusted)
        finally:
            is_open = False
            server.__exit__(None, None, None)  # handing it a Ctrl+C would end that event loop


async def _list_tools(client: Client) -> list[types.Tool]:
    found: list[types.Tool] = []
    cursor = None
    for _ in range(_MAX_PAGES):
        try:
            page = await client.list_tools(cursor=cursor)
        except (MCPError, ValidationError) as error:
            raise AgentlabError(
                f"The MCP server did not list its tools: {str(error)[:300]}\n"
                "Check in its manual that it has tools, and what it needs to run."
            ) from None
        found += page.tools
        if not (cursor := page.next_cursor):
            return found
    raise AgentlabError(
        f"The MCP server's list of tools did not end after {_MAX_PAGES} pages. Use another server."
    )


async def _call(client: Client, name: str, arguments: dict[str, Any]) -> Any:
    try:
        json.dumps(arguments, ensure_ascii=False).encode()  # or the SDK would drop the connection
        return translate.result(await client.call_tool(name, arguments))
    except UnicodeEncodeError:
        raise ToolError(f"{name} did not run: its arguments hold a broken character.") from None
    except ConnectionClosedError:
        raise ToolError(f"The MCP server has stopped, so {name} gave no result.") from None
    except RequestTimeoutError:
        raise ToolError(f"{name} timed out on the MCP server. It may still take effect.") from None
    except (MCPError, ValidationError) as error:
        raise ToolError(f"{name} failed on the MCP server: {error}") from None
