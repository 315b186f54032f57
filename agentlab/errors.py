"""Errors whose message is written for the user: what went wrong, and what to do next."""


class AgentlabError(Exception):
    """Commands and lessons print this kind of error without a traceback."""


class LLMError(AgentlabError):
    """No usable reply came from the model, or it could not be asked at all."""

    def __init__(self, *args: object, cause: str = "other") -> None:
        super().__init__(*args)
        self.cause = cause  # one word, such as "timeout", so that no code has to read the message


class ToolError(AgentlabError):
    """Raise this in a tool to send the model an error that it can act on."""


class OutputError(LLMError):
    """The model's answers never fitted the type that was asked for."""
