"""Read a call's arguments: convert them to the types that its schema asks for, and check them.

Nothing is guessed. What is wrong is said in words that a model can act on.
"""

import json
import math
from typing import Any, NoReturn

import fastjsonschema

from agentlab.errors import ToolError

# Arguments that are not valid JSON are stored under this key. The history stays valid to send
# back, and a toolbox knows not to run the call.
UNPARSED = "_unparsed_arguments"

_PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
    "null": (type(None),),
}
_PYTHON_SPELLINGS = {"true": True, "false": False, "none": None}


class Validator:
    """Holds arguments to a tool's schema first, and then to its function's type hints."""

    def __init__(
        self, name: str, parameters: dict[str, Any], hints: dict[str, Any], takes_any: bool
    ) -> None:
        self.name = name
        self._parameters, self._hints, self._takes_any = parameters, hints, takes_any
        self._adapters: dict[str, Any] = {}
        self._check_schema = fastjsonschema.compile(
            parameters,
            handlers=dict.fromkeys(("http", "https", "ftp", "file"), _never_fetch),
            use_default=False,
            use_formats=False,
        )

    def check(self, arguments: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the arguments twice: as JSON holds them, and as the function takes them."""
        given = parse_arguments(arguments)
        if UNPARSED in given:
            got = _short(given[UNPARSED])
            self._refuse(f"they are not a JSON object, and may have been cut off. Got {got}")
        given = dict(convert(given, {"type": "object"} | self._parameters))
        known = self._parameters.get("properties", {})
        if not self._takes_any and (extra := [name for name in given if name not in known]):
            takes = ", ".join(known) or "no arguments"
            self._refuse(f"there is no argument {_short(extra[0])}. The tool takes {takes}")
        if missing := [name for name in self._parameters.get("required", ()) if name not in given]:
            self._refuse(f"the required argument {missing[0]} is missing")
        try:
            self._check_schema(given)
        except fastjsonschema.JsonSchemaValueException as error:
            problem = error.message.removeprefix("data").removeprefix(".").strip()
            self._refuse(f"{problem}, but got {_short(error.value)}")
        values = dict(given)
        for name, value in given.items():
            if self._hints.get(name, Any) not in (Any, type(value)):
                values[name] = self._build(name, value)
        return given, values

    def _build(self, name: str, value: Any) -> Any:
        """Make the date, enum or model that a type hint asks for."""
        from pydantic import TypeAdapter, ValidationError  # slow to import, and often not needed

        if name not in self._adapters:
            self._adapters[name] = TypeAdapter(self._hints[name])
        try:
            return self._adapters[name].validate_python(value)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, (name, *first["loc"])))
            self._refuse(f"{place}: {first['msg']}, but got {_short(first['input'])}")

    def _refuse(self, problem: str) -> NoReturn:
        raise ToolError(f"Bad arguments for {self.name}: {problem}.") from None


def parse_json(text: str) -> Any:
    """Like `json.loads`, without NaN and infinity, which no server accepts back."""
    try:
        return _DECODER.decode(text)
    except RecursionError:
        raise ValueError("nested too deeply") from None


def parse_arguments(arguments: Any) -> dict[str, Any]:
    """Read arguments sent as an object, as JSON text, as JSON text twice over, or not at all."""
    value = arguments
    try:
        for _ in range(2):
            if isinstance(value, str):
                value = parse_json(value) if value.strip() else None
    except ValueError:
        pass
    if value is None or value == []:
        return {}
    return value if isinstance(value, dict) else {UNPARSED: str(arguments)}


def whole_characters(text: str) -> str:
    """JSON can carry half of an emoji, which no server takes back. Join or replace the halves."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def convert(value: Any, schema: Any) -> Any:
    """Return `value` as the schema's type. What does not fit is left for validation to report."""
    choices = _choices(schema)
    readings = [value]
    if isinstance(value, str):
        try:
            readings.append(parse_json(value))
        except ValueError:
            if value.strip().lower() in _PYTHON_SPELLINGS:
                readings.append(_PYTHON_SPELLINGS[value.strip().lower()])
    elif type(value) in (int, float):
        readings.append(str(value))
    readings += [int(r) for r in readings if isinstance(r, float) and r.is_integer()]
    for reading in readings:
        for choice in choices:
            if "type" not in choice or type(reading) in _PYTHON_TYPES.get(choice["type"], ()):
                return _convert_inside(reading, choice)
    return value


def _convert_inside(value: Any, schema: dict[str, Any]) -> Any:
    if isinstance(value, list):
        return [convert(item, schema.get("items")) for item in value]
    if isinstance(value, dict):
        properties, required = schema.get("properties", {}), schema.get("required", ())
        return {
            name: convert(item, properties.get(name, schema.get("additionalProperties")))
            for name, item in value.items()
            if name in required or name not in properties or not _left_out(item, properties[name])
        }
    if isinstance(value, str) and value not in schema.get("enum", [value]):
        alike = [option for option in schema["enum"] if _folded(str(option)) == _folded(value)]
        return alike[0] if len(alike) == 1 else value
    return value


def _left_out(value: Any, schema: Any) -> bool:
    """Tell whether this is a model's way to say "I am not giving this optional argument"."""
    choices = _choices(schema)
    if value is None:
        return all(choice.get("type", "null") != "null" for choice in choices)
    if not isinstance(value, str) or _folded(value) not in ("", "none", "null"):
        return False
    return not any(  # for a free string, "None" may be just what was meant
        choice.get("type", "string") == "string"
        and _folded(value) in [_folded(str(option)) for option in choice.get("enum", [value])]
        for choice in choices
    )


def _choices(schema: Any) -> list[dict[str, Any]]:
    """Spell a schema out as alternatives that have at most one type each."""
    if not isinstance(schema, dict):
        return [{}]
    if alternatives := schema.get("anyOf") or schema.get("oneOf"):
        return [choice for alternative in alternatives for choice in _choices(alternative)]
    if isinstance(schema.get("type"), list):
        return [schema | {"type": kind} for kind in schema["type"]]
    return [schema]


def _never_fetch(address: str) -> NoReturn:
    raise ValueError(f"its schema refers to {address}; write the definition in the schema itself")


def _short(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= 120 else text[:120] + "..."


def _folded(text: str) -> str:
    return "".join(text.casefold().split())


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return number


# strict=False accepts a real line break inside a string, which models often write.
_DECODER = json.JSONDecoder(strict=False, parse_constant=_finite, parse_float=_finite)
