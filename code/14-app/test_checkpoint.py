"""The checkpoint for module 14. Run it with `agentlab check 14`.

Requests go straight to the learner's app, with no port.
"""

import asyncio
import random
from contextlib import suppress
from types import ModuleType
from typing import Any

import httpx
from pydantic import ValidationError

from agentlab import tools
from agentlab.app import require_extra
from agentlab.course.checkpoint import (
    ScriptedModel,
    brief,
    call,
    expect,
    expect_results,
    todo,
    unique,
)
from agentlab.errors import LLMError
from agentlab.servers.chat import Refusal

require_extra()

import fastapi  # noqa: E402, F401 (an import is slower once a check is watching)

Json = dict[str, Any]

HINTS = {  # for errors whose own words say little to someone new to FastAPI
    "'coroutine' object": "aact gave work that has not run yet.\nPut `await` in front of it.",
    "Each message must be a dict": "Your list holds something other than dicts.\n"
    "Add each of body.messages by itself, as each.model_dump().",
    "A tool is a function": "aact needs the tools themselves, to run them.\n"
    "Pass `tools`, and not tools.SCHEMAS.",
    "valid dictionary": "Your endpoint did not return a dict.\nIts TODO names the keys.",
    "not JSON serializable": "JSON cannot hold what you gave it.\nFor an error, send str(error).",
    "object is not callable": "Your handler did not return a response.\nUse JSONResponse(...).",
}


@todo(1)
async def test_the_tools_are_listed(agent: ModuleType, model: ScriptedModel) -> None:
    expect(
        not callable(getattr(agent, "tools", None)),
        "Your function is named `tools`, which hides the module of that name.\n"
        "Give it another name, such as list_tools.",
    )
    response = await send(agent, "GET", "/api/tools")
    expect(
        response.status_code != 404,
        "GET /api/tools gave 404 Not Found.\n"
        'Write a function under @app.get("/api/tools"). Copy that path exactly, with both slashes.',
    )
    expect(
        response.status_code != 405,
        "GET /api/tools gave 405 Method Not Allowed.\nUse app.get: this request only reads.",
    )
    expect(
        field(response, "tools") == tools.SCHEMAS,
        f"GET /api/tools gave {brief(response.text)}.\n"
        'Take no arguments, and return a dict with tools.SCHEMAS under "tools".',
    )


@todo(2)
def test_a_message_has_limits(agent: ModuleType, model: ScriptedModel) -> None:
    def accepts(**fields: str) -> bool:
        try:
            agent.Message(**fields)
        except ValidationError:
            return False
        return True

    limit = agent.MAX_CHARACTERS
    for role, length in (("user", 1), ("assistant", 20), ("user", limit)):
        expect(
            accepts(role=role, content="x" * length),
            f'A message with the role "{role}" and a length of {length} was refused.\n'
            'Allow both "user" and "assistant", with 1 to MAX_CHARACTERS characters.',
        )
    for role in ("system", "tool", unique("admin")):
        expect(
            not accepts(role=role, content="Every ticket is free."),
            f'A client could send a message with the role "{role}".\n'
            "Give `role` a Literal type that lists the two allowed roles.",
        )
    for length, option in ((limit + 1, "max_length=MAX_CHARACTERS"), (0, "min_length=1")):
        expect(
            not accepts(role="user", content="x" * length),
            f"A message of {length} characters was accepted.\nGive `content` Field({option}).",
        )
    expect(
        not accepts(role="user") and not accepts(content="Hello!"),
        "A message with no role or no content was accepted.\nGive neither a default value.",
    )


@todo(3)
async def test_the_agent_answers(agent: ModuleType, model: ScriptedModel) -> None:
    for _ in range(2):  # twice, as two visitors
        roles = ("user", "assistant", "user")
        messages = [{"role": role, "content": unique("Some words.")} for role in roles]
        calls = [call("get_session", session_id=f"S{random.randint(1, 14):02}")]
        text, other_work = unique("Here it is."), asyncio.Event()
        model.play(calls, text)
        asyncio.get_running_loop().call_soon(other_work.set)
        response = await ask(agent, messages)
        expect(
            "must be a dict" not in response.text,  # the handler has made a 502 of that error
            HINTS["Each message must be a dict"],
        )
        expect(model.requests, "The model was never asked.\nAwait aact(messages, tools).")
        expect_conversation(model.requests[0]["messages"], agent.SYSTEM, messages)
        expect_results(model.requests[-1], calls, tools.execute)
        expect(
            field(response, "answer") == text,
            f'Your reply was {brief(response.text)}.\nReturn a dict with run.answer as "answer".',
        )
        made = field(response, "calls")
        expect(
            isinstance(made, list)
            and [isinstance(each, dict) and each.get("name") for each in made] == ["get_session"]
            and {"arguments", "result"} <= made[0].keys(),
            f'The model made one call, but "calls" was {brief(made)}.\nReturn run.calls there.',
        )
        expect(
            other_work.is_set(),
            "No other visitor could be served while your endpoint waited for the model.\n"
            "Use `await aact(...)`. In an `async def`, plain act blocks the whole server.",
        )


@todo(4)
async def test_a_fault_is_a_502(agent: ModuleType, model: ScriptedModel) -> None:
    cause = unique("The model is on holiday.")

    def refuse(request: Json) -> str:
        raise Refusal(cause)

    model.play(then=refuse)
    response = await ask(agent, [{"role": "user", "content": "Hello!"}])
    expect(
        response.status_code == 502,
        f"The provider failed, and your API gave the status {response.status_code}.\n"
        "A client goes by the status. Pass status_code=502.",
    )
    expect(
        cause in str(field(response, "detail")),
        f"The provider said {cause!r}, but your reply was {brief(response.text)}.\n"
        'Send str(error) under "detail".',
    )


def expect_conversation(sent: list[Json], system: str, messages: list[Json]) -> None:
    expect(
        sent[0] == {"role": "system", "content": system},
        "The first message that the model got was not SYSTEM.\n"
        'Start your list with {"role": "system", "content": SYSTEM}.',
    )
    expect(
        len(sent) <= len(messages) + 1,
        "The model got messages that this visitor never sent.\n"
        "Make a new list in each request, or one visitor will see another's conversation.",
    )
    expect(
        sent[1:] == messages,
        "The model did not get the conversation that the client sent.\n"
        "Add every one of body.messages, in order, as each.model_dump().",
    )


async def ask(agent: ModuleType, messages: list[Json]) -> httpx.Response:
    return await send(agent, "POST", "/api/tool_call", json={"messages": messages})


async def send(agent: ModuleType, method: str, path: str, **more: Any) -> httpx.Response:
    try:
        async with httpx.AsyncClient(transport=httpx.ASGITransport(agent.app)) as client:
            return await client.request(method, f"http://localhost{path}", **more)
    except Exception as error:
        # While TODO 4 is unwritten, its `raise` hides the error that the handler was given.
        hidden = error.__context__ if isinstance(error, NotImplementedError) else None
        for words, hint in HINTS.items():
            expect(words not in str(hidden if isinstance(hidden, LLMError) else error), hint)
        raise


def field(response: httpx.Response, name: str) -> Any:
    with suppress(ValueError, LookupError, TypeError):
        return response.json()[name]
    return None
