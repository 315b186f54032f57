"""A function together with its schema: what `@tool` returns."""

import inspect
import re
from collections.abc import Callable
from functools import cached_property, update_wrapper
from typing import Any, Generic, ParamSpec, TypeVar

from agentlab.schema import derive
from agentlab.schema.arguments import Validator

P = ParamSpec("P")
R = TypeVar("R")


class Tool(Generic[P, R]):
    def __init__(
        self, function: Callable[P, R], schema: dict[str, Any] | None, needs_approval: bool
    ) -> None:
        update_wrapper(self, function, updated=())
        self.function = function
        self.needs_approval = needs_approval
        self._explicit = schema

    def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> R:
        return self.function(*args, **kwargs)

    def __get__(self, instance: object, owner: type) -> "Tool[..., R]":
        """Let `@tool` stand on a method: `agenda.add` is then a tool without `self`."""
        return Tool(self.function.__get__(instance, owner), self._explicit, self.needs_approval)

    @cached_property
    def schema(self) -> dict[str, Any]:
        return derive.describe(self.function) if self._explicit is None else self._explicit

    @cached_property
    def _validator(self) -> Validator:
        described = self.schema.get("function")
        if self.schema.get("type") != "function" or not isinstance(described, dict):
            raise ValueError('its schema must look like {"type": "function", "function": {...}}')
        if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", described.get("name") or ""):
            raise ValueError("its name must be 1 to 64 letters, digits, _ or -")
        parameters = described.get("parameters") or {}
        signature = inspect.signature(self.function)
        offered = parameters.get("properties", {})
        signature.bind(**offered)  # fails if the schema and the function have drifted apart
        takes_any = any(p.kind is p.VAR_KEYWORD for p in signature.parameters.values())
        return Validator(described["name"], parameters, derive.hints_of(self.function), takes_any)
