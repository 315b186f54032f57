"""Module 09's ready-made way: templates and tools go in once, then each request is one call."""

import string
from collections.abc import Iterator
from typing import Any

from agentlab.errors import AgentlabError
from agentlab.loop import Message, Run, Tools, aact

__all__ = ["PromptBuilder", "RequestProcessor"]


class PromptBuilder:
    """Two templates with {variables} in them. An empty `system` gives no system message."""

    def __init__(self, system: str = "", user: str = "{question}") -> None:
        self._templates = {"system": system, "user": user} if system else {"user": user}
        self._variables = {
            name for role, text in self._templates.items() for name in _variables_in(text, role)
        }

    def build(self, /, **values: object) -> list[Message]:
        """Fill in the templates, and return the messages that start a conversation."""
        if missing := sorted(name for name in self._variables if values.get(name) is None):
            raise AgentlabError(
                f"The prompt has no value for {', '.join(missing)}. "
                f"Pass {', '.join(f'{name}=...' for name in missing)} as well."
            )
        if unused := sorted(values.keys() - self._variables):  # the model would never see them
            raise AgentlabError(
                f"No template uses {', '.join(unused)}. "
                f"Put {{{unused[0]}}} in a template, or leave the value out."
            )
        # Each template is filled in once, so braces inside a value are never read as a variable.
        return [
            {"role": role, "content": text.format_map(values)}
            for role, text in self._templates.items()
        ]


class RequestProcessor:
    """A prompt, some tools and the agent loop. `options` are those of `agentlab.loop.aact`."""

    def __init__(
        self, prompt: PromptBuilder, tools: Tools = None, *, max_rounds: int = 5, **options: Any
    ) -> None:
        if not isinstance(prompt, PromptBuilder):
            raise AgentlabError(
                f"The first argument is the prompt, but it is a {type(prompt).__name__}. "
                'Pass PromptBuilder(system="...", user="{question}").'
            )
        self._prompt = prompt
        self._tools = list(tools) if isinstance(tools, Iterator) else tools  # needed many times
        self._options: dict[str, Any] = {"max_rounds": max_rounds, **options}

    async def process(self, /, **values: object) -> Run:
        """Answer one request. Nothing is kept, so several can run at the same time."""
        return await aact(self._prompt.build(**values), self._tools, **self._options)


def _variables_in(template: str, role: str) -> Iterator[str]:
    advice = "Write a variable as {name}, and a brace that is only text as {{ or }}."
    try:
        parts = list(string.Formatter().parse(template))
    except ValueError as error:
        raise AgentlabError(f"The {role} template cannot be read: {error}. {advice}") from None
    for _, name, form, conversion in parts:
        if name is None:
            continue
        # Python's own formatting would follow {user.password} or {keys[0]} into an object.
        if not name.isidentifier() or form or conversion:
            field = name + (f"!{conversion}" if conversion else "") + (f":{form}" if form else "")
            raise AgentlabError(f"{{{field}}} in the {role} template is not a plain name. {advice}")
        yield name
