"""Try your run_call and run_calls on a slow tool: a pretend ticket office. It needs no model."""

import argparse
import asyncio
import json
import sys
import time
from pathlib import Path
from pprint import pformat
from types import ModuleType
from typing import Any

from agentlab import console, pyfile
from agentlab.errors import AgentlabError
from agentlab.registry import Toolbox


def ticket_office() -> Toolbox:
    asked: list[str] = []

    async def free_seats(session_id: str) -> int:
        """Count a session's free seats."""
        asked.append(session_id)
        if session_id == "S16" and asked.count("S16") == 1:
            await asyncio.Event().wait()  # this request is lost, so the wait never ends
        await asyncio.sleep(7 if session_id == "S21" else 1)
        return 12

    return Toolbox([free_seats])


def call_for(session_id: str) -> dict[str, Any]:
    """Write the call as a model would."""
    function = {"name": "free_seats", "arguments": json.dumps({"session_id": session_id})}
    return {"id": f"call_{session_id}", "type": "function", "function": function}


async def ask(agent: ModuleType, sessions: list[str]) -> None:
    """Give one call to the agent's run_call, or several to its run_calls."""
    vars(agent)["TOOLBOX"] = ticket_office()
    calls = [call_for(session.upper()) for session in sessions]
    if len(calls) == 1:
        message = await agent.run_call(calls[0])
        print("run_call returned:", message, sep="\n")
    else:
        messages = await agent.run_calls(calls)
        print("run_calls returned:", pformat(messages, width=120, sort_dicts=False), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="such as code/09-async/starter/agent.py")
    parser.add_argument("sessions", nargs="+", help="such as S03 S14")
    args = parser.parse_args()
    if not args.file.is_file():
        parser.error(f"There is no file {args.file}. Try code/09-async/starter/agent.py.")
    try:
        agent = pyfile.require(args.file)
        started = time.monotonic()
        asyncio.run(ask(agent, args.sessions))
        console.note(f"That took {time.monotonic() - started:.1f} seconds.")
    except NotImplementedError as todo:
        sys.exit(f"{todo} is not written yet in {args.file}. Write it first.")
    except AgentlabError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("\nStopped.")


if __name__ == "__main__":
    main()
