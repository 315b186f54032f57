"""Module 03: the loop that makes it an agent. The lesson is modules/03-loop.md."""

from typing import Any

from agentlab import console, llm, tools

Message = dict[str, Any]

SYSTEM = "You are the assistant for the Lumen AI Summit. Use the tools to look up facts."
MAX_ROUNDS = 5  # every round costs time or money, and a model may never stop by itself


def answer(question: str) -> str:
    messages: list[Message] = [
        {"role": "system", "content": SYSTEM},
        {"role": "user", "content": question},
    ]

    # TODO 1: Write the loop. Up to MAX_ROUNDS times, ask the model, offering tools.SCHEMAS.
    # If the reply has no tool calls, return its content.
    # If is_repeat(reply, messages), break out of the loop.
    # Otherwise append the reply, then append run_call(call) for each of its calls.
    for _ in range(MAX_ROUNDS):
        reply = llm.chat(messages, tools=tools.SCHEMAS)
        if not reply.get("tool_calls"):
            return str(reply["content"])
        if is_repeat(reply, messages):
            break
        messages.append(reply)
        for call in reply["tool_calls"]:
            messages.append(run_call(call))

    # TODO 2: The loop has ended with no answer. Ask once more, this time offering no tools,
    # and return the content of that reply.
    console.note("No more tools. Asking for an answer from the results so far.")
    reply = llm.chat(messages)  # with nothing to call, it should answer
    return reply["content"] or "I ran out of rounds."


def run_call(call: dict[str, Any]) -> Message:
    """Run one call as in module 02, and return the message that carries its result."""
    name, arguments = call["function"]["name"], call["function"]["arguments"]
    console.tool(name, arguments)
    result = tools.execute(name, arguments)  # an error is a result too: the model can try again
    console.result(result)
    return {"role": "tool", "tool_call_id": call["id"], "content": result}


def is_repeat(reply: Message, messages: list[Message]) -> bool:
    """Say whether the model is only asking for results that it already has.

    That holds because our tools only read. After a write, the same call can give a new result.
    """
    # TODO 3: Return True if every one of calls_in(reply) is also in an earlier message.
    earlier = [call for message in messages for call in calls_in(message)]
    return all(call in earlier for call in calls_in(reply))


def calls_in(message: Message) -> list[tuple[str, str]]:
    """List a message's calls as (name, arguments). Ids are left out: a repeat gets a new one."""
    calls = message.get("tool_calls") or []
    return [(call["function"]["name"], call["function"]["arguments"]) for call in calls]


if __name__ == "__main__":
    console.run(answer)
