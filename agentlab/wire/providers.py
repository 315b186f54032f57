"""The table of providers: where each one lives, and what it accepts."""

import difflib
import re
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, Literal

from agentlab.errors import LLMError

Json = dict[str, Any]
Switch = dict[str, Json]  # what to add to a request for "full", "low" and "off" thinking


def _effort(full: str, low: str, off: str) -> Switch:
    levels = {"full": full, "low": low, "off": off}
    return {level: {"reasoning_effort": effort} for level, effort in levels.items()}


_EFFORT = _effort("high", "low", "none")
_TEMPLATE: Switch = {
    "full": {"chat_template_kwargs": {"enable_thinking": True, "low_effort": False}},
    "low": {"chat_template_kwargs": {"enable_thinking": True, "low_effort": True}},
    "off": {"chat_template_kwargs": {"enable_thinking": False, "low_effort": False}},
}
# For a model with no low effort of its own: llama.cpp closes its <think> after so many tokens.
_BUDGETED: Switch = _TEMPLATE | {
    level: _TEMPLATE[level] | {"thinking_budget_tokens": tokens}
    for level, tokens in (("full", 768), ("low", 96))
}
# Newer Claude models take no budget for their thinking, and show none of it unless asked.
ADAPTIVE: Switch = {"off": {"thinking": {"type": "disabled"}}} | {
    level: {
        "thinking": {"type": "adaptive", "display": "summarized"},
        "output_config": {"effort": effort},
    }
    for level, effort in (("full", "high"), ("low", "low"))
}


@dataclass(frozen=True)
class Provider:
    title: str
    # "own": we start it. "local": the user runs it. "hosted": it needs a key.
    kind: Literal["own", "local", "hosted"]
    origin: str = ""
    path: str = "/v1"
    default_model: str | None = None
    key_variable: str | None = None
    # From the base URL, a free address that needs the key, where the list of models will not do.
    key_check: str | None = None
    header_variables: dict[str, str] = field(default_factory=dict)
    length_field: str = "max_tokens"
    takes_sampling: bool = True  # temperature and top_p
    # The strongest tool_choice that it obeys.
    forcing: Literal["nothing", "required", "named"] = "named"
    thinking: Switch = field(default_factory=lambda: _TEMPLATE)
    default_thinking: str | None = None
    # A chat template can end the prompt with <think>. If the server passes the text on as it is,
    # reasoning then arrives with nothing in front to mark it. `rules_for` works this out.
    starts_in_thought: bool = False
    # Its own message fields, which it wants back. None: we cannot know, so send any.
    own_fields: tuple[str, ...] | None = ()
    # Changes to this row while it thinks, and for models whose name matches a pattern.
    while_thinking: Json = field(default_factory=dict)
    for_models: dict[str, Json] = field(default_factory=dict)
    start_advice: str = "Check the address, and your network or proxy."
    context_advice: str = ""


_LLAMA_CPP = Provider(
    "llama.cpp",
    "local",
    "http://127.0.0.1:8080",
    key_check="../props",
    forcing="required",  # a named choice silently becomes "auto"
    own_fields=("reasoning_content",),
    start_advice="Start llama-server. If it is on another port (newer builds use 9931), "
    "set AGENTLAB_BASE_URL.",
    context_advice="Or start llama-server with a larger --ctx-size.",
)
_OPENAI = Provider(
    "OpenAI",
    "hosted",
    "https://api.openai.com",
    default_model="gpt-5.4-mini",
    key_variable="OPENAI_API_KEY",
    length_field="max_completion_tokens",
    thinking=_EFFORT,
    for_models={
        r"^(o\d|gpt-[5-9])": {"takes_sampling": False},
        r"^o\d": {"thinking": _effort("high", "low", "low")},
        r"^gpt-5(-|$)": {"thinking": _effort("high", "low", "minimal")},
        r"^gpt-[34]": {"thinking": {"off": {}}},
    },
)

