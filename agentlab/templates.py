"""Chat templates: find a model's template, and turn messages into the text that it reads."""

import json
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, NoReturn

import httpx
import jinja2
from jinja2.ext import Extension
from jinja2.sandbox import ImmutableSandboxedEnvironment

from agentlab import settings
from agentlab.errors import AgentlabError
from agentlab.servers.builtin import hub, models
from agentlab.servers.huggingface.files import HUB_NAME
from agentlab.servers.huggingface.prompt import for_template
from agentlab.settings import Thinking
from agentlab.wire.providers import PROVIDERS

__all__ = ["Template", "load"]

Json = dict[str, Any]

MAX_SIZE = 5_000_000  # bytes in a file, and characters in a prompt
_CONFIG = "tokenizer_config.json"
_FILES = {"default": "chat_template.jinja", "tool_use": "additional_chat_templates/tool_use.jinja"}
_CHOICES = "a hub name (owner/model), a model's folder, a .jinja or .gguf file, or smollm2"


@dataclass(frozen=True)
class Template:
    origin: str
    sources: dict[str, str] = field(repr=False)  # a model may have several, by name
    tokens: dict[str, str] = field(default_factory=dict)  # bos_token and the like

    def render(
        self,
        messages: Sequence[Json],
        tools: Sequence[Json] | None = None,
        thinking: Thinking | None = None,
        add_generation_prompt: bool = True,
    ) -> str:
        """Return the prompt. With no `thinking`, the template's own default applies."""
        source, levels = self._source(tools), PROVIDERS["transformers"].thinking
        if thinking and thinking not in levels:
            raise AgentlabError(f"thinking is {thinking!r}. Choose full, low or off.")
        variables = self.tokens | (levels[thinking]["chat_template_kwargs"] if thinking else {})
        pieces, size = [], 0
        try:
            for piece in _compile(source).generate(
                variables,
                messages=[for_template(message) for message in messages],
                tools=list(tools) if tools else None,
                documents=None,
                add_generation_prompt=add_generation_prompt,
            ):
                pieces.append(piece)
                if (size := size + len(piece)) > MAX_SIZE:
                    raise ValueError(f"the prompt is over {MAX_SIZE:,} characters")
        except Exception as error:  # a template is a program, and can fail in any way
            line = f" at line {error.lineno}" if hasattr(error, "lineno") else ""
            raise AgentlabError(f"The template of {self.origin} failed{line}: {error}") from None
        return "".join(pieces)

    def notes(
        self, messages: Sequence[Json], tools: Sequence[Json] | None, thinking: Thinking
    ) -> list[str]:
        """Say what becomes of the tools and of thinking. Only trying both ways can show it."""
        prompt, notes = self.render(messages, tools, thinking), []
        if tools and "tool_use" in self.sources:
            notes.append("With tools, this model uses its template named tool_use.")
        elif tools and prompt == self.render(messages, None, thinking):
            notes.append("This template ignores tools: the model is never told of them.")
        elif tools:
            notes.append("The tools are in the prompt.")

        has_tag = "<think>" in self._source(tools)
        if prompt.rstrip().endswith("<think>"):
            notes.append("The prompt opens <think>, so the model's own text has only </think>.")
        elif re.search(r"</think>\s*\Z", prompt):
            notes.append("The prompt opens and closes <think>, so the model starts on its answer.")
        elif has_tag:
            notes.append("The prompt does not open <think>. To think, the model writes both tags.")

        full, off = self.render(messages, tools, "full"), self.render(messages, tools, "off")
        if full == off and has_tag:
            notes.append("This template has no switch for thinking: full and off are the same.")
        elif full == off:
            notes.append("This template ignores thinking: it has no switch and no <think> tag.")
        elif full == self.render(messages, tools, "low"):
            notes.append("This template has no low effort: low and full are the same.")
        return notes

    def _source(self, tools: Sequence[Json] | None) -> str:
        name = "tool_use" if tools and "tool_use" in self.sources else "default"
        if name not in self.sources:
            others = f" by default, only: {', '.join(self.sources)}" if self.sources else ""
            raise AgentlabError(
                f"{self.origin} has no chat template{others}. "
                "Check the name, or try an instruct model: a base model has none."
            )
        return self.sources[name]


