"""Validate a request against the types in its vendor's own package, allowing no unknown field.

pydantic would not do: it leaves a field of type Iterable unchecked until someone iterates over it.
"""

import collections.abc
import types
import typing
from functools import cache

import typing_extensions


@cache
def _types_of(protocol):
    if protocol == "messages":
        from anthropic.types import message_create_params as module

        return module.MessageCreateParams
    if protocol == "responses":
        from openai.types.responses import response_create_params as module

        return module.ResponseCreateParams
    return object


def validate(protocol, body):
    assert _fits(body, _types_of(protocol)), body


@cache
def _fields(kind):
    hints = typing_extensions.get_type_hints(kind, include_extras=True)
    required = {name for name, hint in hints.items() if "Required[" in str(hint)[:30]}
    return typing_extensions.get_type_hints(kind), required


def _fits(value, kind):
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (typing.Union, types.UnionType):
        return any(_fits(value, each) for each in arguments)
    if origin is typing.Literal:
        return value in arguments
    if origin is dict:
        return isinstance(value, dict) and all(_fits(v, arguments[1]) for v in value.values())
    if origin in (list, collections.abc.Iterable, collections.abc.Sequence):
        return isinstance(value, list) and all(_fits(each, arguments[0]) for each in value)
    if typing_extensions.is_typeddict(kind):
        hints, required = _fields(kind)
        if not (isinstance(value, dict) and required <= value.keys() <= hints.keys()):
            return False
        return all(_fits(each, hints[name]) for name, each in value.items())
    return isinstance(value, int | float if kind is float else origin or kind)
