"""Turn each way that a request can fail into one plain message with the next step."""

import contextlib
import email.utils
import json
import math
import re
import time
from typing import Any

import httpx

from agentlab import keys, settings
from agentlab.errors import LLMError
from agentlab.wire.providers import PROVIDERS
from agentlab.wire.server import Server

_TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524, 529)
_CONTEXT = (
    r"context[ _](length|size|window)|maximum context|prompt is too long|too many tokens"
    r"|reduce the length|exceeds the maximum number of tokens|no user query found"
)
_CREDIT = r"insufficient[ _](quota|balance|credits?|funds)|credit balance"
_KEY = (
    r"(invalid|incorrect|valid)[ _](x-)?api[ _-]key|api[ _]key[ _](not valid|invalid)"
    r"|no_db_connection"  # LiteLLM, with no database in which to look up an unknown key
)
_NO_TOOLS = (
    r"(not support|no endpoints found that support) (tool|function)"
    r"|tool(s| use| calling)`? (is|are) not supported|--enable-auto-tool-choice|--jinja"
)
_NO_MODEL = (
    r"model_not_found|deploymentnotfound|(invalid|unknown|not a valid|no) model"
    r"|\bmodels?\b.{0,120}(not found|not exist|decommissioned|no longer|has been (deprec|retir))"
    r"|not_found_error.{0,40}model|no endpoints found for|supported (api )?model names"
)


class Fault(LLMError):
    """An LLMError that also knows whether another try could help."""

    transient = False
    wait: float | None = None  # how long the server asked us to wait
    status = 0
    words = ""  # what the server itself said


def from_httpx(error: httpx.HTTPError, server: Server) -> Fault:
    if isinstance(error, httpx.HTTPStatusError):
        return from_response(error.response, error.response.text, server)
    words, advice = str(error) or type(error).__name__, PROVIDERS[server.provider].start_advice
    if isinstance(error, httpx.ProxyError):
        problem = f"Your proxy would not connect to {server.place}. Check HTTPS_PROXY."
        return _fault(server, "unreachable", problem, words)
    if isinstance(error, httpx.ConnectError) and "SSL" in words:
        problem = (
            f"No secure connection could be made to {server.place}. If it is a plain server, "
            "write http:// in AGENTLAB_BASE_URL. Behind a company proxy, set SSL_CERT_FILE."
        )
        return _fault(server, "unreachable", problem, words)
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
        problem = f"Cannot reach {server.place}. {advice}"
        return _fault(server, "unreachable", problem, words, transient=not server.is_local)
    if isinstance(error, httpx.TimeoutException):
        problem = f"No reply came in time from {server.place}. Allow a longer timeout"
        return _fault(server, "timeout", f"{problem} (AGENTLAB_TIMEOUT, in seconds).", words)
    if isinstance(error, httpx.NetworkError | httpx.RemoteProtocolError):
        return cut_short(server, words)
    problem = f"The request to {server.place} failed. Check its address."
    return _fault(server, "other", problem, words)


def cut_short(server: Server, words: str) -> Fault:
    problem = (
        f"The reply from {server.place} was cut off before its end. "
        "Ask again. If it keeps happening, look at the server's log and your network."
    )
    return _fault(server, "other", problem, words, transient=True)


def from_response(response: httpx.Response, text: str, server: Server) -> Fault:
    """Explain a body that is not a reply, whatever status it came with."""
    # Before any cut, which could leave half of a key behind.
    text = keys.hide_one(text, server.api_key)
    details = _details(text)
    codes = [details.get("status_code"), details.get("code")] if response.is_success else []
    status = next((c for c in codes if type(c) is int and c >= 400), response.status_code)
    is_page = not details and bool(re.match(r"\s*<", text))
    words = _words(details) or (_page_text(text) if is_page else text)
    if response.is_redirect:
        words = f"Redirect to {response.headers.get('Location', '').partition('?')[0]}"
    clues = f"{details.get('type')} {details.get('code')} {words}"
    if status == 429 and re.search('"quotaId": *"[^"]*PerDay', text):  # Gemini
        clues += " per day"
    cause, problem = _diagnose(status, clues, is_page, server)
    transient = cause in ("busy", "bad_call")
    fault = _fault(server, cause, problem, words, transient, source=f"It said (HTTP {status})")
    fault.status = status
    fault.wait = 0 if cause == "bad_call" else _asked_wait(response.headers, text)
    return fault


