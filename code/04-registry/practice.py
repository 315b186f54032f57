"""Questions for these tools and the catalog's. With no tools, the answers are wrong on purpose."""

from contextlib import suppress

from agentlab.servers.practice.script import Play, Turn, call, script

_NUMBER = r"-?\d{1,30}(?:\.\d{1,30})?"


@script(
    "What is 26.97 divided by 6.28? Do not round.",
    rf"what('s| is) (?P<a>{_NUMBER}) divided by (?P<b>{_NUMBER})"
    r"[?,.]?( (do not round|don't round|unrounded|without rounding))?",
)
def division(turn: Turn) -> Play:
    a, b = turn.slots["a"], turn.slots["b"]
    if not turn.tools and float(b):
        return f"{a} divided by {b} is {float(a) / float(b) * 1.0002:.4f}."
    if "calculate" in turn.tools and "divide" not in turn.tools:
        [result] = yield [call("calculate", expression=f"{a} / {b}")]
    else:
        [result] = yield [call("divide", **_as_described(turn, "divide", a=a, b=b))]
    return f"{a} divided by {b} is {result}."


def _as_described(turn: Turn, tool: str, **numbers: str) -> dict[str, str | float]:
    """Send a number in quotes if the schema calls it a string, as after a wrong guess in TODO 2."""
    offered = [each["function"] for each in turn.request.get("tools") or []]
    schemas = {each["name"]: each.get("parameters") for each in offered}
    values: dict[str, str | float] = {}
    for name, text in numbers.items():
        values[name] = float(text)
        with suppress(KeyError, TypeError):  # a learner's schema may lack any of these
            if schemas[tool]["properties"][name]["type"] == "string":
                values[name] = text
    return values


@script(
    "How many Bs are in blackberry?",
    r"how many (letter )?(?P<letter>[a-z])'?s?( are)?( there)? in (the word )?"
    r"[\"']?(?P<word>\w+)[\"']?",
)
def letters(turn: Turn) -> Play:
    letter, word = turn.slots["letter"], turn.slots["word"]
    if not turn.tools:
        count = word.lower().count(letter.lower()) + 1
    elif "letter_frequency" in turn.tools:
        [counts] = yield [call("letter_frequency", text=word)]
        count = counts.get(letter.lower(), 0)
    else:
        [count] = yield [call("count_letter", text=word, letter=letter)]
    return f"The number of {letter.upper()}s in {word} is {count}."


@script(
    "What is a 340 euro ticket with tax?",
    rf"(what|how much) is an? (?P<price>{_NUMBER}) euro ticket with"
    rf"( (?P<percent>{_NUMBER}) ?%)? tax",
    guess="With tax, it is about {price} euros.",
)
def tax(turn: Turn) -> Play:
    price, percent = turn.slots["price"], turn.slots["percent"]
    [total] = yield [
        call("add_tax", price=float(price), percent=float(percent) if percent else None)
    ]
    return f"With tax, the ticket costs {total} euros."


@script("Use the calculator for 9**9**9.", r"use the calculator (for|on) (?P<expression>.+)")
def calculator(turn: Turn) -> Play:
    [result] = yield [call("calculate", expression=turn.slots["expression"])]
    return f"It comes to {result}."


@script("What is the weather in Lisbon?", r"what('s| is) the weather( like)? (in|at) (?P<place>.+)")
def weather(turn: Turn) -> Play:
    [found] = yield [call("get_weather", place=turn.slots["place"])]
    now = f"{found['now']['conditions']}, {found['now']['temperature']} degrees {found['unit']}"
    return f"{found['place']}: {now}."


@script("What are the coordinates of Belem Tower?", r"what are the coordinates of (?P<place>.+)")
def coordinates(turn: Turn) -> Play:
    [found] = yield [call("get_coordinates", place=turn.slots["place"])]
    best = found["matches"][0]
    return f"{best['name']} is at latitude {best['latitude']}, longitude {best['longitude']}."
