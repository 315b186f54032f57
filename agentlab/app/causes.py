"""Sort a provider's faults into a few causes, so that a client can advise in its own terms."""

from agentlab.errors import LLMError
from agentlab.wire.faults import Fault

_PHRASES = {
    "unreachable": ("Cannot reach", "No secure connection", "proxy would not connect"),
    "timeout": ("No reply came in time",),
    "too_long": ("conversation is too long", "more tokens than your plan"),
    "token_limit": ("cut off at the token limit",),
}


def of(error: LLMError) -> str:
    if isinstance(error, Fault) and error.refused:
        return "refused"
    if isinstance(error, Fault) and error.no_model:
        return "no_model"
    ours = str(error).partition("\n")[0]  # the next line quotes the server, which may say anything
    for cause, phrases in _PHRASES.items():
        if any(phrase in ours for phrase in phrases):
            return cause
    return "other"
