"""smolagents' tool-calling agent, with its console log off."""
# mypy: disable-error-code="import-not-found"

import task
from smolagents import LogLevel, OpenAIModel, ToolCallingAgent, tool

agent = ToolCallingAgent(
    tools=[tool(task.find_room)],
    model=OpenAIModel(task.MODEL, api_base=task.base_url(), api_key="unused"),
    max_steps=task.MAX_ROUNDS,
    verbosity_level=LogLevel.OFF,
)
task.run(lambda: agent.run(task.QUESTION))
