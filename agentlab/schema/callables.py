"""Find the function inside a partial or a callable object, and what has been bound to it."""

import dataclasses
import inspect
import re
from collections.abc import Callable
from functools import partial
from types import CodeType
from typing import Any

from agentlab.schema import secrets

Function = Callable[..., Any]


def layers(function: Function) -> list[Any]:
    """Return a callable, then the one that it calls, and so on down to a function or a class."""
    if isinstance(function, partial):
        return [function, *layers(function.func)]
    if inspect.isfunction(function):
        inner = inspect.unwrap(function, stop=lambda each: isinstance(each, partial))
        return [function, *layers(inner)] if isinstance(inner, partial) else [function]
    if inspect.ismethod(function) or inspect.isclass(function):
        return [function]
    if hasattr(function, "__wrapped__"):  # a marked tool, or a function with a cache
        return [function, *layers(function.__wrapped__)]
    if inspect.isroutine(function) or inspect.ismethodwrapper(function):  # it is written in C
        return [function]
    return [function, *layers(function.__call__)]  # type: ignore[operator]


def name_of(function: Function) -> str:
    """A partial has its function's name, and an object its class's, unless given a `__name__`."""
    if isinstance(function, partial) and not hasattr(function, "__name__"):
        return name_of(function.func)
    return getattr(function, "__name__", type(function).__name__)


def doc_of(function: Function) -> str:
    if isinstance(function, partial):
        return inspect.cleandoc(vars(function).get("__doc__") or "") or doc_of(function.func)
    found = layers(function)
    if len(found) > 1 and not hasattr(function, "__wrapped__"):  # an object, with a `__call__`
        doc = inspect.cleandoc(found[1].__doc__ or function.__doc__ or "")
    else:
        doc = inspect.getdoc(function) or ""
    # A dataclass with no docstring is given one that shows its defaults.
    return "" if dataclasses.is_dataclass(function) and re.fullmatch(r"\w+\(.*\)", doc) else doc


def split(function: Function) -> tuple[inspect.Signature, dict[str, Any]]:
    """Return the parameters that are left to the model, and the value of each bound one."""
    args: tuple[Any, ...] = ()
    keywords: dict[str, Any] = {}
    for layer in layers(function):
        if isinstance(layer, partial):
            args, keywords = (*layer.args, *args), layer.keywords | keywords
    whole = inspect.signature(layer)
    whole.bind_partial(*args, **keywords)  # fails if they do not fit the function
    bound = whole.bind_partial(*args).arguments | keywords
    left = [each for each in whole.parameters.values() if each.name not in bound]
    return whole.replace(parameters=left), bound


def where(function: Function) -> str:
    """Say which function this is, and never by its repr, which shows what is bound."""
    code = code_of(function)
    return name_of(function) + (f" ({code.co_filename}:{code.co_firstlineno})" if code else "")


def code_of(function: Function) -> CodeType | None:
    return getattr(inspect.unwrap(layers(function)[-1]), "__code__", None)


def without_secrets(text: str, function: Function) -> str:
    """Hide what is bound to a function, and any key among its defaults or in its object."""
    signature, bound = split(function)
    held = {name: parameter.default for name, parameter in signature.parameters.items()}
    held["self"] = getattr(layers(function)[-1], "__self__", None)
    return secrets.hide(text, bound, held)
