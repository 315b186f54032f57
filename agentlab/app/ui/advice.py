"""What to tell someone whose reply went wrong, in terms of the page's own controls."""

import re

from agentlab.app.ui.reply import Reply

_CLEAR = "press **Clear** to start a new conversation"
_SWITCH = "choose another **Provider** in the sidebar"
_FAULTS = {  # by the API's "cause"
    "unreachable": f"The model's server cannot be reached. Start it and ask again, or {_SWITCH}.",
    "timeout": f"The model's server seems stuck. Restart it and ask again, or {_SWITCH}.",
    "refused": f"The provider refused the key or the account. Correct that, or {_SWITCH}.",
    "no_model": f"The provider does not have this model. Name another, or {_SWITCH}.",
}
_STOPS = {
    "max_rounds": "The model used up its rounds of tools, so the answer may be incomplete.",
    "repeated": "The model kept repeating its calls, so the answer may be incomplete.",
}
# The library's advice is for a terminal. Here the sidebar, the tabs, Stop and Clear do these jobs.
_FOR_A_TERMINAL = re.compile(r"AGENTLAB_(MAX_TOKENS|THINKING|TIMEOUT)|Start a new one|Send fewer")


def on_fault(reply: Reply) -> str:
    cause = reply.so_far["cause"]
    if cause == "token_limit":
        return f"The model ran out of tokens before it answered. {_more_tokens(reply)}"
    if cause in ("too_long", "over_plan"):
        step = _CLEAR if reply.earlier else "ask a shorter question"
        if "max_tokens" in reply.body:  # many servers keep that much of the context free
            step += ", or lower **Token limit** in the sidebar"
        return f"That is too much text for one request. To go on, {step}."
    again = f"Ask again, or {_CLEAR if reply.earlier else _SWITCH}."
    return _FAULTS.get(cause, f"That did not work. {again}")


def on_answer(reply: Reply) -> str | None:
    if reply.so_far["stop_reason"] == "cut_off":
        return f"The answer was cut off. {_more_tokens(reply)}"
    return _STOPS.get(reply.so_far["stop_reason"])


def facts(detail: str) -> str:
    """Return an error's text, without the sentences that do not hold on this page."""
    ours, line_break, the_servers = detail.partition("\n")
    kept = [each for each in re.split(r"(?<=\.) ", ours) if not _FOR_A_TERMINAL.search(each)]
    return " ".join(kept) + line_break + the_servers


def _more_tokens(reply: Reply) -> str:
    limit = reply.body.get("max_tokens")
    step = f"Raise **Token limit** above {limit}" if limit else "Set a high **Token limit**"
    context = f" If that does not help, {_CLEAR}." if reply.earlier else ""
    return f"{step} in the sidebar, and ask again.{context}"
