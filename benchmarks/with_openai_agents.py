"""openai-agents on the chat completions route, with its tracing off."""
# mypy: disable-error-code="import-not-found"

import task
from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool, set_tracing_disabled
from openai import AsyncOpenAI

set_tracing_disabled(True)
client = AsyncOpenAI(base_url=task.base_url(), api_key="unused")
agent = Agent(
    name="assistant",
    model=OpenAIChatCompletionsModel(task.MODEL, client),
    tools=[function_tool(task.find_room)],
)
task.run(lambda: Runner.run_sync(agent, task.QUESTION, max_turns=task.MAX_ROUNDS).final_output)
