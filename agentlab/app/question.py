"""The body of a request, and its limits. There is no field for an address, a key or a model."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator

from agentlab.app import MAX_CHARACTERS, MAX_MESSAGES

MAX_TOKENS = 32_768


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("The text is blank")
    return text


Text = Annotated[str, Field(max_length=MAX_CHARACTERS), AfterValidator(_not_blank)]


class Message(BaseModel, extra="forbid", strict=True):
    # No role "tool": the only results that the model sees are from tools that really ran.
    role: Literal["system", "user", "assistant"]
    content: Text


class Question(BaseModel, extra="forbid", strict=True):
    message: Text | None = None
    messages: list[Message] = Field(default=[], max_length=MAX_MESSAGES)
    provider: str | None = Field(default=None, max_length=100)
    temperature: float | None = Field(default=None, ge=0, le=2, allow_inf_nan=False)
    top_p: float | None = Field(default=None, ge=0, le=1, allow_inf_nan=False)
    max_tokens: int | None = Field(default=None, ge=1, le=MAX_TOKENS)
    stream: bool = False

    def conversation(self) -> list[dict[str, str]]:
        last = [{"role": "user", "content": self.message}] if self.message else []
        return [each.model_dump() for each in self.messages] + last

    @model_validator(mode="after")
    def _ends_with_a_question(self) -> Self:
        if not (messages := self.conversation()) or messages[-1]["role"] != "user":
            raise ValueError('Send a "message", or "messages" whose last has the role "user"')
        return self
