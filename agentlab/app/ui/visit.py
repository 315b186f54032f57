"""All that the page remembers for one browser tab, from one run of its script to the next."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from agentlab.app.ui.reply import Reply
from agentlab.app.ui.status import Status

Json = dict[str, Any]
Turn = list[Reply]  # to one question: a reply for each mode that was asked


class Visit:
    def __init__(self, port: int) -> None:
        self.port = port
        self.turns: defaultdict[str, list[Turn]] = defaultdict(list)  # by the tab's title
        self._statuses: dict[str, Status] = {}

    def status(self, provider: str) -> Status:
        if provider not in self._statuses:
            self._statuses[provider] = Status(self.port, provider)
        return self._statuses[provider]

    def ask(self, tab: str, modes: Sequence[str], body: Json, remember: bool) -> None:
        earlier = self._replies(tab) if remember else []
        turn = [Reply(self.port, mode, body, earlier) for mode in modes]
        self.turns[tab].append(turn)
        self.status(body["provider"]).replies += turn

    def running(self) -> list[Reply]:
        return [reply for reply in self._replies(*self.turns) if not reply.ended]

    def stop(self, *tabs: str) -> None:
        """Stop the replies in these tabs, or in all."""
        # Newest first, or one that waits for its turn would start as the one before it ends.
        for reply in reversed(self._replies(*(tabs or self.turns))):
            reply.stop()

    def clear(self, tab: str) -> None:
        self.stop(tab)
        self.turns[tab] = []

    def _replies(self, *tabs: str) -> list[Reply]:
        return [reply for tab in tabs for turn in self.turns[tab] for reply in turn]
