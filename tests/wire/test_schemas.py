"""Whatever a tool's schema is, providers take what we offer, and calls are held to all of it."""

import copy
import dataclasses
import datetime
import decimal
import enum
import inspect
import json
import math
import pathlib
import uuid
from typing import Annotated, Any, Literal, NamedTuple, NotRequired, TypedDict

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from mcp import types
from pydantic import BaseModel, Field

from agentlab.mcp import translate
from agentlab.registry import Toolbox, tool
from agentlab.wire import dialects
from tests.provider_rules import PROVIDERS, faults
from tests.wire.fake import KEY, calls_in, whole

INTEGER, STRING = {"type": "integer"}, {"type": "string"}


class Level(enum.IntEnum):
    LOW = 1
    HIGH = 2


class Place(TypedDict):
    city: str
    near: NotRequired["list[Place]"]


@dataclasses.dataclass
class Stay:
    nights: int
    pets: list = dataclasses.field(default_factory=list)


class Point(NamedTuple):
    x: int
    label: str


class Tree(BaseModel):
    size: int
    first_name: str = Field("", alias="first name")
    parts: list["Tree"] = []


class Cat(BaseModel):
    kind: Literal["cat"]
    tag: int


class Dog(BaseModel):
    kind: Literal["dog"]
    tag: str


DEEP = {"size": 1, "parts": [{"size": 2, "parts": [{"size": 3, "parts": [{"size": 4}]}]}]}
HINTS = [  # each with a right value, and a wrong one if there is any
    (inspect.Parameter.empty, [[1], {"a": None}], ...),
    (Any, {"a": [1]}, ...),
    (list, [1, ["a"]], 1),
    (tuple, [1, "a"], 1),
    (set, [1, 2], 1),
    (dict, {"a": [1]}, 1),
    (list[dict[str, list]], [{"a": [1]}], [{"a": 1}]),
    (dict[int, float], {"1": 2.5}, {"a": 2.5}),
    (frozenset[str], ["a"], ["a", "a"]),
    (tuple[int, str], [1, "a"], ["a", 1]),
    (tuple[int, ...], [1, 2, 3], ["a"]),
    (tuple[()], [], [1]),
    (Point, [1, "a"], [1]),
    (int | str, "a", [1]),
    (list[int] | None, None, "a"),
    (None, None, 1),
    (Literal[1, 2], 2, 3),
    (Literal[1, 2.5, "auto", True, None], 2.5, "other"),
    (Literal["", "a"], "", "b"),
    (Level, 2, 3),
    (Place, {"city": "A", "near": [{"city": "B"}]}, {"near": []}),
    (dict[str, list[Place | None]], {"a": [{"city": "A"}, None]}, {"a": [{}]}),
    (Stay, {"nights": 2, "pets": ["cat"]}, {}),
    (Tree, DEEP, {"size": 1, "parts": [{"size": 2, "parts": [{}]}]}),
    (Annotated[Cat | Dog, Field(discriminator="kind")], {"kind": "dog", "tag": "7"}, {"tag": 7}),
    (datetime.date, "2031-05-04", "soon"),
    (datetime.datetime, "2031-05-04T10:00:00Z", "soon"),
    (datetime.time, "10:00", "soon"),
    (datetime.timedelta, "P1D", "soon"),
    (pathlib.Path, "a/b", [1]),
    (uuid.UUID, str(uuid.UUID(int=1)), "a"),
    (decimal.Decimal, "3.10", "a"),
    (bytes, "a", [1]),
    (Annotated[float, Field(gt=0, le=math.inf, multiple_of=0.5, examples=[1])], 1.5, 0),
    (Annotated[str, Field(pattern=r"\S", max_length=5000)], "a", " "),
    (Annotated[str, Field(pattern=r"^\p{L}+$")], "olá", "1"),
]


def taking(hint, name="value"):
    def take(**arguments):
        return "ran"

    parameter = inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY)
    take.__signature__ = inspect.Signature([parameter])
    take.__annotations__ = {} if hint is parameter.empty else {name: hint}
    return Toolbox([take])


