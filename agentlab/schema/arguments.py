"""Read a call's arguments: convert them to the types that its schema asks for, and check them.

Nothing is guessed. What is wrong is said in words that a model can act on.
"""

import json
import math
from functools import partial
from itertools import chain, repeat
from typing import Any, NoReturn

import fastjsonschema

from agentlab.errors import ToolError
from agentlab.schema import checker, names, shapes
from agentlab.schema.checker import Origin
from agentlab.schema.shapes import PYTHON_TYPES, Schema

# Arguments that are not valid JSON are stored under this key. The history stays valid to send
# back, and a toolbox knows not to run the call.
UNPARSED = "_unparsed_arguments"

_NEEDS_SPELLING_OUT = shapes.COMPOUND | {"const", "items", "prefixItems"}
_PYTHON_SPELLINGS = {"true": True, "false": False, "none": None}


class Validator:
    """Holds arguments to a tool's schema first, and then to its function's type hints."""

    def __init__(
        self,
        name: str,
        parameters: Schema,
        hints: dict[str, Any],
        *,
        takes_any: bool,
        bound: set[str],
        origin: Origin,
    ) -> None:
        try:
            self._check_schema = checker.compiled(parameters, origin)
        except Exception:
            if origin == "author":
                raise
            # What cannot be checked here is left to pydantic, or to the tool's server.
            parameters = checker.readable(parameters, parameters)
            self._check_schema = checker.compiled(parameters, origin)
        self.name = name
        self._parameters = {"type": "object"} | parameters
        self._hints, self._takes_any, self._bound = hints, takes_any, bound
        self._adapters: dict[str, Any] = {}
        top = shapes.as_one_object(parameters)
        self._offered, self._required = names.for_arguments(top["properties"]), top["required"]
        self._real = {new: old for old, new in self._offered.items() if new != old}

    def check(self, arguments: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the arguments twice: as JSON holds them, and as the function takes them."""
        given = parse_arguments(arguments)
        if UNPARSED in given:
            got = _short(given[UNPARSED])
            self._refuse(f"they are not a JSON object, and may have been cut off. Got {got}")
        sent = {self._real.get(name, name): value for name, value in given.items()}
        given = dict(convert(sent, self._parameters))
        for name in given:
            if name in self._bound or not (name in self._offered or self._takes_any):
                takes = ", ".join(self._offered.values()) or "no arguments"
                self._refuse(f"there is no argument {_short(name)}. The tool takes {takes}")
        if missing := [name for name in self._required if name not in given]:
            self._refuse(f"the required argument {self._offered[missing[0]]} is missing")
        try:
            self._check_schema(given)
        except fastjsonschema.JsonSchemaValueException as error:
            problem = error.message.removeprefix("data").removeprefix(".").strip()
            if not self._allows(sent):
                self._refuse(f"{problem}, but got {_short(error.value)}")
            given = sent  # it was right as it came, and was converted for the wrong part of a union
        values = dict(given)
        for name, value in given.items():
            if self._hints.get(name, Any) not in (Any, type(value)):
                values[name] = self._build(name, value)
        return given, values

    def _allows(self, arguments: dict[str, Any]) -> bool:
        try:
            self._check_schema(arguments)
        except fastjsonschema.JsonSchemaValueException:
            return False
        return True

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


def without_nan(value: Any) -> Any:
    """Make NaN and infinity None. Python reads them, but they are not JSON, and cannot be sent."""
    return json.loads(json.dumps(value), parse_constant=lambda name: None)


def whole_characters(text: str) -> str:
    """JSON can carry half of an emoji, which no server takes back. Join or replace the halves."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def convert(value: Any, schema: Any, root: Any = None) -> Any:
    """Return `value` as the schema's type. What does not fit is left for validation to report.

    `root` is the whole schema, where references lead, if `schema` is only a part of it.
    """
    root = root or schema
    choices = _choices(schema, root)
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
        fitting = [
            choice
            for choice in choices
            if "type" not in choice or type(reading) in PYTHON_TYPES.get(choice["type"], ())
        ]
        if len(fitting) > 1:
            fitting.sort(key=partial(_misfits, reading, root))
        if fitting:
            return _convert_inside(reading, fitting[0], root)
    return value


def _convert_inside(value: Any, schema: Schema, root: Schema) -> Any:
    if isinstance(value, list):
        first, rest = schema.get("prefixItems", []), schema.get("items")
        kinds = chain(first, repeat(rest))
        return [convert(item, kind, root) for item, kind in zip(value, kinds, strict=False)]
    if isinstance(value, dict):
        properties, required = schema.get("properties", {}), schema.get("required", ())
        if value.keys() - properties.keys():  # some may have been offered under other names
            real = {new: old for old, new in names.for_arguments(properties).items()}
            value = {real.get(name, name): item for name, item in value.items()}
        return {
            name: convert(item, properties.get(name, schema.get("additionalProperties")), root)
            for name, item in value.items()
            if name in required
            or name not in properties
            or not _left_out(item, _choices(properties[name], root))
        }
    if isinstance(value, str) and value not in schema.get("enum", [value]):
        alike = [option for option in schema["enum"] if _folded(str(option)) == _folded(value)]
        return alike[0] if len(alike) == 1 else value
    return value


def _misfits(value: Any, root: Schema, choice: Schema) -> tuple[int, int]:
    """Count the signs that another part of a union was meant: the sure ones, then the weak."""
    if isinstance(value, dict):
        sure = sum(name not in value for name in choice.get("required", ()))
        others = choice.get("additionalProperties", "properties" not in choice)
        parts = [(v, choice.get("properties", {}).get(name, others)) for name, v in value.items()]
    elif isinstance(value, list):
        sure = not choice.get("minItems", 0) <= len(value) <= choice.get("maxItems", math.inf)
        kinds = chain(choice.get("prefixItems", []), repeat(choice.get("items")))
        parts = list(zip(value, kinds, strict=False))
    else:
        return not _is_listed(value, choice), value not in choice.get("enum", [value])
    weak = 0
    for item, schema in parts:
        options = _choices(schema, root)
        sure += bool(options) and not any(_is_listed(item, option) for option in options)
        weak += not any(type(item) in PYTHON_TYPES.get(o.get("type", ""), ()) for o in options)
    return sure, weak


def _is_listed(value: Any, choice: Schema) -> bool:
    return "enum" not in choice or _folded(str(value)) in [_folded(str(o)) for o in choice["enum"]]


def _left_out(value: Any, choices: list[Schema]) -> bool:
    """Tell whether this is a model's way to say "I am not giving this optional argument"."""
    if value is None:
        return all(choice.get("type", "null") != "null" for choice in choices)
    if not isinstance(value, str) or _folded(value) not in ("", "none", "null"):
        return False
    return not any(  # for a free string, "None" may be just what was meant
        choice.get("type", "string") == "string" and _is_listed(value, choice) for choice in choices
    )


def _choices(schema: Any, root: Schema) -> list[Schema]:
    """Spell a schema out as alternatives that have at most one type each."""
    simple = isinstance(schema, dict) and isinstance(schema.get("type"), str)
    if simple and _NEEDS_SPELLING_OUT.isdisjoint(schema):
        return [schema]
    return shapes.choices(schema, root)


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
