"""Module 15: answers that code can use. The lesson is modules/15-typed.md."""

import json
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from agentlab import console, llm

Message = dict[str, Any]

SYSTEM = "You take lunch orders at the Lumen AI Summit. Write down what the attendee asks for."
MAX_TRIES = 3  # every try is a request, and a model may never get it right


class Order(BaseModel):
    people: int = Field(ge=1, le=8)  # a table seats eight
    # TODO 1: Narrow these two fields. meal is "standard", "vegetarian", "vegan" or "halal".
    # day is "Day 1" or "Day 2", or None if the attendee did not say.
    # You decide what meal is if they did not say: None, or a default.
    meal: str
    day: str


def ask(messages: list[Message]) -> str:
    """Ask the model for an order, and return whatever text it writes."""
    # TODO 2: Call llm.chat, and call the result `reply`. Send a system message, then `messages`.
    # Give Order's schema twice: after SYSTEM in that message, and in response_format.
    raise NotImplementedError("TODO 2")

    text = reply["content"] or ""
    console.say("raw", text)
    return text


def read(text: str) -> Order:
    """Return the order that is in the text. Raise ValidationError if there is no valid one."""
    # TODO 3: Cut out the part from the first "{" to the last "}", and have Order validate it.
    raise NotImplementedError("TODO 3")


def take_order(question: str) -> Order | None:
    """Return a valid order, or None if the model never writes one."""
    messages: list[Message] = [{"role": "user", "content": question}]
    # TODO 4: Up to MAX_TRIES times, ask, and return what `read` makes of the text.
    # On a ValidationError, append the text as an "assistant" message, and complaint(error) as a
    # "user" message. If no try is valid, return None.
    raise NotImplementedError("TODO 4")


def complaint(error: ValidationError) -> str:
    """Put pydantic's findings into words for the model, and show them."""
    problems = "\n".join(
        f"{'.'.join(map(str, each['loc'])) or 'the whole answer'}: {each['msg']}"
        for each in error.errors()
    )
    console.note(problems)
    return f"That does not fit the schema:\n{problems}\nAnswer again, with only the JSON."


def answer(question: str) -> str:
    order = take_order(question)
    if order is None:
        return "I could not read that order. Please ask at the help desk."
    if unknown := [name for name, value in order.model_dump().items() if value is None]:
        return f"Please order again, and say which {' and which '.join(unknown)}."
    return f"Ordered: {order.people} x {order.meal}, on {order.day}."


if __name__ == "__main__":
    console.run(answer)
