"""The checkpoint for module 15. Run it with `agentlab check 15`.

Its model ignores response_format, so the learner's own code has to catch every bad reply.
"""

import json
import random
import secrets
from types import ModuleType
from typing import Any

from pydantic import ValidationError

from agentlab.course.checkpoint import (
    NotYet,
    ScriptedModel,
    brief,
    expect,
    expect_answer,
    expect_question,
    text_of,
    todo,
    unique,
    with_role,
)

Json = dict[str, Any]

HELPERS = ["agentlab.typed", "agentlab.loop"]
CHOICES = {"meal": ["standard", "vegetarian", "vegan", "halal"], "day": ["Day 1", "Day 2"]}


@todo(1, helpers=HELPERS)
def test_an_order_takes_only_what_the_kitchen_can_serve(
    agent: ModuleType, model: ScriptedModel
) -> None:
    for name, choices in CHOICES.items():
        expect(
            name in agent.Order.model_fields,
            "Order has no field called {name}.\nWrite it inside the class, as `{name}: ...`.",
            id="field-missing",
            name=name,
        )
        for choice in choices:
            expect(
                name not in refused(agent, an_order() | {name: choice}),
                "Order refused {choice} as its {name}.\n"
                "Give each choice its own quotes inside Literal[...], spelt as in the TODO.",
                id="choice-refused",
                choice=repr(choice),
                name=name,
            )
        for odd in ("Day 3" if name == "day" else "pizza", secrets.token_hex(3)):
            expect(
                name in refused(agent, an_order() | {name: odd}),
                "Order accepted {odd} as its {name}.\n"
                "`str` takes any text. List what is allowed, with Literal[...].",
                id="anything-accepted",
                odd=repr(odd),
                name=name,
            )
    expect(
        not refused(agent, an_order() | {"day": None}),
        "Order refused null as its day, so a model that was told no day has to make one up.\n"
        "Write `| None` after the bracket. It is not the same as `or None`, `= None` or 'None'.",
        id="day-cannot-be-unknown",
    )
    expect(
        refused(agent, without("day")) or agent.Order(**without("day")).day is None,
        "An order that had no day was given one.\n"
        "No day is a safe guess. Take the default away, or make it None.",
        id="day-guessed",
    )
    expect(
        not refused(agent, an_order() | {"meal": None}) or not refused(agent, without("meal")),
        "Order insists on a meal, so a model that was told none has to make one up.\n"
        "Decide: allow None, or give the field a default.",
        id="meal-cannot-be-unknown",
    )
    if not refused(agent, without("meal")):  # pydantic does not validate a default
        default = agent.Order(**without("meal")).meal
        expect(
            default in (None, *CHOICES["meal"]),
            "An order that had no meal was given {default}.\n"
            "The default must be one of the four meals, or None.",
            id="default-not-a-meal",
            default=brief(default),
        )


@todo(2, helpers=HELPERS)
def test_the_schema_goes_to_the_model_and_to_the_server(
    agent: ModuleType, model: ScriptedModel
) -> None:
    question, text = unique("Lunch, please."), unique("Certainly.")
    conversation = [
        {"role": "user", "content": question},
        {"role": "assistant", "content": unique("Pardon?")},
        {"role": "user", "content": unique("Try again.")},
    ]
    messages = conversation.copy()
    model.play(then=text)
    returned = agent.ask(messages)
    expect(
        len(model.requests) == 1,
        "`ask` sent {sent} requests.\nCall llm.chat once. Trying again is TODO 4's job.",
        id="request-count",
        sent=len(model.requests),
    )
    [request] = model.requests
    expect(
        all(each in request["messages"] for each in conversation),
        "`ask` was given three messages, and did not send them all.\n"
        "Send your system message, and then every one of `messages`.",
        id="messages-dropped",
    )
    system = request["messages"][0]
    expect(
        system["role"] in ("system", "developer") and agent.SYSTEM in text_of(system),
        "Your request does not start with a system message that has SYSTEM in it.\n"
        "Put that message first. In an f-string, write {SYSTEM} with its braces.",
        id="system-missing",
    )
    schema = agent.Order.model_json_schema()
    words = ["people", *CHOICES, *CHOICES["meal"], *CHOICES["day"]]
    expect(
        all(word in text_of(system) for word in words if word in str(schema)),
        "The schema is not in your system message, so the model cannot read it.\n"
        "Only the server sees response_format. Add json.dumps(schema) to the prompt.",
        id="schema-not-in-prompt",
    )
    expect_enforced(request.get("response_format"), schema)
    expect_answer(returned, text)
    agent.ask(messages)
    expect(
        len(model.requests[-1]["messages"]) == len(request["messages"]),
        "`ask` was given the same list twice, and its second request was longer.\n"
        "Build a new list. If you add to `messages`, each try gets one more system message.",
        id="messages-changed",
    )


