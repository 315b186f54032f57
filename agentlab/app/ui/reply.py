"""One reply, fetched by a thread of its own, so that the page is free while the model works."""

import threading
import time
from collections.abc import Sequence
from typing import Any

from agentlab.app import MAX_CHARACTERS
from agentlab.app.ui.client import Failed, Request

Json = dict[str, Any]


class Reply:
    def __init__(self, port: int, mode: str, body: Json, earlier: Sequence["Reply"]) -> None:
        """Ask at once, or as soon as the `earlier` replies of the conversation have ended."""
        self.mode, self.body, self.earlier = mode, body, tuple(earlier)
        # Shaped like the API's last event, whose "type" is "done" or "error". Until then it is
        # "queued" or "running". If the user ends it first, it is "stopped".
        self.so_far: Json = {"type": "queued", "answer": "", "calls": [], "results": []}
        self.started = self.last_news = time.monotonic()
        self.ended: float | None = None
        self._request = Request(port, mode)
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    @property
    def seconds(self) -> float:
        return (self.ended or time.monotonic()) - self.started

    def stop(self) -> None:
        self._request.hang_up()

    def _run(self) -> None:
        for reply in self.earlier:
            reply._thread.join()
        self.started = time.monotonic()
        self._update(type="running")
        try:
            for event in self._request.events(self.body | {"messages": self._history()}):
                self._take(event)
            if self.so_far["type"] == "running":
                raise Failed("The API's reply ended early. Ask again.")
        except Failed as fault:
            kind = "stopped" if self._request.hung_up else "error"
            self._update(type=kind, detail=str(fault), cause=fault.cause)
        finally:
            self.ended = time.monotonic()

    def _history(self) -> list[Json]:
        """The API remembers nothing, so each request carries the questions that were answered."""
        return [
            {"role": role, "content": text[:MAX_CHARACTERS]}
            for reply in self.earlier
            if reply.so_far["type"] == "done" and reply.so_far["answer"].strip()
            for role, text in (
                ("user", reply.body["message"]),
                ("assistant", reply.so_far["answer"]),
            )
        ]

    def _take(self, event: Json) -> None:
        if event["type"] == "text":
            self._update(answer=self.so_far["answer"] + event["text"])
        elif event["type"] in ("call", "result"):
            steps = f"{event['type']}s"
            # Words before a call are not the answer.
            self._update(answer="", **{steps: [*self.so_far[steps], event]})
        else:
            self._update(**event)

    def _update(self, **fields: Any) -> None:
        self.so_far = self.so_far | fields  # a new dict, as the page may be drawing the old one
        self.last_news = time.monotonic()
