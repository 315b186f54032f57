"""A model that searches the handbook and quotes it. Twice it goes wrong on purpose."""

from agentlab.servers.practice.script import Play, Turn, call, script

_NOT_FOUND = "The passages that I was given do not say."


@script(
    "Is there a refund if I cancel ten days before?",
    r"is there a refund if i cancel (ten|10) days before",
    guess="Yes, you get a full refund up to a week before the summit.",
    suggest=False,
)
def refund(turn: Turn) -> Play:
    if "search_handbook" not in turn.tools:
        yield [call("get_venue_info", topic="tickets")]
        return "Yes, you get a full refund up to a week before the summit."
    [passages] = yield [call("search_handbook", query="refund cancel")]
    id = _holding("After that there is no refund", passages)
    return f"No. Refunds end 14 days before Day 1 [{id}]." if id else _NOT_FOUND


@script("Are there kosher meals?", r"are there kosher meals")
def kosher(turn: Turn) -> Play:
    [passages] = yield [call("search_handbook", query='"kosher" meals?')]
    id = _holding("Kosher meals come sealed", passages)
    return f"Yes, if you ask ten days ahead [{id}]." if id else _NOT_FOUND


@script(
    "Can I bring a guest to the reception?", r"can i bring a guest to the reception", suggest=False
)
def cites_what_it_never_read(turn: Turn) -> Play:
    yield [call("search_handbook", query="guest reception")]
    return "Yes, guests come free [H999]."


@script("Can I bring my cat?", r"can i bring my cat", suggest=False)
def cites_what_does_not_say_so(turn: Turn) -> Play:
    [passages] = yield [call("search_handbook", query="Can I bring my cat?")]
    if id := _holding("Pets are not admitted", passages):
        return f"No, pets are not admitted [{id}]."
    return f"Yes, cats are welcome [{next(iter(passages))}]." if passages else _NOT_FOUND


def _holding(phrase: str, passages: dict[str, str]) -> str | None:
    """Go by the text, because the ids depend on how the learner cut the handbook up."""
    return next((id for id in passages if phrase in passages[id]), None)