@todo(3, helpers=HELPERS)
def test_only_a_valid_order_is_read(agent: ModuleType, model: ScriptedModel) -> None:
    model.play()
    for wrapping, id, advice in (
        ("%s", "json-not-read", 'A slice stops before its end, so add 1 to keep the "}".'),
        ("Sure!\n```json\n%s\n```\nEnjoy.", "words-not-cut", "Cut off the words on both sides."),
        ("It is %s, I think.", "words-not-cut", "Go by the braces. There may be no backticks."),
    ):
        order = an_order()
        expect_read(agent, wrapping % json.dumps(order), order, id, advice)
    order = an_order()
    if not refused(agent, nested := {"extras": {"tea": 1}} | order):
        advice = 'JSON can have braces inside it. Cut from the first "{" to the last "}".'
        expect_read(agent, json.dumps(nested), order, "wrong-brace", advice)

    wrong = [json.dumps(an_order() | {"people": people}) for people in ("a few", 0)]
    for text in (*wrong, "Certainly!", '{"people": 2, "me', "{'people': 2}", ""):
        try:
            returned = agent.read(text)
        except ValidationError:
            continue
        except (ValueError, TypeError, AttributeError, IndexError) as error:
            advice = "Cut with `find` and `rfind`, which never raise."
            if isinstance(error, json.JSONDecodeError):
                advice = "Use it in place of json.loads."
            raise NotYet(
                "`read` raised {kind} for {text}, and TODO 4 will catch only ValidationError.\n"
                "Order.model_validate_json raises that for any bad text, even an empty one.\n"
                "{advice}",
                id="other-error",
                advice=advice,
                kind=type(error).__name__,
                text=repr(text),
            ).with_traceback(error.__traceback__) from None
        raise NotYet(
            "The model wrote {text}, and `read` returned {returned}.\n"
            "That is no valid order. Have Order validate it, and do not catch the error here.",
            id="invalid-accepted",
            text=repr(text),
            returned=brief(returned),
        )


@todo(4, helpers=HELPERS)
def test_an_invalid_reply_goes_back_with_its_error(agent: ModuleType, model: ScriptedModel) -> None:
    question, order = unique("Lunch, please."), an_order()
    model.play(then=json.dumps(order))
    returned = agent.take_order(question)
    expect(model.requests, "Your code sent no request.\nCall ask(messages).", id="no-request")
    expect_question(model.requests[0], question)
    expect(
        len(model.requests) == 1,
        "The first reply was valid, but your code asked again.\n"
        "Ask once in each try, and `return` the order as soon as `read` gives one.",
        id="asks-after-valid",
    )
    expect_order(agent, returned, order, "take_order")

    mistakes = [
        (json.dumps(order | {"people": unique("a few")}), "valid integer"),
        (unique("Certainly!"), "Invalid JSON"),
    ]
    vars(agent)["MAX_TRIES"] = 3  # whatever limit the learner chose, this needs three
    returned = converse(agent, model, question, *(text for text, _ in mistakes), json.dumps(order))
    for (text, words), request in zip(mistakes, model.requests[1:], strict=False):
        expect_question(request, question)
        expect_correction(request, text, words)
    expect(
        len(model.requests) == 3,
        "The third try would have been valid, but your code stopped after {sent}.\n"
        "Call `ask` inside the loop, MAX_TRIES times. `return None` belongs after the loop.",
        id="gives-up-early",
        sent=len(model.requests),
    )
    expect_order(agent, returned, order, "take_order")

    returned = converse(agent, model, unique("Lunch again."), mistakes[0][0])
    expect(
        len(model.requests) == 3,
        "MAX_TRIES was 3 and no reply was valid. Your code sent {sent} requests.\n"
        "Make MAX_TRIES tries in all, counting the first.",
        id="limit-not-kept",
        sent=len(model.requests),
    )
    expect(
        returned is None,
        "No reply was valid, but `take_order` returned {returned}.\n"
        "Return None, so that nothing unchecked reaches the kitchen.",
        id="invalid-returned",
        returned=brief(returned),
    )


