"""Check a call's arguments, and say what is wrong in words that a model can act on."""

import json
from collections.abc import Callable
from typing import Any, NoReturn

import fastjsonschema

from agentlab.schema.convert import UNPARSED, convert, parse_arguments


class BadArguments(ValueError):
    pass


class Validator:
    """Holds arguments to a tool's schema first, and then to its function's type hints."""

    def __init__(self, parameters: dict[str, Any], hints: dict[str, Any], takes_any: bool) -> None:
        self._parameters = parameters
        self._hints = hints
        self._adapters: dict[str, Any] = {}
        self._takes_any = takes_any
        self._check: Callable[[Any], Any] = fastjsonschema.compile(
            parameters,
            handlers=dict.fromkeys(("http", "https", "ftp", "file"), _never_fetch),
            use_default=False,
            use_formats=False,
        )

    def as_json(self, arguments: Any) -> dict[str, Any]:
        """Return the arguments converted to the schema's types, or raise BadArguments."""
        given = parse_arguments(arguments)
        if UNPARSED in given:
            raise BadArguments(
                "they are not a JSON object, and may have been cut off. "
                f"Got {_short(given[UNPARSED])}"
            )
        given = dict(convert(given, {"type": "object"} | self._parameters))
        known = self._parameters.get("properties", {})
        if not self._takes_any and (extra := [name for name in given if name not in known]):
            takes = ", ".join(known) or "no arguments"
            raise BadArguments(f"there is no argument {_short(extra[0])}. The tool takes {takes}")
        if missing := [name for name in self._parameters.get("required", ()) if name not in given]:
            raise BadArguments(f"the required argument {missing[0]} is missing")
        try:
            self._check(given)
        except fastjsonschema.JsonSchemaValueException as error:
            problem = error.message.removeprefix("data").removeprefix(".").strip()
            raise BadArguments(f"{problem}, but got {_short(error.value)}") from None
        return given

    def as_python(self, given: dict[str, Any]) -> dict[str, Any]:
        """Build the dates, enums and models that the type hints ask for."""
        return {name: self._build(name, value) for name, value in given.items()}

    def _build(self, name: str, value: Any) -> Any:
        hint = self._hints.get(name, Any)
        if hint is Any or hint is type(value):
            return value
        from pydantic import TypeAdapter, ValidationError  # slow to import, and often not needed

        if name not in self._adapters:
            self._adapters[name] = TypeAdapter(hint)
        try:
            return self._adapters[name].validate_python(value)
        except ValidationError as error:
            first = error.errors()[0]
            place, got = ".".join(map(str, (name, *first["loc"]))), _short(first["input"])
            raise BadArguments(f"{place}: {first['msg']}, but got {got}") from None


def _never_fetch(address: str) -> NoReturn:
    raise ValueError(f"its schema refers to {address}; write the definition in the schema itself")


def _short(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= 120 else text[:120] + "..."
