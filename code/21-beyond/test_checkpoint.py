"""The checkpoint for module 21. Run it with `agentlab check 21`.

It reads each request as you sent it, and then gives it to the practice model's strict server.
"""

import json
import os
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from types import ModuleType
from typing import Any

import httpx

from agentlab import llm, tools
from agentlab.course.checkpoint import (
    NotYet,
    ScriptedModel,
    brief,
    call,
    expect,
    expect_answer,
    expect_results,
    text_of,
    todo,
    unique,
)
from agentlab.servers import protocols  # noqa: F401 (slow to import once a check is watching)
from agentlab.servers.chat import Service

Json = dict[str, Any]

HELPERS = [
    "agentlab.llm.chat",
    "agentlab.llm.achat",
    "agentlab.wire.protocols.responses",
    "agentlab.wire.protocols.messages",
]
FUNCTIONS = [schema["function"] for schema in tools.SCHEMAS]
VERSION = {"anthropic-version": "2023-06-01"}
FEWEST_TOKENS = 50  # about one call, with a sentence before it


class Wire:
    """The server that the settings name. `judge` sees each request before it is translated."""

    def __init__(self, model: ScriptedModel, judge: Callable[[httpx.Request], None]) -> None:
        self.model, self.judge = model, judge
        self.replies: list[Json] = []
        os.environ["AGENTLAB_BASE_URL"] = f"{model.serve(self.handle)}/v1"  # for this check only

    def handle(self, request: httpx.Request) -> httpx.Response:
        service = Service(self.model.name, self.model.respond)
        if request.url.path == "/v1/models":
            return service(request)
        try:
            expect(
                "x-stainless-lang" not in request.headers,  # both vendors' clients send this
                "Write this one yourself: a vendor's client sent your request.\nUse http.post.",
                id="helper-used",
            )
            self.judge(request)
            response = service(request)
            expect(
                response.is_success,
                "The server refused your request.\n{reason}",
                id="request-refused",
                reason=response.json().get("error", {}).get("message"),
            )
        except NotYet as hint:  # it cannot be raised across HTTP
            self.model.problem = self.model.problem or hint
            return httpx.Response(400, json={"error": {"message": "See the check's hint."}})
        self.replies.append(response.json())
        return response


def client_for(server: Any) -> httpx.Client:
    """The address is plain HTTP on this computer, so no proxy or certificate comes into it."""
    return httpx.Client(base_url=server.base_url, trust_env=False, verify=False)


def dicts(value: Any) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def body_of(request: httpx.Request, path: str) -> Json:
    expect(
        (request.method, request.url.path) == ("POST", "/v1" + path),
        'Your request was {sent}.\nUse http.post("{path}", ...). The client adds the rest.',
        id="path-wrong",
        sent=f"{request.method} {request.url.path}",
        path=path,
    )
    try:
        body = json.loads(request.content)
    except ValueError:
        body = None
    if not isinstance(body, dict):
        raise NotYet("Your request's body is not a JSON object.\nPass json=body.", id="not-json")
    return body


def expect_field(body: Json, field: str, wanted: object, source: str) -> None:
    expect(
        body.get(field) == wanted,
        'The "{field}" of your request is {found}.\nIt should be {source}.',
        id=f"{field}-wrong",
        field=field,
        found=brief(body[field]) if field in body else "missing",
        source=source,
    )


def expect_tools(body: Json, schema_key: str) -> list[Json]:
    sent = dicts(body.get("tools"))
    expect(
        not any("function" in tool for tool in sent),
        'Your tools are wrapped in "function", as Chat Completions has them.\n'
        'Here "name" is at the top of each tool. FUNCTIONS has them unwrapped.',
        id="tools-nested",
    )
    expect(
        sorted(str(tool.get("name")) for tool in sent) == sorted(f["name"] for f in FUNCTIONS),
        'Your request offers the tools {names}.\n"tools" is a list, with each of FUNCTIONS in it.',
        id="tools-missing",
        names=brief([tool.get("name") for tool in sent]),
    )
    for tool in sent:
        [given] = [each for each in FUNCTIONS if each["name"] == tool["name"]]
        for theirs, ours in (("description", "description"), (schema_key, "parameters")):
            expect(
                tool.get(theirs) == given[ours],
                'The tool {name} lacks its "{theirs}".\nPut the function\'s "{ours}" there.',
                id=f"tool-{ours}-missing",
                name=tool["name"],
                theirs=theirs,
                ours=ours,
            )
    return sent