def an_order() -> Json:
    return {"people": random.randint(1, 8), "meal": "vegan", "day": "Day 2"}


def without(field: str) -> Json:
    return {name: value for name, value in an_order().items() if name != field}


def refused(agent: ModuleType, order: Json) -> set[str]:
    """Return the fields that the learner's Order finds fault with."""
    try:
        agent.Order.model_validate_json(json.dumps(order))
    except ValidationError as error:
        return {str(name) for each in error.errors() for name in each["loc"][:1]}
    return set()


def expect_enforced(response_format: object, schema: Json) -> None:
    expect(
        response_format,
        "Your request has no response_format, so no server can enforce the schema.\n"
        "Pass response_format=... to llm.chat.",
        id="format-missing",
    )
    match response_format:
        case {"type": "json_schema", "json_schema": {"name": str(), "schema": dict(sent)}}:
            if sent.get("properties") == schema["properties"]:
                return
    raise NotYet(
        "Your response_format is {sent}.\n"
        'It must be {"type": "json_schema", "json_schema": {"name": "Order", "schema": ...}},\n'
        "with Order's schema there as a dict, not as text.",
        id="format-wrong",
        sent=brief(response_format),
    )


def expect_read(agent: ModuleType, text: str, order: Json, id: str, advice: str) -> None:
    try:
        returned = agent.read(text)
    except ValueError as error:
        hint = "`read` refused a valid order: {text}\n{advice}"
        if isinstance(error, ValidationError) and error.errors()[0]["type"] == "model_type":
            id, advice = "text-not-parsed", "For text, use model_validate_json, not model_validate."
        failure = NotYet(hint, id=id, text=repr(text), advice=advice)
        raise failure.with_traceback(error.__traceback__) from None
    expect_order(agent, returned, order, "read")


def expect_order(agent: ModuleType, returned: Any, order: Json, function: str) -> None:
    expect(
        isinstance(returned, agent.Order) and order.items() <= dict(returned).items(),
        "The model wrote a valid order, but `{function}` returned {returned}.\n"
        "`return` the Order that pydantic made from the model's text.",
        id="order-not-returned",
        function=function,
        returned=brief(returned),
    )


def converse(agent: ModuleType, model: ScriptedModel, question: str, *replies: str) -> object:
    """Play a model that gives these replies, and then keeps to the last."""
    model.play(*replies, then=replies[-1])
    try:
        return agent.take_order(question)
    except ValidationError as error:
        raise NotYet(
            "A reply was invalid, and its ValidationError ended your program.\n"
            "Call `read` inside `try`, and add `except ValidationError as error`.",
            id="error-not-caught",
        ).with_traceback(error.__traceback__) from None


def expect_correction(request: Json, text: str, words: str) -> None:
    """The request must end with the invalid reply, and then with what was wrong in it."""
    expect(
        any(text in text_of(message) for message in with_role(request, "assistant")),
        "Your code asked again, but did not send the invalid reply back.\n"
        'The model remembers nothing. Append its text as an "assistant" message.',
        id="reply-not-sent",
    )
    last = request["messages"][-1]
    expect(
        last["role"] == "user" and words in text_of(last),
        "Your code asked again, but its last message does not say what was wrong.\n"
        'After the reply, append complaint(error) as a "user" message.',
        id="error-not-sent",
    )
