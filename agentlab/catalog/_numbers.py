"""Arithmetic for the tools: exact where it can be, and never on numbers too big to finish."""

import math
from decimal import Context, Decimal
from fractions import Fraction
from typing import Annotated

from pydantic import WithJsonSchema

from agentlab.errors import ToolError

# With plain `float`, a long whole number would lose its last digits on the way in.
Number = Annotated[int | float, WithJsonSchema({"type": "number"})]

MAX_DIGITS = 300
_LIMIT = 10**MAX_DIGITS
_OUT_OF_RANGE = (
    f"That number is out of range: sizes from 1e-{MAX_DIGITS} to 1e{MAX_DIGITS} work, and 0."
)


def exact(number: int | float | Decimal | Fraction) -> Fraction:
    """Return the number as it was written, so that 0.1 + 0.2 is 0.3. Refuse a huge or tiny one."""
    if isinstance(number, float):
        number = Decimal(repr(number))
    if isinstance(number, Decimal) and (
        not number.is_finite() or abs(number.adjusted()) > MAX_DIGITS
    ):
        raise ToolError(_OUT_OF_RANGE)  # before 1e999999999 is written out in full
    value = Fraction(number)
    if value and not Fraction(1, _LIMIT) <= abs(value) <= _LIMIT:
        raise ToolError(_OUT_OF_RANGE)
    # A fraction near 1 can still have very long parts, which would slow every later step.
    return value if value.denominator <= _LIMIT**2 else exact(float(value))


def plain(value: Fraction) -> int | float:
    """Return a result as JSON can hold it: a whole number in full, or else the nearest float."""
    value = exact(value)
    return int(value) if value.denominator == 1 else float(value)


def divisor(value: Fraction) -> Fraction:
    if not value:
        raise ToolError("Cannot divide by zero.")
    return value


def power(base: Fraction, exponent: Fraction) -> Fraction:
    if not base:
        return divisor(base) if exponent < 0 else Fraction(exponent == 0)
    if base < 0 and exponent.denominator != 1:
        raise ToolError("A negative number has no real square root or other fractional power.")
    # Estimate the size first: working out 9**9**9 would take minutes and gigabytes.
    size = abs(base)
    growth = math.log1p(size - 1) if 0.5 < size < 2 else math.log(size)
    if abs(growth * exponent) > (MAX_DIGITS + 1) * math.log(10):
        raise ToolError(_OUT_OF_RANGE)
    bits = max(base.numerator.bit_length(), base.denominator.bit_length())
    if exponent.denominator == 1 and bits * abs(exponent) <= 10_000:
        return exact(base ** int(exponent))
    # A long exponent magnifies any rounding of the base, so it gets more digits to work with.
    digits = Context(prec=40 + len(str(int(exponent))))
    x, y = (digits.divide(each.numerator, each.denominator) for each in (base, exponent))
    return exact(Context(prec=30).plus(digits.power(x, y)))
