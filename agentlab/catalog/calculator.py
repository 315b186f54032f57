"""A calculator for whole expressions.

A model's text must never reach `eval`, which would run any code in it. Python only parses the
text here. We walk the tree ourselves, and refuse all that is not arithmetic.
"""

import ast
import math
import operator
import re
from collections.abc import Callable
from decimal import Decimal, InvalidOperation
from fractions import Fraction

from agentlab.catalog._numbers import Number, divisor, exact, plain, power
from agentlab.registry import ToolError, tool

_MAX_LENGTH = 500
_HELP = "Use numbers, + - * / // **, brackets, pi, sqrt(x), abs(x), round(x, places) and mod(a, b)."
# To Python, ^ is not a power. The others are the times, divide and minus signs of print.
_SPELLINGS = str.maketrans({"^": "**", "\u00d7": "*", "\u00f7": "/", "\u2212": "-"})
_ONLY_ARITHMETIC = re.compile(r"(?:[-+*/()., 0-9e]|pi|sqrt|abs|round|mod)+")
_OPERATORS: dict[type, Callable[[Fraction, Fraction], Fraction | int]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda a, b: a / divisor(b),
    ast.FloorDiv: lambda a, b: a // divisor(b),
    ast.Pow: power,
}


@tool
def calculate(expression: str) -> Number:
    """Work out an arithmetic expression, without rounding.

    Args:
        expression: Such as (340 + 85) * 1.23 or sqrt(2) ** 3.
    """
    if len(expression) > _MAX_LENGTH:
        raise ToolError(f"An expression can have {_MAX_LENGTH} characters. Work it out in parts.")
    if "%" in expression:  # Python would read 200 + 10% - 5 as a remainder, and give 200
        raise ToolError("Write 15% as 0.15, and a remainder as mod(a, b).")
    text = " ".join(expression.lower().translate(_SPELLINGS).split())
    try:
        if _ONLY_ARITHMETIC.fullmatch(text):
            return plain(_value(ast.parse(text, mode="eval").body, text))
    except (SyntaxError, InvalidOperation, RecursionError, MemoryError):
        pass
    raise ToolError(f"Cannot read {expression!r} as arithmetic. {_HELP}")


def _value(node: ast.expr, text: str) -> Fraction:
    match node:
        case ast.Constant(int() | float()):  # from the text: a float has already lost digits
            return exact(Decimal(text[node.col_offset : node.end_col_offset]))
        case ast.Name("pi"):
            return exact(math.pi)
        case ast.UnaryOp(ast.UAdd(), operand):
            return _value(operand, text)
        case ast.UnaryOp(ast.USub(), operand):
            return -_value(operand, text)
        case ast.BinOp(left, sign, right):
            return exact(_OPERATORS[type(sign)](_value(left, text), _value(right, text)))
        case ast.Call(ast.Name(name), arguments, []):
            return exact(_call(name, [_value(each, text) for each in arguments]))
        case ast.Tuple([_, *_]):
            raise ToolError("Write numbers without commas, as in 1000 or 2.5.")
    raise SyntaxError


def _call(name: str, arguments: list[Fraction]) -> Fraction:
    match name, arguments:
        case "sqrt", [x]:
            return power(x, Fraction(1, 2))
        case "abs", [x]:
            return abs(x)
        case "mod", [a, b]:
            return a % divisor(b)
        case "round", [x]:
            return _rounded(x, Fraction(1))
        case "round", [x, places] if places.denominator == 1:
            return _rounded(x, power(Fraction(10), -places))
    raise SyntaxError


def _rounded(x: Fraction, step: Fraction) -> Fraction:
    """Round a half away from zero, as people do. Python's `round` would make 2.5 into 2."""
    size = math.floor(abs(x) / step + Fraction(1, 2)) * step
    return -size if x < 0 else size
