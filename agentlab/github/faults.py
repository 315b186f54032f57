"""Put GitHub's refusals into words that a model can pass on, or act on."""

import math
import time

import httpx

from agentlab.errors import ToolError

_ADVICE = {
    401: "GITHUB_TOKEN is wrong or has expired. Put a new one in .env, and start again.",
    403: "Give the token read and write permission for this repository's issues.",
    404: "Check GITHUB_REPOSITORY. A private repository also looks like this to a token "
    "that has no access to it.",
    410: "Issues are turned off. Turn them on in the repository's settings.",
    422: "Nothing was created. Correct the arguments.",
}


class ReplyLost(ToolError):
    """A write was sent, and nothing says whether it took effect."""

    def __init__(self) -> None:
        super().__init__(
            "The issue was sent, but no usable reply came. It may or may not have been created. "
            "Do not send it again. Ask the user to check the repository first."
        )


def explain(response: httpx.Response) -> str:
    status, said = response.status_code, _message(response)
    headers = response.headers
    limited = "retry-after" in headers or headers.get("x-ratelimit-remaining") == "0"
    if status == 429 or (status == 403 and (limited or "rate limit" in said.lower())):
        return f"GitHub's rate limit is used up. Wait {_minutes(headers)} min before trying again."
    advice = _ADVICE.get(status, "Try later." if status >= 500 else "Check GITHUB_API_URL.")
    return f"GitHub answered {status} ({said}). {advice}"


def _message(response: httpx.Response) -> str:
    try:
        body = response.json()
        details = [
            (each.get("message") or f"{each.get('field')} is {each.get('code')}")
            if isinstance(each, dict)
            else each
            for each in body.get("errors") or []
        ]
        return ": ".join([body["message"], *details])
    except (ValueError, LookupError, TypeError, AttributeError):  # such as a proxy's own page
        return response.reason_phrase


def _minutes(headers: httpx.Headers) -> int:
    after, reset = headers.get("retry-after", ""), headers.get("x-ratelimit-reset", "")
    seconds = 60.0
    if after.isdecimal():
        seconds = int(after)
    elif reset.isdecimal() and headers.get("x-ratelimit-remaining") == "0":
        seconds = int(reset) - time.time()
    return max(1, math.ceil(seconds / 60))
