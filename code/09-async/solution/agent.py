"""Module 09: an agent that runs its calls together. The lesson is modules/09-async.md."""

import asyncio
import json
from typing import Any

from agentlab import console, llm, tools
from agentlab.catalog.arithmetic import add, divide, multiply, subtract
from agentlab.processor import PromptBuilder, RequestProcessor
from agentlab.registry import Toolbox

Json = dict[str, Any]

EVENT = "Lumen AI Summit"
# There is no f before this string, so {event} is a gap that is filled in later.
SYSTEM = "You are the assistant for the {event}. Use the tools for every fact and every sum."
TOOLBOX = Toolbox([add, subtract, multiply, divide, tools.get_session])
MAX_ROUNDS = 5
TOOL_TIMEOUT = 30  # the most seconds to wait for a tool. After TODO 2, you choose it.


async def run_call(call: Json) -> Json:
    """Run one call, and return the message that carries its result or its error."""
    name, arguments = call["function"]["name"], call["function"]["arguments"]
    console.tool(name, arguments)

    # TODO 1: Await TOOLBOX.aexecute(name, arguments), and name what it gives `result`.
    # Put that line inside `async with asyncio.timeout(TOOL_TIMEOUT):`, and both inside `try:`.
    # Under `except TimeoutError:`, set `result` to JSON text with an "error" for the model.
    try:
        async with asyncio.timeout(TOOL_TIMEOUT):
            result = await TOOLBOX.aexecute(name, arguments)
    except TimeoutError:
        result = json.dumps({"error": f"{name} timed out. It may still take effect."})

    console.result(result)
    return {"role": "tool", "tool_call_id": call["id"], "content": result}


async def run_calls(calls: list[Json]) -> list[Json]:
    """Run a round's calls at the same time, and return a message for each."""
    # TODO 2: Make a list that holds run_call(call) for each call. Use no `await` yet.
    # Give the list to asyncio.gather, with a * in front. Await that, and return what it gives.
    waiting = [run_call(call) for call in calls]
    return await asyncio.gather(*waiting)


async def by_hand(question: str) -> str:
    """Answer a question with an agent loop of your own."""
    messages: list[Json] = [
        {"role": "system", "content": SYSTEM.format(event=EVENT)},
        {"role": "user", "content": question},
    ]

    # TODO 3: Do this at most MAX_ROUNDS times.
    # Await llm.achat with the messages, and offer TOOLBOX.schemas.
    # If the reply has no tool calls, return its content.
    # Append the reply. Await run_calls with its calls, and add each message that you get.
    for _ in range(MAX_ROUNDS):
        reply = await llm.achat(messages, tools=TOOLBOX.schemas)
        if not reply.get("tool_calls"):
            return str(reply["content"])
        messages.append(reply)
        messages.extend(await run_calls(reply["tool_calls"]))

    console.note("No more tools. Asking for an answer from the results so far.")
    reply = await llm.achat(messages)
    return reply["content"] or "I ran out of rounds."


async def with_processor(question: str) -> str:
    """Answer a question with the library's async loop."""
    # TODO 4: Make a PromptBuilder. Its system template is SYSTEM, and its user one "{question}".
    # Make a RequestProcessor from that builder and TOOLBOX.
    # Await its process(...) with a value for each gap, and name what it gives `run`.
    prompt = PromptBuilder(system=SYSTEM, user="{question}")
    processor = RequestProcessor(prompt, TOOLBOX, max_rounds=MAX_ROUNDS)
    run = await processor.process(event=EVENT, question=question)

    # The run is over. Show the calls that it made.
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
