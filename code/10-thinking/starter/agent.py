"""Module 10: read a model's raw text, and price its thinking. See modules/10-thinking.md."""

import json
import re
import time
from typing import Any

from agentlab import console, llm, settings, templates, tools
from agentlab.catalog.arithmetic import add, multiply
from agentlab.loop import act
from agentlab.registry import Toolbox

Json = dict[str, Any]

SYSTEM = "You are the assistant for the Lumen AI Summit. Use the tools for every fact and sum."
TOOLBOX = Toolbox([add, multiply, tools.get_session, tools.search_sessions])
LEVELS: list[settings.Thinking] = ["full", "low", "off"]

# Each pattern has two groups: a name, and the text inside. DOTALL lets that span lines.
CALL = re.compile(r"<tool_call>\s*<function=([\w-]+)>(.*?)</function>\s*</tool_call>", re.DOTALL)
PARAMETER = re.compile(r"<parameter=([\w-]+)>\n?(.*?)\n?</parameter>", re.DOTALL)


def split_reasoning(raw: str, opened: bool) -> tuple[str, str]:
    """Return the reasoning and the rest. `opened` says that the prompt ended in <think>."""
    # TODO 1: If the prompt did not open <think> and the text does not start with it, there is
    # no reasoning. Otherwise, it is all that comes before the first </think>, less the tag.
    raise NotImplementedError("TODO 1")


def split_calls(text: str) -> tuple[str, list[Json]]:
    """Return the answer, and a {"name": ..., "arguments": {...}} for each call."""
    # TODO 2: Find each call with CALL, and its arguments with PARAMETER. Leave the values
    # as text. The answer is what remains when the calls are taken out.
    raise NotImplementedError("TODO 2")


def typed(value: str, kind: str) -> Any:
    """Convert one value. `kind` is its type in the tool's schema, such as "number"."""
    # TODO 3: A "string" stays as it is. Read any other kind with json.loads.
    # If that raises ValueError, return the text, so that the toolbox can tell the model.
    raise NotImplementedError("TODO 3")


def parse(raw: str, opened: bool) -> tuple[str, str, list[Json]]:
    """Do a server's job: turn raw text into reasoning, an answer and typed calls."""
    reasoning, rest = split_reasoning(raw, opened)
    words, calls = split_calls(rest)
    offered = {each["function"]["name"]: each["function"]["parameters"] for each in TOOLBOX.schemas}
    for call in calls:
        known = offered.get(call["name"], {}).get("properties", {})
        for key, value in call["arguments"].items():
            call["arguments"][key] = typed(value, known.get(key, {}).get("type", "string"))
    return reasoning, words, calls


def as_raw_text(messages: list[Json], reply: llm.Reply) -> str:
    """The server has parsed the reply already. Write it out again, in our template's format."""
    template = templates.load(settings.workshop_root() / "data/10-thinking/thinker.jinja")
    whole = [*messages, reply | {"reasoning_content": reply.reasoning}]
    text = template.render(whole, add_generation_prompt=False)
    return text.removeprefix(template.render(messages)).removesuffix("<|im_end|>\n")


def compare(messages: list[Json]) -> str:
    """Answer at each thinking level, and show what it cost. Return the last answer."""
    if llm.connect().provider == "practice":
        console.note("These figures are scripted and meaningless. Measure a real model.")
    has_thought = False
    for level in LEVELS:
        start = time.perf_counter()
        run = act(messages, TOOLBOX, thinking=level)
        seconds = time.perf_counter() - start
        tokens = run.usage.get("completion_tokens") or "uncounted"
        words = sum(len(getattr(each, "reasoning", "").split()) for each in run.messages)
        console.say(level, f"{tokens} tokens, {words} words of reasoning, {seconds:.1f} s")
        if level != LEVELS[-1]:
            console.say("model", run.answer)
        has_thought = has_thought or words > 0
    if not has_thought:
        console.note("No reasoning came back. This model did not think, or its server hides it.")
    return run.answer


def answer(question: str) -> str:
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": question}]
    raw = as_raw_text(messages, llm.chat(messages, TOOLBOX.schemas, thinking="full"))
    console.note("The first reply, written out in our template's format:")
    console.say("raw", raw)

    reasoning, words, calls = parse(raw, opened=True)
    console.say("reasoning", reasoning or "(none)")
    console.say("answer", words or "(none)")
    for call in calls:
        console.say("call", f"{call['name']} {json.dumps(call['arguments'])}")
    return compare(messages)


if __name__ == "__main__":
    console.run(answer)
