"""pydantic-ai, which traces nothing unless it is asked to."""
# mypy: disable-error-code="import-not-found"

import task
from pydantic_ai import Agent, UsageLimits
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

provider = OpenAIProvider(base_url=task.base_url(), api_key="unused")
agent = Agent(OpenAIChatModel(task.MODEL, provider=provider), tools=[task.find_room])
limits = UsageLimits(request_limit=task.MAX_ROUNDS)
task.run(lambda: agent.run_sync(task.QUESTION, usage_limits=limits).output)