def expect_asked(
    agent: ModuleType, model: ScriptedModel, protocol: str, judge: Callable[..., None]
) -> None:
    given = agent.FUNCTIONS
    vars(agent)["FUNCTIONS"] = deepcopy(given)  # its dicts are the package's, and this file's
    said = [("user", "Hello!"), ("assistant", "Hello."), ("user", "Who speaks in S03?")]
    history = [{"role": role, "content": unique(text)} for role, text in said]
    wire, theirs = Wire(model, lambda request: judge(request, history)), deepcopy(history)
    model.play("Nobody.")
    server = llm.connect()
    with client_for(server) as http:
        returned = getattr(agent, f"ask_{protocol}")(http, server, theirs)
    expect(
        wire.replies and isinstance(returned, httpx.Response),
        "Your function returned {returned}.\nReturn what http.post gives. The loop reads it.",
        id="response-not-returned",
        returned=brief(returned),
    )
    expect(
        theirs == history,
        "Your function changed the history, and would do so again in every round.\n"
        "Leave that list as it is.",
        id="history-changed",
    )
    expect(
        given == agent.FUNCTIONS,
        "Your function changed the dicts in FUNCTIONS, which later requests need too.\n"
        "Make a new dict for each tool.",
        id="functions-changed",
    )


@todo(1, helpers=HELPERS)
def test_a_responses_request(agent: ModuleType, model: ScriptedModel) -> None:
    def judge(request: httpx.Request, history: list[Json]) -> None:
        body = body_of(request, "/responses")
        expect(
            "messages" not in body,
            'Your request has "messages", as in Chat Completions.\nResponses calls that "input".',
            id="chat-body",
        )
        expect(
            request.headers.get("Authorization") == f"Bearer {model.api_key}",
            "Your request does not carry the key.\nPass headers=server.headers.",
            id="key-missing",
        )
        expect_field(body, "model", model.name, "server.model")
        first = dicts(body.get("input"))[:1]
        if first and first[0].get("role") in ("system", "developer"):  # Responses takes this too
            body = {"instructions": text_of(first[0])} | body | {"input": body["input"][1:]}
        expect_field(body, "input", history, "the whole history")
        expect_field(body, "instructions", agent.SYSTEM, "SYSTEM")
        for tool in expect_tools(body, "parameters"):
            expect(
                tool.get("type") == "function",
                'A tool has no "type": "function".\nResponses has other kinds of tool too.',
                id="tool-type-missing",
            )
            expect(
                tool.get("strict") is False,
                'A tool has no "strict": False.\n'
                "Strict mode needs every argument to be required, and some of ours are optional.",
                id="strict-not-off",
            )
        expect_field(body, "store", False, "False, or the provider keeps the conversation")

    expect_asked(agent, model, "responses", judge)


def expect_one_result_each(results: list[Json], key: str, ids: list[str], field: str) -> None:
    for result in results:
        expect(
            result.get(key) in ids,
            'A result has {found} as its "{key}", but the calls were {ids}.\n{advice}',
            id="call-id-wrong",
            found=brief(result.get(key)),
            key=key,
            ids=", ".join(ids),
            advice='Copy the call\'s "call_id". Its "id" names the item, and not the call.'
            if key == "call_id"
            else 'Copy the call\'s "id" into "tool_use_id".',
        )
        expect(
            isinstance(result.get(field), str) or dicts(result.get(field)),
            'A result has {found} as its "{field}".\nPut the text from run_tool there.',
            id="result-not-text",
            found=brief(result.get(field)),
            field=field,
        )
    expect(
        sorted(result[key] for result in results) == sorted(ids),
        "The model's calls were {ids}, but you answered {answered}.\n"
        "Each call needs one result. Return only after the loop over the calls.",
        id="calls-unanswered",
        ids=", ".join(ids),
        answered=", ".join(result[key] for result in results) or "none",
    )


