"""Get a pydantic model out of a language model: describe it, validate the reply, and retry.

A server can force a reply to fit a schema, but the model never sees that schema, some servers
ignore it, and on others it stops tool calls. So the prompt has it too, and we always validate.
"""

import json
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from agentlab.errors import AgentlabError, OutputError

if TYPE_CHECKING:
    from pydantic import BaseModel

Json = dict[str, Any]

MAX_RETRIES = 2
_FENCED = re.compile(r"```(?:json)?(.*?)```", re.DOTALL | re.IGNORECASE)


class Form:
    """What one run must fill in."""

    def __init__(self, output: "type[BaseModel]") -> None:
        from pydantic import BaseModel  # slow to import, and most lessons never need it

        if not (isinstance(output, type) and issubclass(output, BaseModel)):
            raise AgentlabError(
                "output must be a class that inherits from pydantic.BaseModel, as in output=Trip."
            )
        self._output, self._schema, self._retries = output, output.model_json_schema(), 0
        name = re.sub(r"[^A-Za-z0-9_-]", "_", output.__name__)[:64]
        self.response_format = {
            "type": "json_schema",
            "json_schema": {"name": name, "schema": self._schema},
        }

    def described_in(self, messages: Sequence[Json]) -> list[Json]:
        """Return the messages, with the schema at the end of the system prompt."""
        rule = (
            "When you have all that you need, answer with only JSON that fits this schema:\n"
            + json.dumps(self._schema, ensure_ascii=False)
        )
        match messages:  # many chat templates take only one system message
            case [{"role": "system" | "developer", "content": str(prompt)} as first, *rest]:
                return [first | {"content": f"{prompt}\n\n{rule}"}, *rest]
        return [{"role": "system", "content": rule}, *messages]

    def read(self, answer: str) -> "tuple[BaseModel, None] | tuple[None, Json]":
        """Return the filled-in model, or else a message that asks the model to try again."""
        from pydantic import ValidationError

        text = answer.strip()
        if text[:1] + text[-1:] not in ("{}", "[]") and (blocks := _FENCED.findall(text)):
            text = blocks[-1]
        try:
            return self._output.model_validate_json(text), None
        except ValidationError as error:
            problems = "\n".join(
                f"- {'.'.join(map(str, each['loc'])) or 'the whole answer'}: {each['msg']}"
                for each in error.errors()[:10]
            )
        if self._retries == MAX_RETRIES:
            raise OutputError(
                f"The model gave no valid {self._output.__name__} in {MAX_RETRIES + 1} tries. "
                "Make it simpler, or use a stronger model: the practice model fills in no fields. "
                f"The last try had:\n{problems}",
                cause="invalid_output",
            )
        self._retries += 1
        complaint = f"That does not fit the schema:\n{problems}\nAnswer again, with only the JSON."
        return None, {"role": "user", "content": complaint}