PROVIDERS = {
    "builtin": replace(
        _LLAMA_CPP,
        title="the built-in model",
        kind="own",
        default_thinking="off",
        for_models={
            "^smollm2": {"thinking": {"off": _TEMPLATE["off"]}},  # it cannot think
            "^smollm3": {"thinking": _BUDGETED},
        },
        start_advice="Ask again: it starts by itself. `agentlab model status` says more.",
        context_advice="",
    ),
    "practice": Provider("the practice model", "own", own_fields=("reasoning_content",)),
    "transformers": Provider(
        "transformers", "own", forcing="nothing", own_fields=("reasoning_content",)
    ),
    "llamacpp": _LLAMA_CPP,
    "ollama": Provider(
        "Ollama",
        "local",
        "http://localhost:11434",
        forcing="nothing",
        thinking=_EFFORT,
        own_fields=("reasoning",),
        start_advice="Start it with `ollama serve`.",
        context_advice="Or start Ollama with OLLAMA_CONTEXT_LENGTH=16384.",
    ),
    "lmstudio": Provider(
        "LM Studio",
        "local",
        "http://localhost:1234",
        forcing="required",
        thinking=_EFFORT,
        own_fields=("reasoning", "reasoning_content"),
        start_advice="Start the server in LM Studio's Developer tab.",
        context_advice="Or load the model in LM Studio with a larger context length.",
    ),
    "vllm": Provider(
        "vLLM",
        "local",
        "http://localhost:8000",
        own_fields=("reasoning", "reasoning_content"),
        start_advice="Start it with `vllm serve`.",
        context_advice="Or start vLLM with a larger --max-model-len.",
    ),
    "openai": _OPENAI,
    "azure": replace(
        _OPENAI,
        title="Azure",
        origin="",
        path="/openai/v1",
        default_model=None,
        key_variable="AZURE_OPENAI_API_KEY",
    ),
    "gemini": Provider(
        "Gemini",
        "hosted",
        "https://generativelanguage.googleapis.com",
        "/v1beta/openai",
        default_model="gemini-3.8-flash",
        key_variable="GEMINI_API_KEY",
        thinking=_EFFORT,
        own_fields=("extra_content", "thought_signature"),
        for_models={r"gemini-(2\.5-pro|[3-9])": {"thinking": _effort("high", "low", "low")}},
    ),
    "anthropic": Provider(
        "Anthropic",
        "hosted",
        "https://api.anthropic.com",
        default_model="claude-haiku-4-5",
        key_variable="ANTHROPIC_API_KEY",
        header_variables={"anthropic-workspace-id": "ANTHROPIC_WORKSPACE_ID"},
        thinking={  # the token limit counts the thinking, so it must be above the budget
            "full": {"thinking": {"type": "enabled", "budget_tokens": 8192}, "max_tokens": 12288},
            "low": {"thinking": {"type": "enabled", "budget_tokens": 1024}, "max_tokens": 5120},
            "off": {"thinking": {"type": "disabled"}},
        },
        while_thinking={"takes_sampling": False, "forcing": "nothing"},
        for_models={r"claude-[a-z]+-(4[-.][7-9]\b|[5-9])": {"takes_sampling": False}},
    ),
    "groq": Provider(
        "Groq",
        "hosted",
        "https://api.groq.com",
        "/openai/v1",
        default_model="openai/gpt-oss-120b",
        key_variable="GROQ_API_KEY",
        length_field="max_completion_tokens",
        thinking={"off": {}},
        own_fields=("reasoning",),
        for_models={
            "qwen": {"thinking": _effort("default", "default", "none")},
            "gpt-oss": {"thinking": _effort("high", "low", "low")},
        },
    ),
    "openrouter": Provider(
        "OpenRouter",
        "hosted",
        "https://openrouter.ai",
        "/api/v1",
        default_model="openai/gpt-5.4-mini",
        key_variable="OPENROUTER_API_KEY",
        key_check="key",
        thinking={
            "full": {"reasoning": {"effort": "high"}},
            "low": {"reasoning": {"effort": "low"}},
            "off": {"reasoning": {"effort": "none"}},
        },
        own_fields=("reasoning", "reasoning_details"),
    ),
    "deepseek": Provider(
        "DeepSeek",
        "hosted",
        "https://api.deepseek.com",
        "",
        default_model="deepseek-flash",
        key_variable="DEEPSEEK_API_KEY",
        key_check="user/balance",
        thinking={
            "full": {"thinking": {"type": "enabled"}, "reasoning_effort": "high"},
            "low": {"thinking": {"type": "enabled"}, "reasoning_effort": "low"},
            "off": {"thinking": {"type": "disabled"}},
        },
        default_thinking="full",
        while_thinking={"forcing": "nothing"},
        own_fields=("reasoning_content",),
    ),
    "custom": Provider(
        "the server",
        "local",
        path="",
        forcing="required",
        own_fields=None,
        start_advice="Start it, or correct AGENTLAB_BASE_URL.",
    ),
}

# IBM's settings for Granite 4.2, on whichever server it runs.
GRANITE = re.compile(r"^(?!.*granite[-_ ]?(3|4[._-][01]|4:)).*granite", re.IGNORECASE)
GRANITE_SAMPLING = {"temperature": 1.0, "top_p": 0.95}
GRANITE_BUDGETS = {"full": 8192, "low": 4096, "off": 2048}


@lru_cache
def find(name: str) -> Provider:
    if name not in PROVIDERS:
        close = difflib.get_close_matches(name, PROVIDERS, n=1)
        # Without a near miss, do not repeat the value: it may be a key on the wrong line.
        guess = f"Did you mean {close[0]}, not {name}? " if close else ""
        raise LLMError(
            f"AGENTLAB_PROVIDER is not a provider that agentlab knows. {guess}"
            f"Choose from: {', '.join(PROVIDERS)}."
        )
    return PROVIDERS[name]


@lru_cache
def rules_for(name: str, model: str, thinking: str | None, protocol: str) -> Provider:
    """Return the provider's row as it applies to this model, thinking level and protocol."""
    row = PROVIDERS[name] if protocol == "chat" else _speaking(protocol, name)
    for pattern, changes in row.for_models.items():
        if re.search(pattern, model, re.IGNORECASE):
            row = replace(row, **changes)
    thinking = thinking or row.default_thinking
    if (
        protocol == "chat"
        and row.kind == "local"
        and thinking != "off"
        and (thinking or GRANITE.search(model))
    ):
        row = replace(row, starts_in_thought=True)
    return replace(row, **row.while_thinking) if thinking in ("full", "low") else row


def _speaking(protocol: str, name: str) -> Provider:
    """A server that speaks another vendor's protocol mostly follows that vendor's rules."""
    row = PROVIDERS[name]
    if name in ("builtin", "llamacpp", "vllm", "transformers"):  # their own switches still work
        return row
    if protocol == "responses":
        vendor = row if row.for_models and name != "anthropic" else _OPENAI
        return replace(row, thinking=vendor.thinking, for_models=vendor.for_models)
    vendor = PROVIDERS["anthropic"]
    return replace(
        row,
        thinking=vendor.thinking,
        while_thinking=vendor.while_thinking,
        for_models={r"claude-[a-z]+-(4[-.][6-9]\b|[5-9])": {"thinking": ADAPTIVE}},
        length_field="max_tokens",
        takes_sampling=name in ("ollama", "lmstudio"),  # Messages itself no longer has these
    )