def expect_rounds(
    agent: ModuleType, model: ScriptedModel, protocol: str, judge: Callable[..., None]
) -> None:
    """Run the loop with an `ask` of our own, which turns thinking on. `judge` sees each round."""
    field = "input" if protocol == "responses" else "messages"
    lengths = [0]

    def ask(http: httpx.Client, server: Any, history: list[Json]) -> httpx.Response:
        body: Json = {"model": model.name, field: history}
        if protocol == "responses":
            body["tools"] = [{"type": "function", **each} for each in FUNCTIONS]
            body["reasoning"] = {"effort": "low"}
        else:
            body["tools"] = [{"name": each["name"], "input_schema": {}} for each in FUNCTIONS]
            body |= {"thinking": {"type": "adaptive"}, "max_tokens": 2048}
        return http.post(f"/{protocol}", headers=VERSION, json=body)

    def run_round(reply: Json, calls: list[Json]) -> list[Json]:
        gained = getattr(agent, f"round_{protocol}")(reply, calls)
        expect(
            isinstance(gained, list) and gained == dicts(gained),
            "Your function returned {returned}.\nReturn one flat list of dicts.",
            id="not-a-flat-list",
            returned=brief(gained),
        )
        return list(gained)

    def judge_what_is_new(request: httpx.Request) -> None:
        sent = json.loads(request.content)[field]
        if wire.replies:
            expect(
                not any(each.get("role") == "tool" for each in sent),
                'You sent a message with the role "tool", as in Chat Completions.\n'
                "This protocol has no such role. The lesson shows where a result goes.",
                id="tool-role",
            )
            judge(sent[lengths[-1] :], wire.replies[-1])
        lengths.append(len(sent))

    wire, text = Wire(model, judge_what_is_new), unique("Here they are.")
    first = [call("get_session", session_id="S03"), call("get_venue_info", topic="lunch")]
    second = [call("get_session", session_id="S99")]
    thinks = {"role": "assistant", "reasoning_content": unique("I need two things.")}
    model.play(thinks | {"content": "One moment.", "tool_calls": first}, second, text)
    read = getattr(agent, f"read_{protocol}")
    try:
        returned = agent.loop("What is on, and where is lunch?", ask, read, run_round)
    except NotYet as why:  # point at the TODO, and not at the line of `loop` that called our check
        raise why.with_traceback(None) from None
    expect_answer(returned, text)
    expect_results(model.requests[-1], first + second, tools.execute)


@todo(2, helpers=HELPERS)
def test_a_responses_round(agent: ModuleType, model: ScriptedModel) -> None:
    def judge(gained: list[Json], reply: Json) -> None:
        output = reply["output"]
        for item in reversed(output):  # a missing call is the plainest thing to be told of
            expect(
                item in gained,
                'The reply had a "{kind}" item, which you changed or did not send back.\n'
                'Start your list with every item of reply["output"].',
                id="reasoning-dropped" if item["type"] == "reasoning" else "reply-dropped",
                kind=item["type"],
            )
        results = gained[len(output) :]
        expect(
            gained[: len(output)] == output and not any(item in results for item in output),
            "The reply's items are out of order, or are there twice.\n"
            "Put them first, once, and the results after them.",
            id="out-of-order",
        )
        expect(
            all(each.get("type") == "function_call_output" for each in results),
            'A result has no "type": "function_call_output".\nThe server knows an item by that.',
            id="result-type-wrong",
        )
        ids = [item["call_id"] for item in output if item["type"] == "function_call"]
        expect_one_result_each(results, "call_id", ids, "output")

    expect_rounds(agent, model, "responses", judge)


