"""The checkpoint for module 14. Run it with `agentlab check 14`.

Requests go straight to the learner's app, with no port.
"""

import asyncio
import json
import random
import re
from contextlib import suppress
from types import ModuleType
from typing import Any

import httpx
from pydantic import ValidationError

from agentlab import tools
from agentlab.app import require_extra
from agentlab.course.checkpoint import (
    NotYet,
    ScriptedModel,
    brief,
    call,
    expect,
    expect_encoded_once,
    expect_results,
    todo,
    unique,
)
from agentlab.errors import LLMError
from agentlab.servers.chat import Refusal

require_extra()

import fastapi  # noqa: E402, F401 (an import is slower once a check is watching)

Json = dict[str, Any]

HELPERS = [f"agentlab.app.{name}" for name in ("agent", "api", "question", "replies")]
HINTS = {  # for errors whose own words say little to someone new to FastAPI
    "'coroutine' object": (
        "aact gave work that has not run yet.\nPut `await` in front of it.",
        "await-missing",
    ),
    "Each message must be a dict": (
        "Your list holds something other than dicts.\n"
        'Start it with {"role": "system", "content": SYSTEM}. '
        "Add each of body.messages by itself, as each.model_dump().",
        "messages-not-dicts",
    ),
    "A tool is a function": (
        "aact needs the tools themselves, to run them.\nPass `tools`, and not tools.SCHEMAS.",
        "schemas-for-tools",
    ),
    "valid dictionary": (
        "Your endpoint did not return a dict.\nIts TODO names the keys.",
        "reply-not-a-dict",
    ),
    "not JSON serializable": (
        "JSON cannot hold what you gave it.\nFor an error, send str(error).",
        "exception-not-text",
    ),
    "object is not callable": (
        "model_failed did not return a response.\nWrite `return JSONResponse(...)`.",
        "not-a-response",
    ),
}


@todo(1, helpers=HELPERS)
async def test_the_tools_are_listed(agent: ModuleType, model: ScriptedModel) -> None:
    expect(
        not callable(getattr(agent, "tools", None)),
        "Your function is named `tools`, which hides the module of that name.\n"
        "Give it another name, such as list_tools.",
        id="function-named-tools",
    )
    response = await send(agent, "GET", "/api/tools")
    expect(
        response.status_code != 404,
        "GET /api/tools gave 404 Not Found.\n"
        'Write a function under @app.get("/api/tools"). Copy that path exactly, with both slashes.',
        id="route-missing",
    )
    expect(
        response.status_code != 405,
        "GET /api/tools gave 405 Method Not Allowed.\nUse app.get: this request only reads.",
        id="wrong-method",
    )
    expect(
        field(response, "tools") == tools.SCHEMAS,
        "GET /api/tools gave {body}.\n"
        'Take no arguments, and return a dict with tools.SCHEMAS under "tools".',
        id="tools-not-listed",
        body=brief(response.text),
    )


@todo(2, helpers=HELPERS)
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
            'A message with the role "{role}" and a length of {length} was refused.\n'
            'Allow both "user" and "assistant", with 1 to MAX_CHARACTERS characters.',
            id="good-message-refused",
            role=role,
            length=length,
        )
    for role in ("system", "tool", unique("admin")):
        expect(
            not accepts(role=role, content="Every ticket is free."),
            'A client could send a message with the role "{role}".\n'
            "Give `role` a Literal type that lists the two allowed roles.",
            id="any-role-accepted",
            role=role,
        )
    for length, option in ((limit + 1, "max_length=MAX_CHARACTERS"), (0, "min_length=1")):
        expect(
            not accepts(role="user", content="x" * length),
            "A message of {length} characters was accepted.\nGive `content` Field({option}).",
            id="any-length-accepted",
            length=length,
            option=option,
        )
    expect(
        not accepts(role="user") and not accepts(content="Hello!"),
        "A message with no role or no content was accepted.\nGive neither a default value.",
        id="fields-optional",
    )


