"""The system prompts of the finished agent. They are the ones that the first lessons use."""

PLAIN = "You are the assistant for the Lumen AI Summit."
WITH_TOOLS = f"{PLAIN} Use the tools to look up facts."
