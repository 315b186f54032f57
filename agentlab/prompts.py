"""The system prompts of the finished agent. They are the ones that the first lessons use."""

from agentlab import conference

PLAIN: str
WITH_TOOLS: str


def __getattr__(name: str) -> str:
    """Python calls this for the two names above, so that they follow AGENTLAB_CONFERENCE."""
    if name not in ("PLAIN", "WITH_TOOLS"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    plain = f"You are the assistant for {conference.own_name() or 'the Lumen AI Summit'}."
    return plain if name == "PLAIN" else f"{plain} Use the tools to look up facts."