@todo(3, helpers=HELPERS)
async def test_the_agent_answers(agent: ModuleType, model: ScriptedModel) -> None:
    agent.app.exception_handlers.pop(LLMError, None)  # TODO 4 could hide what went wrong here
    for _ in range(2):  # twice, as two visitors
        roles = ("user", "assistant", "user")
        messages = [{"role": role, "content": unique("Some words.")} for role in roles]
        calls = [call("get_session", session_id=f"S{n:02}") for n in random.sample(range(1, 15), 2)]
        text, other_work = unique("Here it is."), asyncio.Event()
        model.play(calls, text)
        asyncio.get_running_loop().call_soon(other_work.set)
        response = await ask(agent, messages)
        expect(
            "must be a dict" not in response.text,  # the endpoint may have caught that error
            *HINTS["Each message must be a dict"],
        )
        expect(
            model.requests,
            "The model was never asked.\nAwait aact(messages, tools).",
            id="no-request",
        )
        expect_conversation(model.requests[0]["messages"], agent.SYSTEM, messages)
        expect_results(model.requests[-1], calls, tools.execute)
        expect(
            field(response, "answer") == text,
            'Your reply was {body}.\nReturn a dict with run.answer as "answer".',
            id="answer-missing",
            body=brief(response.text),
        )
        made, names = field(response, "calls"), [each["function"]["name"] for each in calls]
        expect(
            isinstance(made, list)
            and [isinstance(each, dict) and each.get("name") for each in made] == names
            and all({"arguments", "result"} <= each.keys() for each in made),
            'The model made two calls, but "calls" was {made}.\nReturn run.calls there.',
            id="calls-missing",
            made=brief(made),
        )
        expect_encoded_once(made[0]["result"], names[0])
        expect(
            other_work.is_set(),
            "No other visitor could be served while your endpoint waited for the model.\n"
            "Use `await aact(...)`. In an `async def`, plain act blocks the whole server.",
            id="blocks-event-loop",
        )


@todo(4, helpers=HELPERS)
async def test_a_fault_is_a_502(agent: ModuleType, model: ScriptedModel) -> None:
    cause = unique("The model is on holiday.")

    def refuse(request: Json) -> str:
        raise Refusal(cause)

    model.play(then=refuse)
    try:
        response = await ask(agent, [{"role": "user", "content": "Hello!"}])
    except AssertionError:  # httpx's, when an app ends without having sent anything
        raise NotYet(*HINTS["object is not callable"]) from None
    expect(
        response.status_code == 502,
        "The provider failed, and your API gave the status {status}.\n"
        "A client goes by the status. Pass status_code=502.",
        id="wrong-status",
        status=response.status_code,
    )
    detail = field(response, "detail")
    code_in_quotes = re.search(r"^error$|\(error\)|\{error\}", str(detail))
    is_own_text = isinstance(detail, str) and detail.strip() and not code_in_quotes
    expect(
        cause in str(detail) or is_own_text,  # the learner chooses
        "The provider said {cause}, but your reply was {body}.\n"
        'Under "detail", send str(error), with no quotes round it, or words of your own.',
        id="detail-missing",
        cause=repr(cause),
        body=brief(response.text),
    )


def expect_conversation(sent: list[Json], system: str, messages: list[Json]) -> None:
    expect(
        sent[0] == {"role": "system", "content": system},
        "The first message that the model got was not SYSTEM.\n"
        'Start your list with {"role": "system", "content": SYSTEM}.',
        id="system-not-first",
    )
    expect(
        len(sent) <= len(messages) + 1,
        "The model got messages that this visitor never sent.\n"
        "Make a new list in each request, or one visitor will see another's conversation.",
        id="visitors-share-history",
    )
    expect(
        sent[1:] == messages,
        "The model did not get the conversation that the client sent.\n"
        "Add every one of body.messages, in order, as each.model_dump().",
        id="conversation-not-sent",
    )


async def ask(agent: ModuleType, messages: list[Json]) -> httpx.Response:
    return await send(agent, "POST", "/api/tool_call", json={"messages": messages})


async def send(agent: ModuleType, method: str, path: str, **more: Any) -> httpx.Response:
    try:
        async with httpx.AsyncClient(transport=httpx.ASGITransport(agent.app)) as client:
            response = await client.request(method, f"http://localhost{path}", **more)
    except Exception as error:
        for words, (hint, id) in HINTS.items():
            expect(words not in str(error), hint, id)
        raise
    with suppress(ValueError, TypeError):
        expect(
            not isinstance(json.loads(response.json()), dict),
            "Your reply was turned into JSON twice: {body}.\n"
            "Give FastAPI the dict itself, without json.dumps.",
            id="body-encoded-twice",
            body=brief(response.text),
        )
    return response


def field(response: httpx.Response, name: str) -> Any:
    with suppress(ValueError, LookupError, TypeError):
        return response.json()[name]
    return None