def load(model: str | Path | None = None) -> Template:
    """Find the template of a hub model, folder or file. The default is the built-in model's."""
    name = str(model or "").strip()
    path = Path(os.path.expanduser(name))  # noqa: PTH111 (Path's raises on an unknown user)
    try:
        if not name:
            config = settings.load()
            return _built_in(models.find(config.model if config.provider == "builtin" else None))
        if path.is_dir():
            return _from_files(name, lambda file: _read(path / file))
        if path.is_file() and path.suffix.lower() == ".gguf":
            return _from_gguf(name, path)
        if path.is_file() and path.suffix.lower() == ".jinja":
            return Template(name, {"default": _read(path) or ""})
        if name.lower() in models.MODELS:
            return _built_in(models.find(name))
        if (
            not HUB_NAME.fullmatch(name)
            or path.parent.is_dir()
            or path.suffix in (".jinja", ".gguf")
        ):
            raise AgentlabError(f"Cannot find a template at {name!r}. Give {_CHOICES}.")
        with hub.connect() as client:
            return _from_files(name, lambda file: _fetch(client, name, file))
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise AgentlabError(
            f"Cannot reach the model hub: {error}\n"
            "Check your network. `agentlab template smollm2` needs none."
        ) from None
    except (OSError, ValueError) as error:
        raise AgentlabError(f"Cannot read the template of {name}: {error}") from None


def _built_in(model: models.Model) -> Template:
    origin = f"{model.label} (built in)"
    if model.template_path:
        return Template(origin, {"default": _read(model.template_path) or ""})
    if not model.path.is_file():
        raise AgentlabError(
            f"{model.label} is not downloaded. Run `agentlab model pull`, or give {_CHOICES}."
        )
    return _from_gguf(origin, model.path)


def _from_files(origin: str, read: Callable[[str], str | None]) -> Template:
    """As in transformers, templates in files of their own outrank those in the configuration."""
    sources = {name: text for name, file in _FILES.items() if (text := read(file))}
    text = read(_CONFIG) or "{}"
    try:
        config = json.loads(text)
        inline = config.get("chat_template") or {}
        if isinstance(inline, list):
            inline = {each["name"]: each["template"] for each in inline}
        inline = {"default": inline} if isinstance(inline, str) else dict(inline)
        tokens = {
            name: value["content"] if isinstance(value, dict) else value
            for name, value in config.items()
            if name.endswith("_token") and isinstance(value, str | dict)
        }
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"{_CONFIG} is damaged ({error}). Get a new copy.") from None
    return Template(origin, sources or inline, tokens)


def _from_gguf(origin: str, path: Path) -> Template:
    from gguf import GGUFReader  # brings numpy, which is slow to import

    try:
        fields = GGUFReader(path).fields
        keys = {"default": "chat_template", "tool_use": "chat_template.tool_use"}
        found = {name: fields.get(f"tokenizer.{key}") for name, key in keys.items()}
        tokens = {
            f"{name}_token": fields["tokenizer.ggml.tokens"].contents(number.contents())
            for name in ("bos", "eos")
            if (number := fields.get(f"tokenizer.ggml.{name}_token_id"))
        }
    except (ValueError, LookupError):
        raise ValueError(f"{path.name} is not a whole GGUF file. Get a new copy.") from None
    return Template(origin, {name: each.contents() for name, each in found.items() if each}, tokens)


def _read(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return _text(file.read(MAX_SIZE + 1), path.name)


def _fetch(client: httpx.Client, name: str, file: str) -> str | None:
    with client.stream("GET", f"{name}/resolve/main/{file}") as response:
        if response.status_code == 404:
            return None
        if not response.is_success:
            raise AgentlabError(
                f"The model hub answered {response.status_code} for {name}. Check the name, or "
                "try later. A model that needs a login needs HF_TOKEN in .env."
            )
        if response.headers.get("content-type", "").startswith("text/html"):
            raise AgentlabError("The hub's answer is a web page. Has this wifi a sign-in page?")
        return _text(next(response.iter_bytes(MAX_SIZE + 1), b""), file)


def _text(data: bytes, file: str) -> str:
    if len(data) > MAX_SIZE:
        raise ValueError(f"{file} is over {MAX_SIZE:,} bytes.")
    return data.decode("utf-8-sig")


@lru_cache(maxsize=8)
def _compile(source: str) -> jinja2.Template:
    """A template is a stranger's program, so it runs in a sandbox, set up as in transformers."""

    def refuse(message: str) -> NoReturn:
        raise jinja2.TemplateError(message)

    def to_json(value: Any, ensure_ascii: bool = False, **options: Any) -> str:
        return json.dumps(value, ensure_ascii=ensure_ascii, **options)  # Jinja's own escapes HTML

    sandbox = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols", _Generation]
    )
    sandbox.filters["tojson"] = to_json
    sandbox.globals["raise_exception"] = refuse
    sandbox.globals["strftime_now"] = lambda form: datetime.now().strftime(form)
    return sandbox.from_string(source)


class _Generation(Extension):
    """{% generation %} marks the assistant's text for training. Here it changes nothing."""

    tags = {"generation"}  # noqa: RUF012 (Jinja declares it)

    def parse(self, parser: jinja2.parser.Parser) -> list[jinja2.nodes.Node]:
        next(parser.stream)
        return parser.parse_statements(("name:endgeneration",), drop_needle=True)
