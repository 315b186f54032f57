"""What a lesson prints with, and `run`, which is its command line."""

from agentlab.console.dialogue import run
from agentlab.console.screen import (
    clear,
    error,
    note,
    paint,
    paragraph,
    prepare,
    result,
    safe,
    say,
    streaming,
    tool,
    wire,
)

__all__ = [
    "clear",
    "error",
    "note",
    "paint",
    "paragraph",
    "prepare",
    "result",
    "run",
    "safe",
    "say",
    "streaming",
    "tool",
    "wire",
]
