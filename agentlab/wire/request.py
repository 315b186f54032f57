"""Write the body of a request, with only what this provider accepts."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from agentlab import settings
from agentlab.errors import LLMError
from agentlab.settings import Options, Settings, Thinking
from agentlab.wire import adapt, dialects, protocols, providers
from agentlab.wire.protocols import kept
from agentlab.wire.providers import Json, Provider
from agentlab.wire.server import Server
from agentlab.wire.trace import log

_MESSAGE_FIELDS = frozenset({"role", "content", "name", "tool_calls", "tool_call_id"})
_CALL_FIELDS = frozenset({"id", "type", "function"})


def settings_for(messages: Sequence[Json], thinking: Thinking | None, options: Options) -> Settings:
    """Return the settings for one request. A tool_choice from .env forces only a first step."""
    config = settings.load(thinking, **options)
    match messages:
        case [*_, {"role": "tool"}] if not options.get("tool_choice"):
            if config.tool_choice not in (None, "none"):  # or the model could never answer
                return replace(config, tool_choice=None)
    return config


def build(
    server: Server,
    config: Settings,
    messages: Sequence[Json],
    tools: Sequence[Json] | None,
    stream: bool,
    response_format: Json | None = None,
) -> Json:
    rules = providers.rules_for(server.provider, server.model, config.thinking, server.protocol)
    thinking = config.thinking or rules.default_thinking
    body: Json = {"model": server.model, "messages": _history(messages, server, rules)}
    if stream:
        body |= {"stream": True, "stream_options": {"include_usage": True}}
    if response_format:
        body["response_format"] = response_format
    if thinking:
        body |= rules.thinking.get(thinking, {})
        if thinking not in rules.thinking:
            say_once(f"{server.model} cannot think, so thinking={thinking} has no effect.")
        elif thinking == "off" and rules.thinking["off"] == rules.thinking.get("low"):
            say_once(f"{server.model} cannot stop thinking, so it is set to low.")
        elif thinking != "off" and server.protocol == "responses" and "reasoning_effort" in body:
            body["reasoning_summary"] = "auto"  # or there would be none to read
    if providers.GRANITE.search(server.model):
        body |= providers.GRANITE_SAMPLING if rules.takes_sampling else {}
        body[rules.length_field] = providers.GRANITE_BUDGETS[thinking or "full"]
    if config.max_tokens:
        body[rules.length_field] = config.max_tokens
    for name, value in (("temperature", config.temperature), ("top_p", config.top_p)):
        if value is not None and rules.takes_sampling:
            body[name] = value
        elif value is not None:
            say_once(f"{server.model} takes no {name} here, so it is left out.")
    body |= _tools(tools or (), config.tool_choice, rules)
    if "tools" in body and (rewrite := dialects.BY_PROVIDER.get(server.provider)):
        body["tools"] = [*map(rewrite, body["tools"])]
    if lessons := adapt.learned.get((server.url, server.model)):
        adapt.apply(lessons, body)
    return body


def as_json(body: Json, server: Server) -> str:
    """Write the body in the server's protocol. Unlike httpx's `json=`, it takes half an emoji."""
    try:
        if protocol := protocols.BY_NAME.get(server.protocol):
            body = protocol.write(body, server)
        return json.dumps(body, separators=(",", ":"), allow_nan=False, check_circular=False)
    except (LookupError, AttributeError) as error:
        raise LLMError(
            f"A message or a tool cannot be put into the {server.protocol} protocol ({error!r}). "
            "Write each as Chat Completions has it."
        ) from None
    except (TypeError, ValueError, RecursionError) as error:
        raise LLMError(f"The messages or tools cannot be sent as JSON: {error}.") from None


def forced_tool(choice: str | None) -> str | None:
    """Return the tool's name, if `tool_choice` is one."""
    return None if choice in (None, "auto", "none", "required") else choice


@cache
def say_once(notice: str) -> None:
    log.warning(notice)


def _tools(tools: Sequence[Json], choice: str | None, rules: Provider) -> Json:
    if not isinstance(tools, list | tuple):
        raise LLMError("tools must be a list of schemas, such as tools.SCHEMAS or box.schemas.")
    if not tools or choice == "none":  # leaving them out is the one way that all servers obey
        return {}
    if choice in (None, "auto"):
        return {"tools": list(tools)}
    if name := forced_tool(choice):
        tools = [tool for tool in tools if _name_of(tool) == name]
        if not tools:
            raise LLMError(
                f"tool_choice is {name!r}. Set it to auto, none, required, "
                "or the name of an offered tool."
            )
    if rules.forcing == "nothing":
        say_once(f"{rules.title} cannot be made to call a tool here, so it may answer without one.")
        return {"tools": list(tools)}
    named = {"type": "function", "function": {"name": name}}
    return {
        "tools": list(tools),
        "tool_choice": named if name and rules.forcing == "named" else "required",
    }


def _name_of(tool: object) -> object:
    match tool:
        case {"function": {"name": name}}:
            return name
    return None


def _history(messages: Sequence[Json], server: Server, rules: Provider) -> list[Json]:
    """Send a server back its own fields, which some insist on, and no other server's."""
    if not isinstance(messages, list | tuple):
        raise LLMError('messages must be a list, such as [{"role": "user", "content": "Hello"}].')
    history = []
    for index, message in enumerate(messages):
        if not isinstance(message, dict):
            raise LLMError(
                f"messages[{index}] is a {type(message).__name__}. "
                'Each message must be a dict with a "role".'
            )
        if message.get("role") == "assistant" and server.protocol == "chat":
            origin = getattr(message, "_origin", None)  # a message that was saved to disk has none
            if origin != server.base_url or kept.FIELD in message:
                allowed = () if origin or kept.FIELD in message else rules.own_fields
                message = message if allowed is None else _only(message, allowed)
            if server.provider == "deepseek":
                message = {"reasoning_content": ""} | message  # it wants the key on every turn
        history.append(message)
    return history


def _only(message: Json, extra: tuple[str, ...]) -> Json:
    """Return the message with only the fields that every server takes, and the `extra` ones."""
    plain = {k: v for k, v in message.items() if k in _MESSAGE_FIELDS or k in extra}
    if isinstance(plain.get("tool_calls"), list):
        plain["tool_calls"] = [
            {k: v for k, v in call.items() if k in _CALL_FIELDS or k in extra}
            if isinstance(call, dict)
            else call
            for call in plain["tool_calls"]
        ]
    return plain
