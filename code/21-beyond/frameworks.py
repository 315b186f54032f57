"""The conference agent on two frameworks. The lesson is modules/21-beyond.md."""

import json
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

from agentlab import console, llm, tools
from agentlab.registry import ToolError

try:
    import agents
    import httpx2  # the HTTP library of OpenAI's client
    import openai
    import pydantic_ai
    from pydantic_ai.models.openai import OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider
except ModuleNotFoundError:
    from agentlab import extras

    sys.exit(f"This needs the optional extra 'frameworks'. {extras.advice('frameworks')}")

agents.set_tracing_disabled(True)  # or, given an OPENAI_API_KEY, it uploads each run to OpenAI
pydantic_ai.Agent.instrument_all(False)  # its tracing is off unless asked for: keep it so
pydantic_ai.BANNER_ENABLED = False

SYSTEM = "You are the assistant for the Lumen AI Summit. Use the tools to look up facts."
MAX_ROUNDS = 5
FUNCTIONS: list[Callable[..., Any]] = [
    tools.list_sessions,
    tools.get_session,
    tools.search_sessions,
    tools.get_speaker,
    tools.get_venue_info,
]


def as_json(function: Callable[..., Any]) -> Callable[..., str]:
    """The Agents SDK would send str(result), which is Python's notation and not JSON."""

    @wraps(function)
    def wrapped(*args: Any, **named: Any) -> str:
        return json.dumps(function(*args, **named), ensure_ascii=False)

    return wrapped


async def on_agents_sdk(question: str, client: openai.AsyncOpenAI, model: str) -> str:
    agent = agents.Agent(
        name="lumen",
        instructions=SYSTEM,
        tools=[agents.function_tool(as_json(each)) for each in FUNCTIONS],
        model=agents.OpenAIResponsesModel(model, client),
    )
    run = await agents.Runner.run(agent, question, max_turns=MAX_ROUNDS)
    return str(run.final_output)


async def on_pydantic_ai(question: str, client: openai.AsyncOpenAI, model: str) -> str:
    agent = pydantic_ai.Agent(
        OpenAIResponsesModel(model, provider=OpenAIProvider(openai_client=client)),
        instructions=SYSTEM,
        tools=FUNCTIONS,
    )
    run = await agent.run(question, usage_limits=pydantic_ai.UsageLimits(request_limit=MAX_ROUNDS))
    return run.output


async def show(response: Any) -> None:
    """Say what a request held, as it left the framework. --wire prints all of it."""
    await response.aread()
    console.wire(response)
    body = json.loads(response.request.content)
    kinds = [item.get("role") or item["type"] for item in body["input"]]
    console.note(f"POST {response.url.path}: {', '.join(kinds)}")
    if len(kinds) == 1:
        strict = sum(bool(tool.get("strict")) for tool in body["tools"])
        console.note(f"Strict tools: {strict} of {len(body['tools'])}. Store: {body.get('store')}.")
    for item in body["input"]:
        if "output" in item:
            console.result(item["output"])


async def ask(framework: Callable[..., Any], question: str) -> str:
    console.note(f"{framework.__name__}:")
    server = llm.connect()
    http = httpx2.AsyncClient(trust_env=not server.is_local, event_hooks={"response": [show]})
    # Always give both. Left to itself, the client goes to OpenAI, with your OPENAI_API_KEY.
    key = server.api_key or "none"
    async with openai.AsyncOpenAI(
        base_url=server.base_url, api_key=key, http_client=http
    ) as client:
        try:
            return str(await framework(question, client, server.model))
        except (ToolError, openai.APIError, agents.AgentsException, pydantic_ai.AgentRunError) as e:
            raise llm.LLMError(f"The run ended with {type(e).__name__}: {e}") from None


async def answer(question: str) -> str:
    console.say("model", await ask(on_agents_sdk, question))
    return await ask(on_pydantic_ai, question)


if __name__ == "__main__":
    console.run(answer)