def an_object(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def served(schema, description=None):
    """Return a toolbox with an MCP tool that gives its arguments back."""
    entry = types.Tool(name="take", description=description, input_schema=schema)
    return translate.toolbox([entry], lambda name: lambda **arguments: [arguments], trusted=True)


def run(box, arguments):
    return json.loads(box.execute("take", arguments))


def assert_portable(box):
    [offered] = box.schemas
    Draft202012Validator.check_schema(offered["function"]["parameters"])
    assert faults(offered) == []
    assert faults(dialects.for_gemini(offered), "gemini") == []


def offer_allows(box, arguments):
    """Groq checks a call against the offer, and llama.cpp lets a model write no other."""
    return Draft202012Validator(box.schemas[0]["function"]["parameters"]).is_valid(arguments)


@pytest.mark.parametrize(("hint", "right", "wrong"), HINTS, ids=range(len(HINTS)))
def test_each_ordinary_hint_is_portable_and_still_checked(hint, right, wrong):
    box = taking(hint)
    assert_portable(box)
    assert offer_allows(box, {"value": right})
    assert run(box, {"value": right}) == "ran"
    assert wrong is ... or "Bad arguments" in run(box, {"value": wrong})["error"]


def test_what_the_offer_cannot_say_in_keywords_it_says_in_words():
    def told(hint):
        return taking(hint).schemas[0]["function"]["parameters"]["properties"]["value"]

    def told_gemini(hint):
        offered = dialects.for_gemini(taking(hint).schemas[0])
        return offered["function"]["parameters"]["properties"]["value"]

    assert told(Literal[15, 30])["enum"] == [15, 30]
    assert "15, 30" in told_gemini(Literal[15, 30])["description"]
    assert "^S[0-9]+$" in told(Annotated[str, Field(pattern="^S[0-9]+$")])["description"]
    assert told(datetime.date)["format"] == "date"
    assert "date" in told_gemini(datetime.date)["description"]
    assert "integer, string" in told(tuple[int, str])["description"]
    assert told(Annotated[int, Field(ge=1)]) == {"type": "integer", "minimum": 1}


def test_inside_a_tuple_or_a_recursive_model_pydantic_has_the_last_word():
    assert run(taking(tuple[bool, int]), {"value": ["yes", "1"]}) == "ran"
    assert run(taking(Tree), {"value": {"size": 1, "parts": [{"size": True}]}}) == "ran"
    assert run(taking(Tree), {"value": {"size": 1, "parts": ['{"size": 2}']}}) == "ran"


def test_a_default_that_json_cannot_hold_is_not_offered():
    def take(limit: float = math.inf):
        return str(limit)

    assert_portable(Toolbox([take]))
    assert run(Toolbox([take]), {}) == "inf"


def test_an_argument_with_an_odd_name_is_offered_under_another():
    box = served(an_object("$top", **{"$top": INTEGER, "_top": STRING, "é" * 70: INTEGER}))
    assert_portable(box)
    odd, plain, long = box.schemas[0]["function"]["parameters"]["properties"]
    assert run(box, {odd: "1", plain: "a", long: 2}) == [{"$top": 1, "_top": "a", "é" * 70: 2}]
    assert run(box, {"$top": 1}) == [{"$top": 1}]
    assert odd in run(box, {})["error"]
    assert_portable(taking(int, "città"))
    assert run(taking(int, "città"), {"citt_": 1}) == "ran"
    assert run(served(an_object(a=an_object(**{"b c": INTEGER}))), {"a": {"b_c": "1"}}) == [
        {"a": {"b c": 1}}
    ]


QUERY = an_object("city", city=STRING, days=INTEGER)
PORTO, PORTO_TEXT = {"city": "Porto", "days": 2}, '{"city": "Porto", "days": "2"}'
PETS = [an_object("kind", kind={"const": "cat"}, n=INTEGER)]
PETS += [an_object("kind", kind={"const": "dog"}, n=STRING, age=INTEGER)]
SCHEMAS = [  # each with a call in text, what the server must get, and a wrong call
    (
        an_object(q={"$ref": "#/$defs/Q"}) | {"$defs": {"Q": QUERY}},
        {"q": PORTO_TEXT},
        {"q": PORTO},
        {"q": {}},
    ),
    (
        an_object(q={"anyOf": [{"$ref": "#/definitions/a~1b%20c"}, {"type": "null"}]})
        | {"definitions": {"a/b c": QUERY}, "$schema": "http://json-schema.org/draft-07/schema#"},
        {"q": PORTO_TEXT},
        {"q": PORTO},
        {"q": 1},
    ),
    (an_object(a=INTEGER, b={"$ref": "#/properties/a"}), {"b": "1"}, {"b": 1}, {"b": "x"}),
    (
        an_object(n=INTEGER, next={"$ref": "#"}),
        {"next": '{"next": {"next": "{\\"n\\": \\"1\\"}"}}'},
        {"next": {"next": {"next": {"n": 1}}}},
        {"next": {"next": {"n": "x"}}},
    ),
    ({"$ref": "#/$defs/Q", "$defs": {"Q": QUERY}}, {"city": "Porto", "days": "2"}, PORTO, {}),
    (
        an_object(q={"allOf": [an_object(city=STRING), an_object(days=INTEGER)]}),
        {"q": PORTO_TEXT},
        {"q": PORTO},
        {"q": {"days": "x"}},
    ),
    ({"allOf": [QUERY, an_object("days")]}, {"city": "Porto", "days": "2"}, PORTO, {"city": "A"}),
    (
        {"oneOf": PETS},
        {"kind": "dog", "n": "7", "age": "3"},
        {"kind": "dog", "n": "7", "age": 3},
        {"kind": "cat", "n": "x"},
    ),
    (
        an_object(id=INTEGER, name=STRING)
        | {"anyOf": [{"required": ["id"]}, {"required": ["name"]}]},
        {"id": "1"},
        {"id": 1},
        {},
    ),
    (
        an_object(t={"type": "array", "prefixItems": [INTEGER, STRING], "items": False}),
        {"t": '["1", 2]'},
        {"t": [1, "2"]},
        {"t": ["x", "y"]},
    ),
    (
        an_object(t={"type": "array", "items": [INTEGER], "additionalItems": STRING}),
        {"t": '["1", 2]'},
        {"t": [1, "2"]},
        {"t": ["x"]},
    ),
    (an_object(t={"type": ["array", "null"]}), {"t": "[1]"}, {"t": [1]}, {"t": 1}),
    (an_object(n={"type": ["integer", "null"], "enum": [1, None]}), {"n": "1"}, {"n": 1}, {"n": 2}),
    (an_object(yes=True, no=False), {"yes": "a"}, {"yes": "a"}, {"no": 1}),
    (an_object("unlisted"), {"unlisted": "a"}, {"unlisted": "a"}, {}),
    (
        an_object(
            w=STRING | {"pattern": r"^\p{L}+$", "required": True}, q=QUERY, r={"$ref": "#/no"}
        ),
        {"w": "olá", "q": PORTO_TEXT},
        {"w": "olá", "q": PORTO},
        {"q": {}},
    ),
]


@pytest.mark.parametrize(("schema", "text", "right", "wrong"), SCHEMAS, ids=range(len(SCHEMAS)))
def test_each_mcp_schema_is_portable_converts_and_is_still_checked(
    schema, text, right, wrong, fake
):
    before, box = copy.deepcopy(schema), served(schema)
    assert_portable(box)
    assert offer_allows(box, right)
    assert run(box, right) == run(box, text) == [right]
    assert "Bad arguments" in run(box, wrong)["error"]
    assert schema == before

    values = "".join(f"<parameter={name}>{value}</parameter>" for name, value in text.items())
    fake.says(whole(f"<tool_call><function=take>{values}</function></tool_call>"))
    [(_, as_offered)] = calls_in(fake.chat(tools=box.schemas))
    assert run(box, as_offered) == [right]
    by_hand = {"type": "function", "function": {"name": "take", "parameters": schema}}
    assert calls_in(fake.chat(tools=[by_hand])) == [("take", right)]


def test_a_call_that_is_right_as_it_came_is_never_converted_into_a_wrong_one():
    forms = [an_object(pet=pet) for pet in PETS]  # only a look inside tells them apart
    arguments = {"q": {"pet": {"kind": "dog", "n": "7"}}}
    assert run(served(an_object(q={"anyOf": forms})), arguments) == [arguments]


def test_definitions_that_all_use_each_other_give_a_small_offer():
    links = {name: {"$ref": f"#/$defs/{name}"} for name in "abcdefghijkl"}
    models = {name: an_object(**links, **{f"own_{name}": INTEGER}) for name in links}
    box = served(an_object(a=links["a"]) | {"$defs": models})
    assert len(json.dumps(box.schemas)) < 50_000
    assert run(box, {"a": {"b": {"c": {"d": {"e": '{"own_e": "1"}'}}}}}) == [
        {"a": {"b": {"c": {"d": {"e": {"own_e": 1}}}}}}
    ]


def test_a_schema_that_contains_itself_twice_over_has_an_offer():
    more = {"type": "array", "items": {"$ref": "#"}}
    assert_portable(
        served(an_object(a={"allOf": [{"anyOf": [{}, more, {"type": "array"}]}, more]}))
    )


def test_a_schema_written_by_hand_is_offered_as_it_is():
    parameters = an_object(a={"type": ["array", "null"]}) | {"additionalProperties": False}
    schema = {"type": "function", "function": {"name": "take", "parameters": parameters}}
    marked = tool(copy.deepcopy(schema))(lambda a: a)
    assert Toolbox([marked]).schemas == Toolbox([tool(marked)]).schemas == [schema]


@pytest.mark.parametrize("provider", PROVIDERS)
def test_what_is_sent_keeps_each_providers_rules(fake, provider):
    def nothing():
        pass

    boxes = [Toolbox([nothing]), served(an_object(), "Many words. " * 200 + "The end.")]
    tools = [box.schemas[0] for box in [*boxes, taking(Any), taking(dict[str, int]), taking(Tree)]]
    before = copy.deepcopy(tools)
    sent = fake.sent(tools=tools, provider=provider, api_key=KEY, model="m")["tools"]
    assert [faults(each, provider) for each in sent] == [[]] * len(tools)
    assert "The end." in json.dumps(sent) and tools == before


def test_the_rules_refuse_what_a_server_may_send():
    for schema, *_ in SCHEMAS:
        assert faults({"function": {"name": "take", "parameters": schema}})


NAMES = st.sampled_from(["a", "b", "type", "$ref"])
SCALARS = st.sampled_from([None, True, 0, 1, 2.5, -3, 5000, "", "a", "1"])
VALUES = st.recursive(
    SCALARS, lambda v: st.lists(v, max_size=2) | st.dictionaries(NAMES, v, max_size=2), max_leaves=4
)
KINDS = st.sampled_from(["string", "integer", "number", "boolean", "null", "array", "object"])
LEAVES = st.booleans() | st.fixed_dictionaries(
    {},
    optional={
        "type": KINDS | st.lists(KINDS, min_size=1, max_size=3, unique=True),
        "enum": st.lists(VALUES, min_size=1, max_size=3),
        "maxLength": st.sampled_from([1, 5000]),
        "exclusiveMinimum": st.just(0),
        "default": VALUES,
    },
)


def objects_of(inner):
    return st.fixed_dictionaries(
        {"type": st.just("object"), "properties": st.dictionaries(NAMES, inner, max_size=3)},
        optional={"required": st.lists(NAMES, max_size=2, unique=True)},
    )


def compounds_of(inner):
    some = st.lists(inner, min_size=1, max_size=3)
    arrays = {"items": inner | st.just({"$ref": "#"}), "prefixItems": some}
    return (
        objects_of(inner)
        | st.fixed_dictionaries({"type": st.just("array")}, optional=arrays)
        | st.dictionaries(st.sampled_from(["anyOf", "oneOf", "allOf"]), some, max_size=2)
    )


@given(st.recursive(LEAVES, compounds_of, max_leaves=6), st.lists(VALUES, min_size=5, max_size=5))
def test_for_any_schema_the_offer_is_portable_and_a_right_call_runs(inside, values):
    schema = an_object("a", a=inside)
    box = served(schema)
    assert_portable(box)
    for call in ({"a": value} for value in values):
        if Draft202012Validator(schema).is_valid(call):
            assert "$ref" in json.dumps(call) or offer_allows(box, call)
            assert "error" not in run(box, call)


KEYWORDS = st.sampled_from(
    [
        *("type", "properties", "required", "items", "prefixItems", "additionalProperties"),
        *("enum", "const", "anyOf", "allOf", "$ref", "$id", "pattern", "format", "minimum"),
        *("maxItems", "description", "default"),
    ]
)
JUNK = st.recursive(
    SCALARS | KINDS | st.sampled_from(["#", "#/properties/a", "#/properties/a/items", "("]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYWORDS, inner, max_size=4),
    max_leaves=8,
)


@given(st.dictionaries(KEYWORDS, JUNK, max_size=4))
def test_a_broken_part_of_a_schema_spoils_neither_the_offer_nor_the_rest(junk):
    box = served(an_object(a=junk, b=INTEGER))
    assume(box.schemas)  # a few are beyond mending, and their tool is left out
    assert_portable(box)
    assert run(box, {"b": "1"}) == [{"b": 1}]
