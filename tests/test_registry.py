import asyncio
import datetime
import itertools
import json
import math
import re
from collections import deque
from types import MappingProxyType
from typing import Annotated, Literal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, Field

from agentlab.errors import AgentlabError
from agentlab.registry import Toolbox, ToolError, discover, tool
from agentlab.schema.arguments import UNPARSED


class Seat(BaseModel):
    title: str
    row: int


def add(a: int, b: int) -> int:
    """Add two
    numbers.

    Args:
        a: The first.
    """
    return a + b


def book(
    name: str,
    day: Literal["Day 1", "Day 2"] | None = None,
    seats: list[Seat] | None = None,
    count: Annotated[int, Field(ge=1)] = 1,
    vegan: bool = False,
    on: datetime.date | None = None,
    note: str | None = None,
):
    """Book."""
    return {
        "name": name,
        "day": day,
        "rows": [s.row for s in seats or []],
        "count": count,
        "vegan": vegan,
        "year": on and on.year,
        "note": note,
    }


BOX = Toolbox([add, book])


def result(name, arguments, box=BOX, **options):
    return json.loads(box.execute(name, arguments, **options))


def explicit(name, **properties):
    parameters = {"type": "object", "properties": properties, "required": list(properties)}
    return {"type": "function", "function": {"name": name, "parameters": parameters}}


def test_the_schema_comes_from_hints_and_docstring():
    assert BOX.schemas[0]["function"] == {
        "name": "add",
        "description": "Add two numbers.",
        "parameters": {
            "type": "object",
            "properties": {
                "a": {"type": "integer", "description": "The first."},
                "b": {"type": "integer"},
            },
            "required": ["a", "b"],
        },
    }


def test_optionals_are_plain_and_models_are_written_out():
    parameters = BOX.schemas[1]["function"]["parameters"]
    assert parameters["required"] == ["name"]
    assert parameters["properties"]["day"] == {"type": "string", "enum": ["Day 1", "Day 2"]}
    seat = parameters["properties"]["seats"]["items"]["properties"]
    assert seat == {"title": {"type": "string"}, "row": {"type": "integer"}}
    assert "$" not in json.dumps(parameters)


@pytest.mark.parametrize(
    "arguments", [{"a": "15", "b": "25"}, '{"a": 15.0, "b": " 25 "}', json.dumps('{"a":15,"b":25}')]
)
def test_arguments_are_converted_before_the_call(arguments):
    assert BOX.execute("add", arguments) == "40"


def test_an_explicit_schema_converts_for_a_function_without_hints():
    @tool(explicit("plus", a={"type": "number"}, b={"type": "number"}))
    def anything(a, b):
        return a + b

    assert result("plus", {"a": "15", "b": "25"}, Toolbox([anything])) == 40
    assert anything(1, 2) == 3


@pytest.mark.parametrize(
    ("given_", "field", "value"),
    [
        ({"day": " day 1"}, "day", "Day 1"),
        ({"day": ""}, "day", None),
        ({"day": None}, "day", None),
        ({"count": "None"}, "count", 1),
        ({"note": "None"}, "note", "None"),
        ({"note": "[1]"}, "note", "[1]"),
        ({"name": "007"}, "name", "007"),
        ({"name": 7}, "name", "7"),
        ({"vegan": "False"}, "vegan", False),
        ({"seats": '[{"title": "A", "row": "3"}]'}, "rows", [3]),
        ({"on": "2031-05-04"}, "year", 2031),
    ],
)
def test_each_value_is_typed_by_the_schema(given_, field, value):
    assert result("book", {"name": "A"} | given_)[field] == value


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("add", {"a": 1}, r"\bb\b.*missing"),
        ("add", {"a": 1, "b": "many"}, 'b .*integer.*"many"'),
        ("add", {"a": 1, "b": 1.5}, "b .*integer"),
        ("add", {"a": 1, "b": True}, "b .*integer"),
        ("add", {"a": 1, "b": 2, "c": 3}, '"c".*a, b'),
        ("add", '{"a": 1, "b"', "cut off"),
        ("add", "[1, 2]", "JSON object"),
        ("add", {UNPARSED: '{"a"'}, "cut off"),
        ("book", {"name": "A", "day": "Day 3"}, "day .*Day 1.*Day 2"),
        ("book", {"name": "A", "count": 0}, "count"),
        ("book", {"name": "A", "seats": [{"title": "A", "row": "x"}]}, r"seats\[0\]\.row"),
        ("book", {"name": "A", "on": "soon"}, "on: "),
        ("sum", {}, "add, book"),
        (None, {}, "add, book"),
    ],
)
def test_an_error_names_what_to_change(name, arguments, words):
    assert re.search(words, result(name, arguments)["error"])


@pytest.mark.parametrize("blank", ["", " ", None, "null", "{}", {}])
def test_blank_arguments_mean_none(blank):
    def ping():
        return "pong"

    assert result("ping", blank, Toolbox([ping])) == "pong"


@pytest.mark.parametrize("fault", [TypeError("oops"), SystemExit("oops")])
def test_a_bug_in_a_tool_is_not_blamed_on_the_arguments(fault):
    def buggy(a: int):
        raise fault

    error = result("buggy", {"a": 1}, Toolbox([buggy]))["error"]
    assert f"{type(fault).__name__}: oops" in error and "argument" not in error


