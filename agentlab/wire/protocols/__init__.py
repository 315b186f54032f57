"""Speak OpenAI's Responses and Anthropic's Messages, by translating at the last moment.

Everything else in agentlab sees only Chat Completions. Each protocol has three parts: `write` turns
a request into its own, `read` turns its reply back, and `Stream` puts its events together.
"""

from typing import Any

from agentlab.wire.protocols import messages, responses

BY_NAME: dict[str, Any] = {"responses": responses, "messages": messages}
