"""What `act` hands back: the record of one run."""

from dataclasses import dataclass, field
from typing import Any, Literal

StopReason = Literal["answered", "max_rounds", "repeated", "cut_off", "interrupted", "error"]

_TOKEN_COUNTS = ("prompt_tokens", "completion_tokens", "total_tokens")


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    arguments: dict[str, Any]
    result: str
    round: int


@dataclass
class Run:
    messages: list[dict[str, Any]]  # the whole conversation, always valid to send again
    answer: str = ""
    stop_reason: StopReason = "answered"
    calls: list[Call] = field(default_factory=list)

    # Summed over the run's requests. A server that reports no usage leaves these at 0.
    usage: dict[str, int] = field(default_factory=lambda: dict.fromkeys(_TOKEN_COUNTS, 0))
