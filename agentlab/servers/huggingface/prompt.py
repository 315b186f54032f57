"""Turn a conversation into the one string that the model reads. This needs only the tokenizer."""

from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from agentlab.errors import LLMError
from agentlab.schema.arguments import parse_arguments
from agentlab.wire.reply import content_parts
from agentlab.wire.request import say_once

Json = dict[str, Any]


def render(
    tokenizer: Any,
    messages: Sequence[Json],
    tools: Sequence[Json] | None = None,
    enable_thinking: bool | None = None,
    low_effort: bool | None = None,
) -> str:
    """Return the prompt. A switch that is None is left to the chat template's own default."""
    template = _template(tokenizer, tools)
    markers = [token.content for token in tokenizer.added_tokens_decoder.values() if token.special]

    def apply(**variables: Any) -> str:
        try:
            prompt = tokenizer.apply_chat_template(
                [for_template(message, markers) for message in messages],
                chat_template=template,
                tokenize=False,
                add_generation_prompt=True,
                **{name: value for name, value in variables.items() if value is not None},
            )
        except Exception as error:  # a template is a program, and can fail in any way
            raise LLMError(f"The model's chat template rejected the messages: {error}") from None
        return str(prompt)

    asked: Json = {
        "tools": list(tools) if tools else None,
        "enable_thinking": enable_thinking,
        "low_effort": low_effort,
    }
    prompt = apply(**asked)

    # A template ignores what it does not know, without a word. Only trying it both ways shows that.
    def same_with(**change: Any) -> bool:
        return apply(**asked | change) == prompt

    if tools and same_with(tools=None):
        raise LLMError("The model's chat template does not support tools.")
    if enable_thinking is not None and same_with(enable_thinking=not enable_thinking):
        if "<think>" in template:
            say_once("This model's chat template has no switch for thinking, so it is unchanged.")
        elif enable_thinking:
            say_once("This model's chat template cannot think, so it answers without thinking.")
    elif enable_thinking and low_effort and same_with(low_effort=False):
        say_once("This model's chat template has no low effort, so it thinks in full.")
    return prompt


def _template(tokenizer: Any, tools: Sequence[Json] | None) -> str:
    if not tokenizer.chat_template:
        raise LLMError("The model has no chat template. Set AGENTLAB_MODEL to an instruct model.")
    own = str(tokenizer.get_chat_template(tools=tools or None))
    if "named SmolLM" in own and "tools" not in own:  # SmolLM2 can call tools, given our template
        return (files("agentlab.servers.builtin") / "smollm2.jinja").read_text(encoding="utf-8")
    return own


def for_template(message: Json, markers: Sequence[str] = ()) -> Json:
    """Templates want content as a string, and a call's arguments as a dict."""
    text = content_parts(message.get("content"))[0]
    if message["role"] in ("user", "tool"):
        for marker in markers:  # or a web page that holds <|im_end|> could end its own turn
            text = text.replace(marker, f"{marker[0]} {marker[1:]}")
    tidy: Json = message | {"content": text}
    for call in tidy.pop("tool_calls", None) or []:
        arguments = parse_arguments(call["function"].get("arguments"))
        parsed = call | {"function": call["function"] | {"arguments": arguments}}
        tidy.setdefault("tool_calls", []).append(parsed)
    return tidy
