"""Module 14: the agent behind a web API. The lesson is modules/14-app.md."""

import json
import sys
from typing import Any, Literal

import httpx
from pydantic import BaseModel, Field

from agentlab import console, llm, tools
from agentlab.app import explain_failed_import
from agentlab.errors import AgentlabError
from agentlab.loop import aact

try:
    import uvicorn
    from fastapi import FastAPI, Request
    from fastapi.middleware.trustedhost import TrustedHostMiddleware
    from fastapi.responses import JSONResponse
except ImportError as error:
    explain_failed_import(error, __name__)

Json = dict[str, Any]

SYSTEM = "You are the assistant for the Lumen AI Summit. Use the tools to look up facts."
MAX_CHARACTERS = 4000
PORT = 8765

app = FastAPI(docs_url=None, redoc_url=None)  # those two pages need the internet
# Without this, a site that points its own name at your computer could use your agent.
app.add_middleware(TrustedHostMiddleware, allowed_hosts=["127.0.0.1", "localhost"])


@app.get("/api/health")
def health() -> Json:
    return {"state": llm.health().state}


# TODO 1: Add an endpoint like the one above, for GET /api/tools.
# It returns a dict with tools.SCHEMAS under the key "tools".
# Your endpoint goes here.


class Message(BaseModel):
    # TODO 2: Allow only the roles "user" and "assistant", with Literal[...].
    # Allow from 1 to MAX_CHARACTERS characters of content, with Field(...).
    role: str
    content: str


class Conversation(BaseModel):
    messages: list[Message] = Field(min_length=1, max_length=50)


@app.post("/api/tool_call")
async def tool_call(body: Conversation) -> Json:
    # TODO 3: Make a list: a system message with SYSTEM, then each of body.messages as a dict.
    # Await aact with that list and `tools`. Return a dict with the run's "answer" and "calls".
    raise NotImplementedError("TODO 3")


@app.exception_handler(llm.LLMError)
async def model_failed(request: Request, error: llm.LLMError) -> JSONResponse:
    # TODO 4: Return a JSONResponse with the status code 502,
    # and a dict with the error's text under the key "detail".
    raise NotImplementedError("TODO 4")


# The rest is a client. It is the one that remembers the conversation.
history: list[Json] = []


async def answer(question: str) -> str:
    """Send the question to your API. The transport hands it straight over, with no port."""
    messages = [*history, {"role": "user", "content": question}]
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app)) as client:
        response = await client.post("http://localhost/api/tool_call", json={"messages": messages})
    console.note(f"POST /api/tool_call gave {response.status_code} {response.reason_phrase}")
    if response.is_error:
        raise AgentlabError(response.text[:500])
    reply = response.json()
    for call in reply["calls"]:
        console.tool(call["name"], json.dumps(call["arguments"]))
        console.result(call["result"])
    kept = reply["answer"][:MAX_CHARACTERS] or "(No answer.)"  # history must fit the limits too
    history[:] = [*messages, {"role": "assistant", "content": kept}][-40:]
    return str(reply["answer"])


if __name__ == "__main__":
    if sys.argv[1:] == ["--serve"]:
        uvicorn.run(app, host="127.0.0.1", port=PORT)
    else:
        console.run(answer)
