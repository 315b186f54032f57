"""What the two translations have in common."""

import hashlib
import re
from typing import Any

from agentlab.wire.providers import Json

# An error that follows HTTP 200 has no status of its own. These decide whether to try again.
_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "api_error": 500,
    "server_error": 500,
    "server_is_overloaded": 503,
    "timeout_error": 504,
    "overloaded_error": 529,
}


def error_in(body: Json) -> Json | None:
    """Return the error in a reply or an event, if there is one."""
    outer = body.get("response") or body
    error = outer.get("error") or (body if body.get("type") == "error" else None)
    if not error and outer.get("status") in ("failed", "cancelled"):
        error = {"message": f"The response has the status {outer['status']}."}
    if body.get("stop_reason") == "schema_enforcement_failed":  # so none of its calls may run
        error = {"code": "tool_use_failed", "message": "schema_enforcement_failed"}
    if not isinstance(error, dict):
        return {"message": error} if error else None
    status = _STATUSES.get(str(error.get("code"))) or _STATUSES.get(str(error.get("type")))
    return {"status_code": status} | error


def call_id(given: str) -> str:
    """Another provider's id may be too long for these two, or have a character that they refuse."""
    if re.fullmatch(r"[A-Za-z0-9_-]{1,64}", given):
        return given
    return f"call_{hashlib.sha256(ascii(given).encode()).hexdigest()[:24]}"


def calls_of(message: Json) -> list[tuple[str, str, Any]]:
    """Return the id, the name and the arguments of each call in a message."""
    return [
        (call_id(call["id"]), call["function"]["name"], call["function"]["arguments"])
        for call in message.get("tool_calls") or ()
    ]


def parts_of(content: Any) -> list[Json]:
    """A message's content is nothing, some text, or a list of parts."""
    return content if isinstance(content, list) else [{"type": "text", "text": content or ""}]


def completion(
    text: str, thought: str, calls: list[tuple[Any, Any, Any]], finish_reason: str, usage: Json
) -> Json:
    """Return a reply in the shape of Chat Completions."""
    tool_calls = [
        {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}
        for id, name, arguments in calls
    ]
    message = {"content": text or None, "_thought": thought, "tool_calls": tool_calls}
    if calls and finish_reason == "stop":
        finish_reason = "tool_calls"
    return {"choices": [{"message": message, "finish_reason": finish_reason}], "usage": usage}


def usage(read: Any, written: Any, cached: Any, stored: Any, reasoning: Any) -> Json:
    """Return the counts under the names of Chat Completions. `read` includes the cache's share."""
    if type(read) is not int or type(written) is not int or not read:  # 0: it did not count
        return {}
    of_cache = {"cached_tokens": cached or 0, "cache_write_tokens": stored or 0}
    counts = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    thought = {"completion_tokens_details": {"reasoning_tokens": reasoning}}
    return counts | {"prompt_tokens_details": of_cache} | ({} if reasoning is None else thought)
