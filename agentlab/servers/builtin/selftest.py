"""Have a model that was just downloaded make one real tool call."""

import json
import sys

import httpx

from agentlab.errors import LLMError
from agentlab.servers.builtin import control, models
from agentlab.servers.builtin.models import USE_PRACTICE, Model

_ROOM = {"type": "object", "properties": {"room": {"type": "string"}}, "required": ["room"]}
_TOOL = {
    "name": "read_thermometer",
    "description": "Get a room's temperature.",
    "parameters": _ROOM,
}
_REQUEST = {
    "messages": [{"role": "user", "content": "What is the temperature in the attic?"}],
    "tools": [{"type": "function", "function": _TOOL}],
    "temperature": 0,
    "max_tokens": 100,
}


def run(model: Model) -> None:
    """Raise LLMError, with the way to another model, unless this one makes the call."""
    print("Testing it with one tool call.", file=sys.stderr)
    try:
        _ask(model)
    except (LLMError, httpx.HTTPError) as error:
        other = models.FALLBACK if model == models.MODELS[models.DEFAULT] else models.DEFAULT
        raise LLMError(
            f"{model.label} is downloaded, but failed its test. "
            f"{str(error).removesuffix(USE_PRACTICE).strip()}\n"
            f"To get and use {models.MODELS[other].label}, run: agentlab model use {other}\n"
            + USE_PRACTICE
        ) from None
    print("It made the call.", file=sys.stderr)


def _ask(model: Model) -> None:
    server = control.start(model)
    response = httpx.post(
        f"{server.address}/v1/chat/completions",
        json=_REQUEST,
        headers={"Authorization": f"Bearer {server.api_key}"},
        timeout=300,
        trust_env=False,
    )
    if not response.is_success:
        raise LLMError(f"Its server answered {response.status_code}: {response.text[:200]!r}")
    message = response.json()["choices"][0]["message"]
    calls = [call["function"] for call in message.get("tool_calls") or []]
    if not any(c["name"] == _TOOL["name"] and "attic" in c["arguments"].lower() for c in calls):
        wrote = json.dumps(calls or message["content"])[:200]
        raise LLMError(f"It should have called {_TOOL['name']} for the attic, but wrote {wrote}")
