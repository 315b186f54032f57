"""The web API: module 14's, with more modes, a choice of provider, and streaming."""

from dataclasses import asdict
from functools import partial
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from agentlab.app import MAX_BYTES, agent, providers, replies
from agentlab.app.guard import Guard
from agentlab.app.question import Question
from agentlab.errors import AgentlabError
from agentlab.registry import Toolbox

Json = dict[str, Any]


def create(tools: Toolbox) -> FastAPI:
    # FastAPI's documentation pages load their scripts from the internet, so they are off.
    app = FastAPI(title="agentlab", docs_url=None, redoc_url=None)
    app.add_middleware(RequestBodyLimitMiddleware, MAX_BYTES)  # for a body of no stated length
    app.add_middleware(Guard)

    @app.get("/api/health")
    def health(provider: str | None = None) -> Json:  # a plain def, so it waits in a thread
        name = providers.choose(provider)
        state = asdict(providers.health(name))
        return {"provider": name, **state, "providers": providers.configured()}

    @app.get("/api/providers")
    def list_providers() -> Json:  # unlike health, it waits for none of them
        return {"providers": providers.configured()}

    @app.get("/api/tools")
    async def list_tools() -> Json:
        guarded = [each.schema["function"]["name"] for each in tools if each.needs_approval]
        return {"tools": tools.schemas, "needs_approval": guarded}

    def add_mode(name: str, mode: agent.Mode) -> None:
        @app.post(f"/api/{name}", name=name)
        async def ask(question: Question, request: Request) -> Response:
            provider = await run_in_threadpool(providers.choose, question.provider)
            work = partial(agent.answer, question, mode, provider, tools)
            return await replies.respond(request, work, question.stream)

    for name, mode in agent.MODES.items():
        add_mode(name, mode)

    @app.exception_handler(RequestValidationError)
    async def bad_input(request: Request, error: RequestValidationError) -> Response:
        return replies.refusal(422, " ".join(map(_in_words, error.errors()[:5])))

    @app.exception_handler(AgentlabError)
    async def bad_choice_or_settings(request: Request, error: AgentlabError) -> Response:
        status = 422 if isinstance(error, providers.NotConfigured) else 500
        return replies.refusal(status, str(error))

    return app


def _in_words(problem: Json) -> str:
    """Name the field and the cause. Never repeat the value, which may be long, or a key."""
    if problem["type"] == "json_invalid":
        return f"The body is not valid JSON: {problem['ctx']['error']}."
    place = ".".join(str(part)[:50] for part in problem["loc"][1:]) or "body"
    if problem["type"] == "extra_forbidden":
        fields = Question.model_fields if len(problem["loc"]) == 2 else ("role", "content")
        return f"{place}: There is no such field. The fields are {', '.join(fields)}."
    return f"{place}: {problem['msg'].removeprefix('Value error, ')}."
