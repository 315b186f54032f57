"""The scripted model's side: the vendors' own clients can use it, and it refuses what they do."""

import json

import httpx
import pytest

from agentlab import tools
from agentlab.servers import practice

QUESTION = {"role": "user", "content": "Who speaks in S03?"}
FUNCTIONS = [each["function"] for each in tools.SCHEMAS]
FLAT = [{"type": "function", "strict": False, **each} for each in FUNCTIONS]
BLOCKS = [
    {"name": each["name"], "description": each["description"], "input_schema": each["parameters"]}
    for each in FUNCTIONS
]


@pytest.mark.xdist_group("vendors")  # their packages are slow to import
@pytest.mark.parametrize("streamed", [False, True])
def test_openais_client_holds_a_tool_conversation(streamed):
    import openai

    url = practice.serve().base_url
    with openai.OpenAI(base_url=url, api_key="none", _strict_response_validation=True) as client:

        def ask(items):
            request = {"model": "m", "input": items, "tools": FLAT, "reasoning": {"effort": "low"}}
            if not streamed:
                return client.responses.create(**request)
            with client.responses.stream(**request) as stream:
                return stream.get_final_response()

        first = ask([QUESTION])
        _, call = first.output
        result = tools.execute(call.name, json.loads(call.arguments))
        output = {"type": "function_call_output", "call_id": call.call_id, "output": result}
        answer = ask([QUESTION, *first.output, output]).output_text
    assert "[scripted]" in answer and "Nadia Fernwick" in answer


@pytest.mark.xdist_group("vendors")
@pytest.mark.parametrize("streamed", [False, True])
def test_anthropics_client_holds_a_tool_conversation(streamed):
    import anthropic

    url = practice.serve().url
    with anthropic.Anthropic(
        base_url=url, api_key="none", _strict_response_validation=True
    ) as client:

        def ask(messages):
            request = {"model": "m", "max_tokens": 99, "messages": messages, "tools": BLOCKS}
            request["thinking"] = {"type": "adaptive"}
            if not streamed:
                return client.messages.create(**request)
            with client.messages.stream(**request) as stream:
                return stream.get_final_message()

        first = ask([QUESTION])
        _, call = first.content
        result = {"type": "tool_result", "tool_use_id": call.id}
        result["content"] = tools.execute(call.name, call.input)
        said = {"role": "assistant", "content": first.content}
        last = ask([QUESTION, said, {"role": "user", "content": [result]}])
        with pytest.raises(anthropic.BadRequestError):
            ask([QUESTION, said])
    assert (first.stop_reason, last.stop_reason) == ("tool_use", "end_turn")
    assert "[scripted]" in last.content[-1].text and "Nadia Fernwick" in last.content[-1].text


@pytest.mark.xdist_group("vendors")
def test_openais_client_takes_a_chat_completion_strictly():
    import openai

    url = practice.serve().base_url
    with openai.OpenAI(base_url=url, api_key="none", _strict_response_validation=True) as client:
        request = {"model": "m", "messages": [QUESTION], "tools": tools.SCHEMAS}
        assert client.chat.completions.create(**request).choices[0].message.tool_calls
        assert list(client.chat.completions.create(**request, stream=True))


def post(server, path, body, headers=(("anthropic-version", "2023-06-01"),)):
    return httpx.post(f"{server.url}/v1/{path}", json=body, headers=headers, trust_env=False)


def second_request(server, path):
    """Return a right request that answers two calls."""
    if path == "responses":
        body = {"model": "m", "input": [QUESTION], "tools": FLAT, "reasoning": {"effort": "high"}}
        output = post(server, path, body).json()["output"]
        results = [
            {"type": "function_call_output", "call_id": each["call_id"], "output": "3"}
            for each in output[2:]
        ]
        return body | {"input": [QUESTION, *output, *results]}
    body = {"model": "m", "messages": [QUESTION], "tools": BLOCKS, "max_tokens": 2000}
    body["thinking"] = {"type": "enabled", "budget_tokens": 1024}
    content = post(server, path, body).json()["content"]
    results = [{"type": "tool_result", "tool_use_id": b["id"], "content": "3"} for b in content[2:]]
    turns = [{"role": "assistant", "content": content}, {"role": "user", "content": results}]
    return body | {"messages": [QUESTION, *turns]}


@pytest.mark.parametrize(
    ("path", "mistake"),
    [
        ("responses", lambda b: b.update(messages=[])),
        ("responses", lambda b: b.update(max_tokens=50)),
        ("responses", lambda b: b.update(previous_response_id="resp_1")),
        ("responses", lambda b: b.update(tools=tools.SCHEMAS)),
        ("responses", lambda b: b["input"].pop()),
        ("responses", lambda b: b["input"].pop(1)),
        ("responses", lambda b: b["input"].pop(2)),
        ("responses", lambda b: b["input"].pop(3)),
        ("responses", lambda b: b["input"][1].pop("encrypted_content")),
        ("responses", lambda b: b["input"][2]["content"][0].update(type="input_text")),
        ("responses", lambda b: b["input"][3].update(arguments={})),
        ("responses", lambda b: b["input"][-1].update(call_id=b["input"][4]["id"])),
        ("responses", lambda b: b["input"].append({"role": "tool", "content": "3"})),
        ("responses", lambda b: b["input"].append("Hello")),
        ("messages", lambda b: b.pop("max_tokens")),
        ("messages", lambda b: b.update(max_tokens=1024)),
        ("messages", lambda b: b.update(system="Changed.")),
        ("messages", lambda b: b.update(tools=BLOCKS[1:])),
        ("messages", lambda b: b.update(tools=tools.SCHEMAS)),
        ("messages", lambda b: b.update(tool_choice={"type": "any"})),
        ("messages", lambda b: b.update(response_format={})),
        ("messages", lambda b: b["messages"].insert(0, {"role": "system", "content": "Hi."})),
        ("messages", lambda b: b["messages"].pop()),
        ("messages", lambda b: b["messages"].pop(1)),
        ("messages", lambda b: b["messages"][1]["content"].pop(0)),
        ("messages", lambda b: b["messages"][1]["content"][0].update(thinking="Changed.")),
        ("messages", lambda b: b["messages"][1]["content"][1].update(text="")),
        ("messages", lambda b: b["messages"][1]["content"][2].update(input="{}")),
        ("messages", lambda b: b["messages"][2]["content"].pop()),
        (
            "messages",
            lambda b: b["messages"][2]["content"].insert(0, {"type": "text", "text": "a"}),
        ),
        ("messages", lambda b: b["messages"][2].update(role="tool")),
    ],
)
def test_it_refuses_what_the_vendor_would(server, path, mistake):
    body = json.loads(json.dumps(second_request(server, path)))
    assert post(server, path, body).status_code == 200
    mistake(body)
    refusal = post(server, path, body)
    assert (refusal.status_code, refusal.json()["error"]["type"]) == (400, "invalid_request_error")


def test_messages_needs_its_version_header(server):
    assert post(server, "messages", second_request(server, "messages"), ()).status_code == 400
