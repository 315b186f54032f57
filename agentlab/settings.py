"""Read the settings: a call's own arguments first, then the environment, then `.env`."""

import difflib
import io
import math
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypedDict, Unpack

from dotenv.parser import parse_stream

from agentlab.errors import LLMError

Thinking = Literal["full", "low", "off"]


class Options(TypedDict, total=False):
    """What one call may override. In `.env`, `top_p` is AGENTLAB_TOP_P, and so on."""

    provider: str | None
    base_url: str | None
    model: str | None
    api_key: str | None
    temperature: float | None
    top_p: float | None
    max_tokens: int | None
    tool_choice: str | None
    timeout: float | None
    protocol: str | None


@dataclass(frozen=True)
class Settings:
    provider: str = "builtin"
    base_url: str | None = None
    model: str | None = None
    api_key: str | None = field(default=None, repr=False)
    temperature: float | None = None
    top_p: float | None = None
    max_tokens: int | None = None
    tool_choice: str | None = None
    thinking: Thinking | None = None
    timeout: float = 300  # a laptop can take minutes to read a long prompt
    protocol: str = "chat"


VARIABLES = {name: f"AGENTLAB_{name.upper()}" for name in Settings.__dataclass_fields__}
_SERVER = ("provider", "base_url", "model", "api_key")
_CHOICES = {"thinking": ("full", "low", "off"), "protocol": ("chat", "responses", "messages")}
_OWN_SERVERS = ("builtin", "practice", "transformers")
_NUMBERS = {
    "temperature": (float, 0, 2, "a number from 0 to 2, such as 0.7"),
    "top_p": (float, 0, 1, "a number from 0 to 1, such as 0.95"),
    "max_tokens": (int, 1, math.inf, "a whole number above 0, such as 1024"),
    "timeout": (float, 0.001, 86400, "a number of seconds, such as 300"),
}
# Docker and cmd.exe keep the quotes around a value, and word processors curl them.
_WRAPPER = r"""[\s"'\u2018\u2019\u201c\u201d]"""
_WRAPPING = re.compile(rf"\A{_WRAPPER}+|(?<!{_WRAPPER}){_WRAPPER}+\Z")
# `echo NAME=value >> .env` joins two lines, if the file did not end with a line break.
# PowerShell's >> adds UTF-16, which is full of zero bytes.
_TWO_LINES = re.compile(r"(?i:AGENTLAB_\w{1,30}) *=|[A-Z]_[A-Z]{1,30} *= *[^=\s]|\x00")
_OURS = re.compile(r"(AGENTLAB|GITHUB|HF|ANTHROPIC)_.*|.*_API_KEY")
KEY_START = r"\b(?:sk-|gsk_|gh[pousr]_|github_pat_|hf_|AIza)"  # how providers' keys begin
_PACKAGE = Path(__file__).resolve().parent


def load(thinking: Thinking | None = None, **options: Unpack[Options]) -> Settings:
    """Return the settings in force, with `options` laid over them."""
    if unknown := options.keys() - VARIABLES.keys():
        raise TypeError(f"Unknown option {min(unknown)!r}. Choose from: {', '.join(VARIABLES)}.")
    in_shell = tuple(os.environ.get(variable) for variable in VARIABLES.values())
    # Only plain values can be remembered. Any other is a mistake, which `_checked` explains.
    is_plain = all(isinstance(v, str | int | float | None) for v in (thinking, *options.values()))
    merge = _merge if is_plain else _merge.__wrapped__
    return merge(env_file(), in_shell, thinking=thinking, **options)


