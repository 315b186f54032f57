"""The baseline: the least that an agent can do, with no checks, retries or timeouts."""

import json
from typing import Any

import httpx
import task

TOOLS = [
    {
        "type": "function",
        "function": {
            "name": "find_room",
            "description": "Return the room that a talk is in.",
            "parameters": {
                "type": "object",
                "properties": {"talk": {"type": "integer", "description": "The talk's number."}},
                "required": ["talk"],
            },
        },
    }
]
URL = f"{task.base_url()}/chat/completions"
# agentlab loads no certificates or proxy settings for plain HTTP on loopback, so neither does this.
client = httpx.Client(verify=False, trust_env=False)


def ask() -> object:
    messages: list[dict[str, Any]] = [{"role": "user", "content": task.QUESTION}]
    while True:
        body = {"model": task.MODEL, "messages": messages, "tools": TOOLS}
        reply = client.post(URL, json=body).json()["choices"][0]["message"]
        messages.append(reply)
        if not reply.get("tool_calls"):
            return reply["content"]
        for call in reply["tool_calls"]:
            result = task.find_room(**json.loads(call["function"]["arguments"]))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})


task.run(ask)
