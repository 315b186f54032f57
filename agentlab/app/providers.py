"""The providers that a request may choose. They come from the settings, never from a search."""

from contextlib import suppress

from agentlab import llm, settings
from agentlab.errors import AgentlabError, LLMError
from agentlab.servers import builtin
from agentlab.wire.health import Health
from agentlab.wire.providers import PROVIDERS

SETTING = "AGENTLAB_APP_PROVIDERS"


class NotConfigured(AgentlabError):
    """The request's fault, where any other AgentlabError is the server's."""


def configured() -> list[str]:
    """Return their names. The first is the one in the settings."""
    names = [settings.load().provider, "practice"]
    with suppress(LLMError):  # trouble with its folder must not take the others away
        if builtin.status().state != "not downloaded":
            names.append("builtin")
    for name, row in PROVIDERS.items():
        if row.origin and row.key_variable and settings.get(row.key_variable):
            names.append(name)
    for name in filter(None, map(settings.provider_name, (settings.get(SETTING) or "").split(","))):
        if name not in PROVIDERS:  # not repeated here: it may be a key on the wrong line
            raise AgentlabError(
                f"{SETTING} has a name that is not a provider. "
                f"Choose from these, with commas between: {', '.join(PROVIDERS)}."
            )
        names.append(name)
    return list(dict.fromkeys(names))


def choose(wanted: str | None) -> str:
    """Return the provider's name, or that of the usual one if none is wanted."""
    if not wanted:
        return settings.load().provider
    name, names = settings.provider_name(wanted), configured()
    if name not in names:
        raise NotConfigured(
            f"provider: Choose one that is configured: {', '.join(names)}. "
            f"To add another, set its key or name it in {SETTING}, in .env."
        )
    return name


def health(name: str) -> Health:
    try:
        return llm.health(provider=name)
    except LLMError as error:  # such as a missing key
        return Health("unreachable", str(error))


def model_label(name: str) -> str:
    try:
        return llm.connect(provider=name).label
    except LLMError:  # it has gone since it answered, and the answer is still good
        return name