@todo(3, helpers=HELPERS)
def test_a_messages_request(agent: ModuleType, model: ScriptedModel) -> None:
    def judge(request: httpx.Request, history: list[Json]) -> None:
        body = body_of(request, "/messages")
        expect(
            not any(each.get("role") == "system" for each in dicts(body.get("messages"))),
            'Your request has a message with the role "system", as in Chat Completions.\n'
            'Here the prompt is a field of the body, called "system".',
            id="system-role",
        )
        expect(
            request.headers.get("anthropic-version") == VERSION["anthropic-version"],
            'Your request lacks the header "anthropic-version": "2023-06-01".\n'
            "Put it in the dict that you pass as headers=.",
            id="version-missing",
        )
        expect(
            request.headers.get("x-api-key") == model.api_key,
            'Your request does not have the key in the header "x-api-key".\n'
            'Send server.api_key there, with no "Bearer" in front.',
            id="key-missing",
        )
        expect_field(body, "model", model.name, "server.model")
        expect_field(body, "messages", history, "the whole history")
        if dicts(body.get("system")):  # a list of text blocks will do
            body["system"] = text_of({"content": body["system"]})
        expect_field(body, "system", agent.SYSTEM, "SYSTEM")
        expect(
            type(body.get("max_tokens")) is int,
            'Your request has no number as its "max_tokens".\n'
            "Messages has no default. Choose the longest reply that you would pay for.",
            id="max-tokens-missing",
        )
        expect(
            body["max_tokens"] >= FEWEST_TOKENS,
            'A "max_tokens" of {limit} would cut off a real model\'s call or answer.\n'
            "A token is a piece of a word. Allow some hundreds.",
            id="max-tokens-too-low",
            limit=body["max_tokens"],
        )
        for tool in expect_tools(body, "input_schema"):
            expect(
                "parameters" not in tool and tool.get("type") != "function",
                'A tool still has "parameters" or "type": "function".\n'
                'Send only "name", "description" and "input_schema".',
                id="tool-keys-left-over",
            )

    expect_asked(agent, model, "messages", judge)
    Wire(model, lambda request: None)
    model.play("Hello.")
    keyless = replace(llm.connect(), api_key=None)
    with client_for(keyless) as http:
        try:
            agent.ask_messages(http, keyless, [{"role": "user", "content": "Hello!"}])
        except (TypeError, AttributeError):
            raise NotYet(
                "Your code fails when server.api_key is None, as it is for the practice model.\n"
                'A header must be text: send server.api_key or "none".',
                id="fails-with-no-key",
            ) from None


@todo(4, helpers=HELPERS)
def test_a_messages_round(agent: ModuleType, model: ScriptedModel) -> None:
    def judge(gained: list[Json], reply: Json) -> None:
        roles = [each.get("role") for each in gained]
        expect(
            roles == ["assistant", "user"],
            "The roles of the messages that you added are {roles}.\n"
            'Add one from the "assistant", and then one from the "user" with all the results.',
            id="results-split" if roles == ["assistant", "user", "user"] else "roles-wrong",
            roles=brief(roles),
        )
        said, results = gained[0], dicts(gained[1].get("content"))
        expect(
            said.keys() == {"role", "content"},
            "The assistant's message has the keys {keys}.\n"
            'Make a new dict, with only "role" and "content".',
            id="reply-sent-whole",
            keys=brief(list(said)),
        )
        expect(
            said["content"] == reply["content"],
            "The assistant's message does not have the reply's blocks as they came.\n"
            'Send all of reply["content"]: its thinking is signed, and must go back untouched.',
            id="blocks-changed",
        )
        expect(
            results and all(each.get("type") == "tool_result" for each in results),
            "The user's message has {found} as its content.\n"
            'It should be a list of blocks, each with "type": "tool_result".',
            id="result-type-wrong",
            found=brief(gained[1].get("content")),
        )
        ids = [block["id"] for block in reply["content"] if block["type"] == "tool_use"]
        expect_one_result_each(results, "tool_use_id", ids, "content")

    expect_rounds(agent, model, "messages", judge)
