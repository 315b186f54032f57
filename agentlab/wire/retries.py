"""Decide whether a failed request is worth sending again, and when."""

import random
import re
from dataclasses import dataclass, field

import httpx

from agentlab.errors import LLMError
from agentlab.wire import adapt, faults, models
from agentlab.wire.protocols import kept
from agentlab.wire.providers import Json
from agentlab.wire.server import Server
from agentlab.wire.trace import log

MAX_RETRIES = 3
_MAX_WAIT_SECONDS = 60
# As when a chat was begun with another account's key.
_STALE = r"(?i)signature|`(redacted_)?thinking` block|encrypted.content|item.{0,40}\brs_"


@dataclass
class Retries:
    server: Server  # replaced, if it turns out to have another model by now
    body: Json  # changed in place, if the model refuses one of its optional fields
    count: int = 0
    lessons: set[str] = field(default_factory=set)

    def wait_or_raise(self, error: httpx.HTTPError | faults.Fault, text_was_shown: bool) -> float:
        """Return the seconds to wait before the next try, or raise if one would not help."""
        fault = error if isinstance(error, faults.Fault) else faults.from_httpx(error, self.server)
        if text_was_shown:  # a second try would show the same words again
            raise fault from None
        is_stale = fault.status in (400, 404) and re.search(_STALE, fault.words)
        if is_stale and kept.give_up(self.body["messages"]):
            log.warning("The server refused the earlier reasoning, so that is left out.")
            return 0
        if lesson := adapt.learn(self.server, self.body, fault):
            self.lessons.add(lesson)
            return 0
        if fault.cause == "no_model" and self.count < MAX_RETRIES:
            self.count += 1
            self.server = models.instead_of(self.server, fault)
            self.body["model"] = self.server.model
            log.warning("The server's model has changed to %s.", self.server.model)
            return 0
        if not fault.transient or self.count == MAX_RETRIES:
            adapt.forget(self.server, self.lessons)  # they were guesses, and did not help
            raise fault from None
        # The random part keeps a class of 40 from all coming back in the same instant.
        wait = 2**self.count * random.uniform(0.4, 0.6) if fault.wait is None else fault.wait
        if wait > _MAX_WAIT_SECONDS:
            raise LLMError(f"{fault}\nIt asks you to wait {wait:.0f} seconds.") from None
        self.count += 1
        reason = f"HTTP {fault.status}" if fault.status else "Connection trouble"
        log.warning("%s: trying again in %.1f s.", reason, wait)
        return float(wait)
