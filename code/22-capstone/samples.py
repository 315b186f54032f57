"""Make up values that fit a JSON schema, so that a script can work with any learner's agent."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]

_DEEPEST = 4  # below this, all that may be left out is, or a tree would never end
_FAR_OFF = 9973
_FORMATS = {
    "date": ["2030-01-15", "2020-01-15"],
    "date-time": ["2030-01-15T09:30:00Z", "2020-01-15T09:30:00"],
    "time": ["09:30:00"],
    "duration": ["PT1H"],
    "email": ["someone@example.com"],
    "uri": ["https://site.example/"],
    "uuid": ["12345678-1234-4234-8234-123456789012"],
}
_BEFORE_A_VALUE = r"(?i)\b(?:such as|for example|like|one of|are|try|or|and)\b|:\s|[,;(\[]"


def values_in(text: str) -> list[str]:
    """Find the values that a text offers, as in "such as oak" or "The trees are: ash, elm"."""
    text = re.sub(r"\(pattern: .*", "", text).replace("e.g.", "like")
    found = []
    for sentence in re.split(r"\.(?:\s|$)|\n", text):
        _, *pieces = re.split(_BEFORE_A_VALUE, sentence)
        found += [piece.strip(" '\"`)]") for piece in pieces]
    return [each for each in reversed(found) if each]  # a list or an example tends to come last


@dataclass
class Sampler:
    """`pick` chooses from candidates, of which the first is the likeliest and the last is odd."""

    root: Json
    pick: Callable[[Sequence[Any]], Any] = lambda candidates: candidates[0]
    heard: Sequence[str] = ()  # values that the agent has mentioned

    def make(self) -> Any:
        return self._value(self.root, 0)

    def _value(self, schema: Any, depth: int) -> Any:
        schema = self._resolved(schema)
        if "const" in schema:
            return schema["const"]
        if listed := schema.get("enum") or schema.get("examples"):
            return self.pick(listed)
        if options := schema.get("anyOf") or schema.get("oneOf"):
            chosen = self.pick(options) if depth < _DEEPEST else options[-1]
            return self._value({"description": schema.get("description", "")} | chosen, depth + 1)
        kind = schema.get("type", "object" if "properties" in schema else "string")
        match self.pick(kind) if isinstance(kind, list) else kind:
            case "object":
                return self._object(schema, depth)
            case "array":
                return self._array(schema, depth)
            case "integer":
                return self._number(schema, int)
            case "number":
                return self._number(schema, float)
            case "boolean":
                return self.pick([True, False])
            case "string":
                return self._text(schema)
        return None

    def _resolved(self, schema: Any) -> Json:
        if not isinstance(schema, dict):  # `true` allows anything
            return {}
        if "$ref" not in schema:
            return schema
        target = self.root
        for step in schema["$ref"].split("/")[1:]:
            target = target[step]
        return target | schema

    def _object(self, schema: Json, depth: int) -> Json:
        return {
            name: self._value(each, depth + 1)
            for name, each in schema.get("properties", {}).items()
            if name in schema.get("required", ()) or (depth < _DEEPEST and self.pick([True, False]))
        }

    def _array(self, schema: Json, depth: int) -> list[Any]:
        count = max(schema.get("minItems", 0), depth < _DEEPEST)
        item = {"description": schema.get("description", "")} | self._resolved(schema.get("items"))
        return [self._value(each, depth + 1) for each in schema.get("prefixItems", [item] * count)]

    def _number(self, schema: Json, kind: type[int] | type[float]) -> float:
        margin = 1 if kind is int else 0.001
        low = schema.get("minimum", schema.get("exclusiveMinimum", -math.inf) + margin)
        high = schema.get("maximum", schema.get("exclusiveMaximum", math.inf) - margin)
        named = re.findall(r"-?\d+(?:\.\d+)?", " ".join(self._mentioned(schema)))
        number = min(max(self.pick([*map(float, named), 1, 2, _FAR_OFF]), low), high)
        if step := schema.get("multipleOf"):
            number = (math.floor if number == high else math.ceil)(number / step) * step
        return kind(number)

    def _text(self, schema: Json) -> str:
        usual = [*self._mentioned(schema), "example", "2030-01-15", "no-such-thing"]
        text: str = self.pick(_FORMATS.get(schema.get("format", ""), usual))
        return text.ljust(schema.get("minLength", 0), "x")[: schema.get("maxLength")]

    def _mentioned(self, schema: Json) -> list[str]:
        return [*values_in(schema.get("description") or ""), *self.heard]
