"""A provider's status is the newest thing known of it: a health check, or how a question went."""

import threading
from typing import Any

from agentlab.app.ui.client import Failed, Request
from agentlab.app.ui.reply import Reply

Json = dict[str, Any]

_FAULTS = {  # by the API's "cause"
    "unreachable": ("unreachable", "The last question could not reach it."),
    "timeout": ("not answering", "The last question got no reply in time."),
    "refused": ("refused", "It refused the last question."),
    "no_model": ("no model", "It lacked the model for the last question."),
}


class Status:
    def __init__(self, port: int, provider: str) -> None:
        self._port, self._provider = port, provider
        self.replies: list[Reply] = []  # since the last check
        self.check()

    def check(self) -> None:
        """Ask in the background: a server that hangs must not hold up the page."""
        self.replies = [reply for reply in self.replies if not reply.ended]
        self._health: Json = {"state": "checking", "detail": "Looking for the model."}
        threading.Thread(target=self._fill_in, args=[self._health], daemon=True).start()

    def now(self) -> tuple[str, str]:
        """Return a word or two for the state, and its detail."""
        if not self.replies:
            return self._health["state"].replace("_", " "), self._health["detail"]
        if not all(reply.ended for reply in self.replies):
            return "waiting", "It has a question, and has not finished its answer."
        last = max(self.replies, key=lambda reply: reply.ended or 0).so_far
        if last["type"] == "done":
            return "ready", f"The last answer came from {last['model']}."
        if last["type"] == "stopped":
            return "stopped", "The last question was stopped before its answer was finished."
        return _FAULTS.get(last["cause"], ("failed", "The last question ended in an error."))

    def _fill_in(self, health: Json) -> None:
        try:
            health |= Request(self._port, f"health?provider={self._provider}").get()
        except Failed as fault:
            health |= {"state": "unknown", "detail": str(fault)}
