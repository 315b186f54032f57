"""Module 09: an async agent, by hand and ready-made. The lesson is modules/09-async.md."""

import asyncio
import json
from typing import Any

from agentlab import console, llm, tools
from agentlab.catalog.arithmetic import add, divide, multiply, subtract
from agentlab.processor import PromptBuilder, RequestProcessor
from agentlab.registry import Toolbox

Json = dict[str, Any]

EVENT = "Lumen AI Summit"
SYSTEM = "You are the assistant for the {event}. Use the tools for every fact and every sum."
TOOLBOX = Toolbox([add, subtract, multiply, divide, tools.get_session])
MAX_ROUNDS = 5
TOOL_TIMEOUT = 30  # seconds


async def run_call(call: Json) -> Json:
    """Run one call, and return the message that carries its result or its error."""
    name, arguments = call["function"]["name"], call["function"]["arguments"]
    console.tool(name, arguments)

    # TODO 1: Set `result` by awaiting TOOLBOX.aexecute(name, arguments), for at most
    # TOOL_TIMEOUT seconds. On TimeoutError, set it to JSON text with an "error" instead.
    raise NotImplementedError("TODO 1")

    console.result(result)
    return {"role": "tool", "tool_call_id": call["id"], "content": result}


async def run_calls(calls: list[Json]) -> list[Json]:
    """Run a round's calls at the same time, and return a message for each."""
    # TODO 2: Make a run_call(call) for each call, without awaiting it.
    # Then await them all together with asyncio.gather, and return the list that it gives.
    raise NotImplementedError("TODO 2")


async def by_hand(question: str) -> str:
    messages: list[Json] = [
        {"role": "system", "content": SYSTEM.format(event=EVENT)},
        {"role": "user", "content": question},
    ]

    # TODO 3: Up to MAX_ROUNDS times, await llm.achat, offering TOOLBOX.schemas.
    # If the reply has no tool calls, return its content.
    # Otherwise append the reply, and then each message that run_calls gives.
    raise NotImplementedError("TODO 3")

    console.note("No more tools. Asking for an answer from the results so far.")
    reply = await llm.achat(messages)
    return reply["content"] or "I ran out of rounds."


async def with_processor(question: str) -> str:
    # TODO 4: Make a PromptBuilder from the templates SYSTEM and "{question}", and a
    # RequestProcessor from that and TOOLBOX. Set `run` by awaiting its process(...),
    # with a value for each variable in the templates.
    raise NotImplementedError("TODO 4")

    for call in run.calls:
        console.tool(call.name, json.dumps(call.arguments))
        console.result(call.result)
    return run.answer


async def answer(question: str) -> str:
    """Do the job both ways, so that you can compare them."""
    console.note("By hand:")
    console.say("model", await by_hand(question))
    console.note("With the processor:")
    return await with_processor(question)


if __name__ == "__main__":
    console.run(answer)  # it sees that `answer` is async, and starts an event loop for it