def test_a_tool_error_is_sent_as_it_is():
    def fussy():
        raise ToolError("Try Day 1.")

    assert result("fussy", {}, Toolbox([fussy])) == {"error": "Try Day 1."}


def test_an_async_tool_runs_from_sync_code_even_inside_an_event_loop():
    async def later(a: int):
        await asyncio.sleep(0)
        return a

    async def main():
        box = Toolbox([later, add])
        return (
            box.execute("later", {"a": "1"}),
            await box.aexecute("later", {"a": 2}),
            await box.aexecute("add", {"a": 1, "b": 2}),
        )

    assert asyncio.run(main()) == ("1", "2", "3")


def test_a_method_can_be_a_tool():
    class Counter:
        total = 0

        @tool
        def bump(self, json: int):
            self.total += json

    counter = Counter()
    assert result("bump", {"json": "2"}, Toolbox([counter.bump])) is None
    assert counter.total == 2


@given(st.text(max_size=600))
def test_a_result_is_whole_or_says_that_it_was_cut(text):
    def echo():
        return text * 3

    encoded = Toolbox([echo], max_result_chars=200).execute("echo", {})
    assert len(encoded) <= 200
    assert json.loads(encoded) == text * 3 or json.loads(encoded)["truncated"]


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["name", "day", "seats", "count", "row", "on"]), inner)
    ),
    max_leaves=6,
)


@given(JSON | JSON.map(json.dumps))
def test_any_arguments_give_a_booking_or_a_complaint_about_them(arguments):
    outcome = result("book", arguments)
    assert "rows" in outcome or outcome["error"].startswith("Bad arguments")


@pytest.mark.parametrize(
    ("approve", "runs"),
    [(None, False), (lambda *_: False, False), (lambda *_: "no", False), (lambda *_: True, True)],
)
def test_a_guarded_tool_runs_only_on_a_plain_yes(approve, runs):
    sent = []

    @tool(needs_approval=True)
    def send(count: int):
        sent.append(count)

    outcome = result("send", {"count": "2"}, Toolbox([tool(send)]), approve=approve)
    assert sent == ([2] if runs else [])
    assert runs or "error" in outcome


def test_what_cannot_be_a_tool_is_refused_at_once():
    with pytest.raises(AgentlabError, match=r"Two.*add"):
        Toolbox([add, add])
    with pytest.raises(AgentlabError, match="name"):
        Toolbox([lambda: 1])
    with pytest.raises(AgentlabError, match=r"add .*'b'"):
        Toolbox([tool(explicit("add", a={"type": "integer"}))(add)])
    with pytest.raises(AgentlabError, match="schemas"):
        Toolbox(BOX.schemas)


def test_a_schema_never_makes_us_open_an_address(tmp_path):
    (tmp_path / "a.json").write_text('{"type": "integer"}')
    remote = {"$ref": (tmp_path / "a.json").as_uri()}
    with pytest.raises(AgentlabError, match="definition"):
        Toolbox([tool(explicit("add", a=remote, b=remote))(add)])


TAX = "from agentlab.registry import tool\n\n@tool\ndef tax(price: float):\n    return price / 4\n"


def test_dropping_in_a_file_adds_a_tool(tmp_path):
    (tmp_path / "_notes.py").write_text("not python")
    assert discover(tmp_path).schemas == []
    (tmp_path / "tax.py").write_bytes(TAX.replace("\n", "\r\n").encode("utf-8-sig"))
    assert result("tax", {"price": "8"}, discover(tmp_path)) == 2


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (TAX, r"tax.*other\.py.*tax\.py"),
        ("x = 1\ndef broken(:\n", r"other\.py:2 .*SyntaxError"),
        ("x = 1\nimport no_such_thing\n", r"other\.py:2 .*ModuleNotFoundError"),
        ("def forgot(): pass\n", r"other\.py .*@tool"),
    ],
)
def test_a_bad_file_is_a_visible_error(tmp_path, source, words):
    (tmp_path / "tax.py").write_text(TAX)
    (tmp_path / "other.py").write_text(source)
    with pytest.raises(AgentlabError, match=words):
        discover(tmp_path)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ({"a": 1}.keys(), ["a"]),
        ({"a": 1}.items(), [["a", 1]]),
        (range(3), [0, 1, 2]),
        ((n for n in (1, 2)), [1, 2]),
        (deque([1]), [1]),
        (MappingProxyType({"a": {1}}), {"a": [1]}),
        ({"mean": math.nan, "most": [math.inf]}, {"mean": None, "most": [None]}),
        ({datetime.date(2030, 1, 2): range(1)}, {"2030-01-02": [0]}),
        ([(n for n in (1, 2)), math.nan], [[1, 2], None]),
    ],
)
def test_ordinary_python_values_are_results(value, expected):
    def give():
        return value

    assert result("give", {}, Toolbox([give])) == expected


@pytest.mark.parametrize(
    "value", [range(10**12), itertools.count(), (n for n in itertools.count())]
)
def test_an_endless_result_is_cut_and_its_author_is_told(value, caplog, monkeypatch):
    monkeypatch.setattr("agentlab.schema.running.log.propagate", True)

    def give():
        return {"numbers": value}

    assert "truncated" in result("give", {}, Toolbox([give], max_result_chars=200))
    assert "max_result_chars" in caplog.text


def test_a_result_that_json_cannot_hold_is_an_error_that_names_its_type():
    def give():
        return {"it": object()}

    assert "object" in result("give", {}, Toolbox([give]))["error"]