@lru_cache(maxsize=16, typed=True)  # every request asks, and the answer seldom changes
def _merge(file: "EnvFile", in_shell: tuple[str | None, ...], **options: Any) -> Settings:
    saved = _tidy({name: file.values.get(variable) for name, variable in VARIABLES.items()})
    shell = _tidy(dict(zip(VARIABLES, in_shell, strict=True)))
    call = _tidy(options)

    # Only our own servers speak every protocol, so one that was chosen for another stays with it.
    chosen = (saved | shell | call).get("provider")
    for source in (saved, shell):
        providers = {source.get("provider", chosen), chosen}
        if len(providers) > 1 and providers.isdisjoint(_OWN_SERVERS):
            source.pop("protocol", None)

    # A key, URL or model name belongs to the server that it was written for.
    # When a later source names another server, they must not follow it there.
    if "provider" in saved and (
        shell.get("provider", saved["provider"]) != saved["provider"]
        or ("base_url" in shell and saved["provider"] in _OWN_SERVERS)
    ):
        saved = _without_server(saved)
    values = saved | shell
    if any(name in call and call[name] != values.get(name) for name in ("provider", "base_url")):
        default = "custom" if "base_url" in values else "builtin"
        if "base_url" in call or call["provider"] != values.get("provider", default):
            values = _without_server(values)
    values |= call

    if "base_url" in values:
        values.setdefault("provider", "custom")
    return Settings(**{name: _checked(name, value) for name, value in values.items()})


def get(variable: str) -> str | None:
    """Return one variable from the environment or `.env`. A blank one counts as not set."""
    return (
        _WRAPPING.sub("", os.environ.get(variable, "")) or env_file().values.get(variable) or None
    )


def origin(variable: str) -> str | None:
    """Say where a variable's value comes from, in words for a person."""
    if _WRAPPING.sub("", os.environ.get(variable, "")):
        return "your terminal's environment (which wins over .env)"
    return str(env_file().path) if get(variable) else None


def provider_name(typed: str) -> str:
    """People write "LM Studio" and "llama.cpp" for lmstudio and llamacpp."""
    return "".join(filter(str.isalnum, typed.lower()))


def is_workshop(folder: Path) -> bool:
    return (folder / "modules" / "00-setup.md").is_file()


def workshop_root() -> Path:
    """Return the folder that holds `modules/`, `code/` and `.env`."""
    return _places(os.getcwd())[0]  # noqa: PTH109 (a Path is slow to build on every request)


@lru_cache
def _places(working_folder: str) -> tuple[Path, list[Path]]:
    """Return the workshop's folder, and where `.env` may be. The first that is there counts."""
    here = Path(working_folder)
    upwards = [here, *here.parents]
    for folder in upwards:
        if is_workshop(folder):
            return folder, [folder / ".env"]
    root = _PACKAGE.parent if is_workshop(_PACKAGE.parent) else here
    return root, [folder / ".env" for folder in (*upwards, root)]  # someone's own project


def course_source() -> Path:
    """Return the course that came with this package: its clone, or the copy inside a wheel."""
    return _PACKAGE / "_course" if (_PACKAGE / "_course").is_dir() else _PACKAGE.parent


def course_file(name: str) -> Path:
    """Return a file such as "data/openings.txt": the workshop's own, or else the package's."""
    own = workshop_root() / name
    return own if own.exists() else course_source() / name


class Line(NamedTuple):
    number: int
    name: str
    value: str
    is_broken: bool  # then the name and the value are only a guess