def _diagnose(status: int, clues: str, is_page: bool, server: Server) -> tuple[str, str]:
    """Return the cause in a word, and what went wrong with what to do about it."""
    row, place, model = PROVIDERS[server.provider], server.place, server.model
    another = "choose another model (AGENTLAB_MODEL)"

    def mentions(pattern: str) -> bool:
        return bool(re.search(pattern, clues, re.IGNORECASE))

    if is_page or status == 407:
        cause = "refused" if status in (401, 402, 403) else "other"
        return "busy" if status in _TRANSIENT_STATUSES else cause, (
            f"A web page came back instead of a reply from {place}. A proxy or a wifi sign-in "
            "page may be in the way: try a browser, then check AGENTLAB_BASE_URL."
        )
    if mentions("tool_use_failed"):  # early, as it quotes the model, which may have said anything
        return "bad_call", f"{model} wrote a tool call that {place} rejected. Ask again."
    if status == 402 or mentions(_CREDIT):
        return "refused", str(out_of_credit(server))
    if status in (401, 403) or mentions(_KEY):
        return "refused", f"Access was refused by {place}. {_which_key(server)}"
    if status == 429 and mentions(r"\blimit: 0(?![\d.]\d|\d)"):
        return (
            "refused",
            f"Your plan with {place} does not include {model}. Change it, or {another}.",
        )
    if mentions(r"request too large.*(per min|\bTPM)"):
        return "over_plan", (
            f"This one request has more tokens than your plan with {place} allows in a minute. "
            "Offer fewer tools, start a new conversation, or lower AGENTLAB_MAX_TOKENS."
        )
    limited = status == 429 or (status == 413 and mentions("rate.limit|per minute"))
    if not limited and (status == 413 or mentions(_CONTEXT)):
        advice = f"Start a new one, or make tool results shorter. {row.context_advice}".strip()
        return "too_long", f"The conversation is too long for the context of {model}. {advice}"
    if mentions(_NO_TOOLS):
        return "other", f"{model} cannot use tools there. Choose a model that can (AGENTLAB_MODEL)."
    if status != 503 and mentions(_NO_MODEL):
        return "no_model", f"There is no model {model!r} on {place}."
    if limited and mentions("per[ -]day") and not mentions(r"try again in [\d.]+m?s"):
        advice = f"Ask again later, or {another}."
        return "other", f"You have hit a rate limit on {place}: the one for a whole day. {advice}"
    if limited:
        return "busy", f"You have hit a rate limit on {place}. Wait a little, then ask again."
    if status in _TRANSIENT_STATUSES:
        return "busy", f"There is a fault on {place}, or it is busy or loading. Ask again soon."
    if status in (404, 405) or 300 <= status < 400 or mentions("unexpected endpoint"):
        advice = "Check AGENTLAB_BASE_URL: /v1 may be missing from its end, or be there twice."
        if server.protocol != "chat":
            advice += f" Or it may not speak AGENTLAB_PROTOCOL={server.protocol}: try chat."
        return "other", f"There is no chat service at {server.base_url}. {advice}"
    if status < 300:
        advice = "Ask again, then check AGENTLAB_BASE_URL: /v1 may be missing from its end."
        return "other", f"What came from {place} is not a chat reply. {advice}"
    return "other", f"The request was rejected by {place}. Run with --wire to see what was sent."


def out_of_credit(server: Server) -> Fault:
    problem = f"Your account with {server.place} is out of credit. Add some, or switch provider."
    return Fault(problem, cause="refused")


def _which_key(server: Server) -> str:
    """Name where the key came from: a forgotten one in the terminal wins over `.env`."""
    variables = list(filter(None, ["AGENTLAB_API_KEY", PROVIDERS[server.provider].key_variable]))
    if not server.api_key:
        return f"Check the API key: none was sent. Set {variables[-1]} in .env."
    for variable in variables:
        if settings.get(variable) == server.api_key:
            return f"Check the API key: it is {variable}, from {settings.origin(variable)}."
    return "Check the API key, which your program passed as api_key."


def _fault(
    server: Server,
    cause: str,
    problem: str,
    words: str,
    transient: bool = False,
    source: str = "Details",
) -> Fault:
    words = keys.hide_one(words, server.api_key)[:2000]
    words = " ".join("".join(c if c.isprintable() else " " for c in words).split())[:600]
    fault = Fault(f"{problem}\n{source}: {words}" if words else problem, cause=cause)
    fault.transient, fault.words = transient, words
    return fault


def _details(text: str) -> dict[str, Any]:
    """Find the error object, which may be inside a list, at the top level, or a bare string."""
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    body = body[0] if isinstance(body, list) and body else body
    if not isinstance(body, dict):
        return {}
    error = body.get("error") or body
    if isinstance(error, dict):
        return error
    return {"message": body.get("message") or (error if isinstance(error, str) else text)}


def _words(details: dict[str, Any]) -> str:
    metadata = details.get("metadata")
    parts = [
        details.get("message") or details.get("detail"),
        metadata.get("raw") if isinstance(metadata, dict) else None,
        details.get("failed_generation") and f"The model wrote: {details['failed_generation']}",
    ]
    return " ".join(str(part) for part in parts if part)


def _page_text(page: str) -> str:
    return re.sub(r"(?is)<(script|style)\b.*?(</\1>|$)|<[^>]*>?", " ", page[:20_000])


def _asked_wait(headers: httpx.Headers, text: str) -> float | None:
    in_body = re.search(r'"retryDelay":\s*"([\d.]+)s"', text)  # Gemini sends no header
    after = headers.get("Retry-After", "")
    for value, unit in (
        (headers.get("Retry-After-Ms"), 0.001),
        (after, 1),
        (in_body and in_body[1], 1),
    ):
        with contextlib.suppress(ValueError):
            if value and math.isfinite(seconds := float(value) * unit):
                return max(0, seconds)
    with contextlib.suppress(ValueError, OverflowError):
        if date := email.utils.parsedate_tz(after):
            return max(0, email.utils.mktime_tz(date) - time.time())
    return None
