"""Module 21: one loop, two more protocols. The lesson is modules/21-beyond.md."""

import json
from typing import Any

import httpx

from agentlab import console, llm, tools

Json = dict[str, Any]

SYSTEM = "You are the assistant for the Lumen AI Summit. Use the tools to look up facts."
FUNCTIONS = [schema["function"] for schema in tools.SCHEMAS]  # name, description and parameters
MAX_ROUNDS = 5


def loop(question: str, ask: Any, read: Any, run_round: Any) -> str:
    """Module 03's loop. All that it knows of a protocol is in the three functions it is given."""
    server = llm.connect()
    history = [{"role": "user", "content": question}]
    # A proxy cannot reach a server on this computer, so trust_env is off for those.
    with httpx.Client(base_url=server.base_url, timeout=300, trust_env=not server.is_local) as http:
        for _ in range(MAX_ROUNDS):
            reply = body_of(ask(http, server, history))
            text, calls = read(reply)
            if not calls:
                return str(text)
            history += run_round(reply, calls)
    return "I ran out of rounds."


def ask_responses(http: httpx.Client, server: Any, history: list[Json]) -> httpx.Response:
    # TODO 1: Post a Responses body: "model", "instructions", "input", "tools" and "store".
    # Each tool is one of FUNCTIONS, with "type" and "strict" beside its own three keys.
    body = {
        "model": server.model,
        "instructions": SYSTEM,
        "input": history,
        "tools": [{"type": "function", "strict": False, **each} for each in FUNCTIONS],
        "store": False,  # or the provider keeps the conversation
    }
    return http.post("/responses", headers=server.headers, json=body)


def read_responses(reply: Json) -> tuple[str, list[Json]]:
    items = reply["output"]
    parts = [part for item in items if item["type"] == "message" for part in item["content"]]
    text = "".join(part.get("text") or part.get("refusal", "") for part in parts)
    return text, [item for item in items if item["type"] == "function_call"]


def round_responses(reply: Json, calls: list[Json]) -> list[Json]:
    # TODO 2: Return a list of what the history gains: every item of reply["output"], and then
    # a "function_call_output" item for each call. run_tool(name, arguments) gives its output.
    items = list(reply["output"])  # all of them: reasoning must go back with its calls
    for call in calls:
        result = run_tool(call["name"], call["arguments"])
        items.append({"type": "function_call_output", "call_id": call["call_id"], "output": result})
    return items


def ask_messages(http: httpx.Client, server: Any, history: list[Json]) -> httpx.Response:
    # TODO 3: Post a Messages body: "model", "max_tokens", "system", "messages" and "tools".
    # A tool's "parameters" are called "input_schema". Send the lesson's two headers.
    headers = {"x-api-key": server.api_key or "none", "anthropic-version": "2023-06-01"}
    body = {
        "model": server.model,
        "max_tokens": 1024,
        "system": SYSTEM,
        "messages": history,
        "tools": [
            {"name": f["name"], "description": f["description"], "input_schema": f["parameters"]}
            for f in FUNCTIONS
        ],
    }
    return http.post("/messages", headers=headers, json=body)


def read_messages(reply: Json) -> tuple[str, list[Json]]:
    blocks = reply["content"]
    text = "".join(block["text"] for block in blocks if block["type"] == "text")
    return text, [block for block in blocks if block["type"] == "tool_use"]


def round_messages(reply: Json, calls: list[Json]) -> list[Json]:
    # TODO 4: Return a list of two messages: the assistant's, with all of reply["content"], and
    # one from the user, with a "tool_result" block for each call. A call's "input" is a dict.
    results = []
    for call in calls:
        result = run_tool(call["name"], call["input"])
        results.append({"type": "tool_result", "tool_use_id": call["id"], "content": result})
    said = {"role": "assistant", "content": reply["content"]}  # with any thinking, untouched
    return [said, {"role": "user", "content": results}]


def run_tool(name: str, arguments: str | Json) -> str:
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    console.tool(name, text)
    result = tools.execute(name, text)
    console.result(result)
    return result


def body_of(response: httpx.Response) -> Json:
    console.wire(response)
    console.note(f"POST {response.url.path}: {response.status_code}")
    if not response.is_success:
        raise llm.LLMError(f"The server refused the request: {response.text[:500]}")
    reply: Json = response.json()
    if reply.get("status") == "incomplete" or reply.get("stop_reason") == "max_tokens":
        raise llm.LLMError("The reply was cut off. If you set a limit on its tokens, raise it.")
    return reply


def answer(question: str) -> str:
    console.say("model", loop(question, ask_responses, read_responses, round_responses))
    return loop(question, ask_messages, read_messages, round_messages)


if __name__ == "__main__":
    console.run(answer)