@dataclass(frozen=True, eq=False)
class EnvFile:
    path: Path
    content: bytes = field(default=b"", repr=False)
    unreadable: str | None = None  # the reason

    @property
    def text(self) -> str:
        """As much as can be made out, however the file was saved."""
        encoding = "utf-16" if self.content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig"
        return io.TextIOWrapper(io.BytesIO(self.content), encoding, errors="replace").read()

    @cached_property
    def values(self) -> dict[str, str]:
        """What the file sets, whatever the environment says. Any fault in it raises LLMError."""
        if self.unreadable:
            raise LLMError(f"Cannot read {self.path}: {self.unreadable}. Check that file.")
        try:
            self.content.decode("utf-8")
        except UnicodeDecodeError:
            raise LLMError(
                f"{self.path} is not saved as UTF-8 (PowerShell's > writes UTF-16). "
                "Open it in your editor and save it again with the encoding UTF-8."
            ) from None
        values = {}
        for line in parse(self.text):
            if line.is_broken:  # it may hold a key, so give its number and never its text
                raise LLMError(
                    f"Line {line.number} of {self.path} is not of the form NAME=value. "
                    "Look for a missing = or an unclosed quote, and save the file as UTF-8."
                )
            if _OURS.fullmatch(line.name) and _TWO_LINES.search(line.value):
                raise LLMError(
                    f"Line {line.number} of {self.path} holds two settings. "
                    "Give each a line of its own, and save the file as UTF-8."
                )
            values[line.name] = line.value
        for name in values.keys() - VARIABLES.values():
            if close := difflib.get_close_matches(name, VARIABLES.values(), n=1, cutoff=0.9):
                raise LLMError(
                    f"{self.path} sets {name}, which is not a setting. Did you mean {close[0]}?"
                )
        return values


_remembered = lru_cache(maxsize=4)(EnvFile)  # so the same bytes are parsed only once


def env_file(path: Path | None = None) -> EnvFile:
    """Read `.env`, or another such file. It is read each time, so that an edit counts at once."""
    if not path and (named := os.environ.get("AGENTLAB_ENV_FILE")):
        path = Path(named)
    elif not path:
        *nearer, usual = _places(os.getcwd())[1]  # noqa: PTH109
        path = next(filter(os.path.isfile, nearer), usual)
    try:
        return _remembered(path, path.read_bytes())
    except FileNotFoundError:
        return _remembered(path)
    except OSError as error:
        return EnvFile(path, unreadable=error.strerror or str(error))


def parse(text: str) -> Iterator[Line]:
    """Yield each line of a `.env` that is neither blank nor a comment."""
    # No setting needs an escape, and "C:\new" must not gain a line break.
    text = re.sub(r"""(?m)(=\s*)"([^"'\n]*)"(?=\s|$)""", r"\1'\2'", text)
    for name, value, (source, start), failed in parse_stream(io.StringIO(text)):
        if failed:
            name, _, value = source.strip().removeprefix("export ").partition("=")
        elif name is None:
            continue
        number = start + source[: -len(source.lstrip())].count("\n")  # blank lines come first
        is_broken = failed or value is None or not name.isprintable()
        yield Line(number, name.strip().upper(), _WRAPPING.sub("", value or ""), is_broken)


def _tidy(source: dict[str, Any]) -> dict[str, Any]:
    values = {name: _WRAPPING.sub("", v) if isinstance(v, str) else v for name, v in source.items()}
    if values.get("provider"):
        values["provider"] = provider_name(values["provider"])
    return {name: value for name, value in values.items() if value not in (None, "")}


def _without_server(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name not in _SERVER}


def _checked(name: str, value: Any) -> Any:
    # Errors and saved results repeat most settings, so a key must not get by as one of them.
    if name != "api_key" and re.search(rf"{KEY_START}(?=[\w-]*\d)[\w-]{{20}}|_KEY *=", str(value)):
        raise LLMError(f"{VARIABLES[name]} ({name}) seems to hold a key. Move it to its own line.")
    if name in _CHOICES:
        if str(value).lower() in _CHOICES[name]:
            return value.lower()
        expected = "{}, {} or {}".format(*_CHOICES[name])
    elif name == "tool_choice":
        if isinstance(value, str):
            return value.lower() if value.lower() in ("auto", "none", "required") else value
        expected = "auto, none, required or a tool's name"
    elif name in _NUMBERS:
        kind, lowest, highest, expected = _NUMBERS[name]
        try:
            if lowest <= (number := kind(value)) <= highest:
                return number
        except (TypeError, ValueError):
            pass
    else:
        return value
    shown = repr(value) if len(repr(value)) < 16 else "unusable"  # a long one may be a key
    raise LLMError(f"{VARIABLES[name]} ({name}) is {shown}. Set it to {expected}.")
