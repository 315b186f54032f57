"""Five operations, one tool each. A sum of several steps takes several calls."""

from agentlab.catalog import _numbers
from agentlab.catalog._numbers import Number, divisor, exact, plain
from agentlab.registry import tool


@tool
def add(a: Number, b: Number) -> Number:
    """Add two numbers: a + b."""
    return plain(exact(a) + exact(b))


@tool
def subtract(a: Number, b: Number) -> Number:
    """Subtract b from a: a - b."""
    return plain(exact(a) - exact(b))


@tool
def multiply(a: Number, b: Number) -> Number:
    """Multiply two numbers: a * b."""
    return plain(exact(a) * exact(b))


@tool
def divide(a: Number, b: Number) -> Number:
    """Divide a by b, without rounding: a / b."""
    return plain(exact(a) / divisor(exact(b)))


@tool
def power(base: Number, exponent: Number) -> Number:
    """Raise base to the power of exponent."""
    return plain(_numbers.power(exact(base), exact(exponent)))
