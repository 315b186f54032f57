"""Test an agent against a model that says what you tell it to. It needs no key and no network."""

import json
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

from pydantic import BaseModel

from agentlab.servers.chat import Refusal, Service
from agentlab.servers.transport import serving

__all__ = ["call", "scripted"]

Json = dict[str, Any]
Reply = str | BaseModel | Json | list[Json]  # text, a typed result, a call, or several calls

MODEL = "scripted-for-tests"


def call(name: str, /, **arguments: Any) -> Json:
    """Return one tool call, with an id that nobody can guess."""
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"id": f"call_{secrets.token_hex(4)}", "type": "function", "function": function}


@contextmanager
def scripted(*replies: Reply | Callable[[Json], Reply]) -> Iterator[list[Json]]:
    """Inside the block, each request gets the next reply. Gives the list of those requests.

    A reply that is a function is called with the request. The test fails if it raises, if the
    agent asks too often, or if replies are left over.
    """
    requests: list[Json] = []
    failures: list[Exception] = []

    def respond(request: Json) -> Json:
        requests.append(request)
        try:
            if len(requests) > len(replies):
                raise AssertionError(f"Request {len(requests)} came, but the script had ended.")
            reply = replies[len(requests) - 1]
            return _message(reply(request) if callable(reply) else reply)
        except Exception as error:  # it cannot be raised across HTTP, so it waits for the end
            failures.append(error)
            raise Refusal(str(error)) from None

    with serving(Service(MODEL, respond)) as url:
        ours = {"PROVIDER": "custom", "BASE_URL": f"{url}/v1", "MODEL": MODEL, "API_KEY": "no-key"}
        ours["PROTOCOL"] = "chat"
        with patch.dict(os.environ, {f"AGENTLAB_{name}": value for name, value in ours.items()}):
            try:
                yield requests
            finally:
                if failures:
                    raise failures[0] from None
    if len(requests) < len(replies):
        raise AssertionError(f"The agent asked for {len(requests)} of {len(replies)} replies.")


def _message(reply: Reply) -> Json:
    if isinstance(reply, BaseModel):
        reply = reply.model_dump_json(by_alias=True)
    if isinstance(reply, str):
        return {"role": "assistant", "content": reply}
    calls = reply if isinstance(reply, list) else [reply]
    if not all(isinstance(each, dict) and each.keys() >= {"id", "function"} for each in calls):
        raise TypeError(f"{reply!r} is no reply. Give text, a pydantic object, or call(...).")
    return {"role": "assistant", "content": None, "tool_calls": calls}
