"""The catalog's tools that need no network: arithmetic, calculator and letters."""

import json
import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlab.catalog import arithmetic, calculator, letters
from agentlab.loop import act
from agentlab.registry import Toolbox, ToolError

OPERATIONS = ["add", "subtract", "multiply", "divide", "power"]
BOX = Toolbox(
    [*(vars(arithmetic)[n] for n in OPERATIONS), calculator.calculate, letters.letter_frequency]
)


def run(name, *values):
    [schema] = [each["function"] for each in BOX.schemas if each["function"]["name"] == name]
    arguments = dict(zip(schema["parameters"]["properties"], values, strict=True))
    return json.loads(BOX.execute(name, json.dumps(arguments)))


@pytest.mark.parametrize(
    ("name", "a", "b", "expected"),
    [
        ("add", "15", 25.0, 40),
        ("add", 0.1, 0.2, 0.3),
        ("subtract", 2, 5, -3),
        ("multiply", 2**53 + 1, 3, 27021597764222979),
        ("divide", 26.97, 6.28, 4.294585987261146),
        ("power", 2, 100, 2**100),
        ("power", -2, -3, -0.125),
        ("power", 0.01, 1.5, 0.001),
        ("power", 0, 0, 1),
        ("power", 10, 300, 10**300),
        ("power", -1, 10**100 + 1, -1),
    ],
)
def test_each_operation(name, a, b, expected):
    assert repr(run(name, a, b)) == repr(expected)


@pytest.mark.parametrize(
    ("name", "a", "b", "words"),
    [
        ("divide", 1, 0, "by zero"),
        ("power", 0, -1, "by zero"),
        ("power", -8, 0.5, "no real"),
        ("power", 9, 9**9, "range"),
        ("power", 0.5, 1e300, "range"),
        ("multiply", 1e200, 1e200, "range"),
        ("add", 10**400, 1, "range"),
        ("add", "two", 1, "number"),
    ],
)
def test_an_impossible_operation_says_why(name, a, b, words):
    assert words in run(name, a, b)["error"]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("10 + 20 * 0 - 4", 6),
        (" 26.97 /\r\n6.28\n", 4.294585987261146),
        ("2 * 3^2", 18),
        ("-2**2 + +1", -3),
        ("6 \u00d7 4 \u00f7 3 \u2212 1", 7),
        ("1/3*3", 1),
        ("8 ** (1/3)", 2),
        ("1.00000000000000000001 - 1", 1e-20),
        ("(1 + 1e-100) ** 1e100", math.e),
        ("SQRT(2) + abs(0)", math.sqrt(2)),
        ("round(2.675, 2)", 2.68),
        ("round(-2.5)", -3),
        ("mod(17, 5) + 17 // 5", 5),
        ("pi", math.pi),
    ],
)
def test_the_calculator(expression, expected):
    assert repr(run("calculate", expression)) == repr(expected)


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("9**9**9", "range"),
        ("1e999999999", "range"),
        ("1e-999", "range"),
        ("1e300 * 1e300 / 1e300", "range"),
        ("round(1, 9**9)", "range"),
        ("mod(1, 0)", "by zero"),
        ("200 + 10% - 5", "0.15"),
        ("1,000 + 1", "commas"),
        ("1+" * 300 + "1", "500 characters"),
        *(
            (text, "Cannot read")
            for text in ["", "2 +", "2 # 3", "True", "print(1)", "pi.e", "2(3)", "abs(1, 2)", "..."]
        ),
        ("(" * 249 + "1" + ")" * 249, "Cannot read"),
    ],
)
def test_the_calculator_refuses(expression, words):
    assert words in run("calculate", expression)["error"]


PIECES = [*"+-*/()., e", "**", "0", "9", "1e300", ".5", "pi", "sqrt(", "round(", "mod("]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text())
def test_any_text_gives_a_number_or_an_error_for_the_model(expression):
    try:
        assert math.isfinite(calculator.calculate(expression))
    except ToolError as error:
        assert str(error)


@given(st.integers(-999, 999), st.integers(1, 999), st.integers(0, 9))
def test_the_calculator_agrees_with_fractions(a, b, c):
    expected = float(a - Fraction(a, b) ** c * b)
    assert float(calculator.calculate(f"{a} - ({a} / {b}) ** {c} * {b}")) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("BlackBerry, 2!", {"a": 1, "b": 2, "c": 1, "e": 1, "k": 1, "l": 1, "r": 2, "y": 1}),
        ("E\u0301\u00e9", {"\u00e9": 2}),
        ("\u00dfS\u03a3\u03c2", {"s": 1, "\u00df": 1, "\u03c3": 2}),
        ("", {}),
    ],
)
def test_letters_are_counted_ignoring_case(text, expected):
    assert run("letter_frequency", text) == expected


@pytest.mark.parametrize(
    ("question", "ending"),
    [
        ("What is 26.97 divided by 6.28, unrounded?", "is 4.294585987261146."),
        ('How many Bs are in "blackberry"?', "is 2."),
        ("Use the calculator for 2^10.", "1024."),
    ],
)
def test_the_practice_model_is_right_only_with_the_tools(question, ending):
    assert act(question, BOX, provider="practice").answer.endswith(ending)
    assert not act(question, [], provider="practice").answer.endswith(ending)
