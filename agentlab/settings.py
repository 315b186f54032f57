"""Read the settings: a call's own arguments first, then the environment, then `.env`."""

import difflib
import io
import math
import os
import re
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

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


_VARIABLES = {name: f"AGENTLAB_{name.upper()}" for name in Settings.__dataclass_fields__}
_SERVER = ("provider", "base_url", "model", "api_key")
_OWN_SERVERS = ("builtin", "practice", "transformers")
_NUMBERS = {
    "temperature": (float, 0, 2, "a number from 0 to 2, such as 0.7"),
    "top_p": (float, 0, 1, "a number from 0 to 1, such as 0.95"),
    "max_tokens": (int, 1, math.inf, "a whole number above 0, such as 1024"),
    "timeout": (float, 0.001, 86400, "a number of seconds, such as 300"),
}


def load(thinking: Thinking | None = None, **options: Unpack[Options]) -> Settings:
    """Return the settings in force, with `options` laid over them."""
    if unknown := options.keys() - _VARIABLES.keys():
        raise TypeError(f"Unknown option {min(unknown)!r}. Choose from: {', '.join(_VARIABLES)}.")
    keys = _VARIABLES.values()
    sources = tuple(map(from_file().get, keys)), tuple(map(os.environ.get, keys))
    call = {**options, "thinking": thinking}
    hashable = all(isinstance(value, str | int | float | None) for value in call.values())
    return (_merge if hashable else _merge.__wrapped__)(*sources, **call)


@lru_cache(maxsize=16, typed=True)  # every request asks, and the answer seldom changes
def _merge(in_file: tuple[Any, ...], in_shell: tuple[Any, ...], **options: Any) -> Settings:
    saved = _tidy(dict(zip(_VARIABLES, in_file, strict=True)))
    shell = _tidy(dict(zip(_VARIABLES, in_shell, strict=True)))
    call = _tidy(options)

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
    return _unquoted(os.environ.get(variable, "")) or from_file().get(variable) or None


def workshop_root() -> Path:
    """Return the folder that holds `modules/`, `code/` and `.env`."""
    return _root_from(os.getcwd())  # noqa: PTH109 (a Path is slow to build on every request)


def course_source() -> Path:
    """Return the course that came with this package: its clone, or the copy inside a wheel."""
    package = Path(__file__).resolve().parent
    return package / "_course" if (package / "_course").is_dir() else package.parent


def course_file(name: str) -> Path:
    """Return a file such as "data/openings.txt": the workshop's own, or else the package's."""
    own = workshop_root() / name
    return own if own.exists() else course_source() / name


@lru_cache
def _root_from(working_folder: str) -> Path:
    here = Path(working_folder)
    for folder in (here, *here.parents, Path(__file__).resolve().parent.parent):
        if (folder / "modules" / "00-setup.md").is_file():
            return folder
    return here


def from_file() -> dict[str, str]:
    """Return what .env says, whatever the environment says."""
    path = os.environ.get("AGENTLAB_ENV_FILE") or f"{workshop_root()}{os.sep}.env"
    try:
        with io.FileIO(path) as file:  # read on every request, so with no layers on top
            return _parse(file.readall(), path)
    except FileNotFoundError:
        return {}
    except UnicodeDecodeError:
        raise LLMError(
            f"{path} is not saved as UTF-8 (PowerShell's > writes UTF-16). "
            "Open it in your editor and save it again with the encoding UTF-8."
        ) from None
    except OSError as error:
        raise LLMError(f"Cannot read {path}: {error.strerror}. Check that file.") from None


@lru_cache(maxsize=4)
def _parse(data: bytes, path: str) -> dict[str, str]:
    text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    values = {}
    # No setting needs an escape, and "C:\new" must not gain a line break.
    text = re.sub(r"""(?m)(=\s*)"([^"'\n]*)"(?=\s|$)""", r"\1'\2'", text)
    for line in parse_stream(io.StringIO(text)):
        if line.error or (line.key and (line.value is None or not line.key.isprintable())):
            # The line may hold a key, so give its number and never its text.
            source = line.original.string
            number = line.original.line + source[: -len(source.lstrip())].count("\n")
            raise LLMError(
                f"Line {number} of {path} is not of the form NAME=value. "
                "Look for a missing = or an unclosed quote, and save the file as UTF-8."
            )
        if line.key and line.value is not None:
            values[line.key.upper()] = _unquoted(line.value)
    for name in values.keys() - _VARIABLES.values():
        if close := difflib.get_close_matches(name, _VARIABLES.values(), n=1, cutoff=0.9):
            raise LLMError(f"{path} sets {name}, which is not a setting. Did you mean {close[0]}?")
    return values


def _unquoted(text: str) -> str:
    """Docker and cmd.exe keep the quotes around a value, and word processors curl them."""
    return text.strip().strip("\"'\u2018\u2019\u201c\u201d").strip()


def _tidy(source: dict[str, Any]) -> dict[str, Any]:
    values = {name: _unquoted(v) if isinstance(v, str) else v for name, v in source.items()}
    if values.get("provider"):  # "LM Studio" and "llama.cpp" are how people write them
        values["provider"] = "".join(filter(str.isalnum, values["provider"].lower()))
    return {name: value for name, value in values.items() if value not in (None, "")}


def _without_server(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name not in _SERVER}


def _checked(name: str, value: Any) -> Any:
    if name == "thinking":
        if str(value).lower() in ("full", "low", "off"):
            return value.lower()
        expected = "full, low or off"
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
    raise LLMError(f"{_VARIABLES[name]} ({name}) is {value!r}. Set it to {expected}.")
