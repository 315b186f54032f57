"""A function together with its schema: what `@tool` returns."""

import inspect
import re
from collections.abc import Callable
from functools import cached_property, partial, update_wrapper
from typing import Any, Generic, ParamSpec, TypeVar

from agentlab.schema import callables, derive, portable, shapes
from agentlab.schema.arguments import Validator
from agentlab.schema.checker import Origin
from agentlab.schema.shapes import Schema

P = ParamSpec("P")
R = TypeVar("R")


class Tool(Generic[P, R]):
    """A schema that its author wrote is offered as it is, and any other in a portable form."""

    def __init__(
        self,
        function: Callable[P, R],
        schema: Schema | None,
        needs_approval: bool,
        origin: Origin = "author",
    ) -> None:
        update_wrapper(self, function, updated=())
        self.__name__, self.__doc__ = callables.name_of(function), callables.doc_of(function)
        self.function = function
        self.needs_approval = needs_approval
        self._given = schema
        self._origin: Origin = "hints" if schema is None else origin
        layers = callables.layers(function)
        self._is_async = any(map(inspect.iscoroutinefunction, layers))
        if inner := next((layer for layer in layers if isinstance(layer, Tool)), None):
            self.needs_approval |= inner.needs_approval  # no partial or second mark takes it away
            if schema is None and inner._given is not None:
                self._given, self._origin = inner._given, inner._origin
                if isinstance(function, partial) and self.__name__ != inner.__name__:
                    self._given = _changed(inner._given, name=self.__name__)

    def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.function(*args, **kwargs)

    def __get__(self, instance: object, owner: type) -> "Tool[..., R]":
        """Let `@tool` stand on a method: `agenda.add` is then a tool without `self`."""
        if not hasattr(self.function, "__get__"):  # a partial or an object takes no `self`
            return self
        method = self.function.__get__(instance, owner)
        return Tool(method, self._given, self.needs_approval, self._origin)

    @cached_property
    def schema(self) -> Schema:
        """What the model is offered."""
        if self._origin == "author":
            return self._full
        parameters = portable.parameters(self._full["function"]["parameters"])
        return _changed(self._full, parameters=parameters)

    @cached_property
    def _full(self) -> Schema:
        """What the model's calls are held to."""
        if self._given is None:
            return derive.describe(self.function)
        described = self._given.get("function")
        if self._given.get("type") != "function" or not isinstance(described, dict):
            raise ValueError('its schema must look like {"type": "function", "function": {...}}')
        parameters, bound = described.get("parameters") or {}, callables.split(self.function)[1]
        if bound.keys().isdisjoint(shapes.as_one_object(parameters)["properties"]):
            return self._given
        return _changed(self._given, parameters=shapes.without(set(bound), parameters))

    @cached_property
    def _validator(self) -> Validator:
        name = self.schema["function"].get("name") or ""
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name):
            raise ValueError("its name must be 1 to 64 letters, digits, _ or -")
        parameters = self._full["function"].get("parameters") or {}
        signature, bound = callables.split(self.function)
        # This fails if the schema and the function have drifted apart.
        signature.bind(**shapes.as_one_object(parameters)["properties"])
        return Validator(
            name,
            parameters,
            derive.hints_of(self.function),
            takes_any=any(p.kind is p.VAR_KEYWORD for p in signature.parameters.values()),
            bound=set(bound),
            origin=self._origin,
        )


def _changed(schema: Schema, **changes: Any) -> Schema:
    return {**schema, "function": {**schema["function"], **changes}}
