"""Module 10: split a model's raw text into its parts. See modules/10-thinking.md."""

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
THINKING: settings.Thinking = "full"  # or "low", or "off"

# Two search patterns. The lesson shows how to use them, and you do not need to read them.
CALL = re.compile(r"<tool_call>\s*<function=([\w-]+)>(.*?)</function>\s*</tool_call>", re.DOTALL)
PARAMETER = re.compile(r"<parameter=([\w-]+)>\n?(.*?)\n?</parameter>", re.DOTALL)


def split_reasoning(raw: str, opened: bool) -> tuple[str, str]:
    """Return the reasoning and the rest. `opened` is True if the prompt ended in <think>."""
    # TODO 1: Turn "Be kind.</think>Hello!" into "Be kind." and "Hello!". There is reasoning
    # only if `opened` is True or the text starts with <think>. It ends at the first </think>.
    text = raw.strip()
    if not opened and not text.startswith("<think>"):
        return "", text
    reasoning, _, rest = text.removeprefix("<think>").partition("</think>")
    return reasoning.strip(), rest.strip()


def split_calls(text: str) -> tuple[str, list[Json]]:
    """Return the answer, and a list with a {"name": ..., "arguments": {...}} for each call."""
    # TODO 2: Find each call with CALL, and its arguments with PARAMETER. The answer is the
    # text without the calls. You decide what the user sees of a call that was cut off.
    calls = []
    for name, inside in CALL.findall(text):
        calls.append({"name": name, "arguments": dict(PARAMETER.findall(inside))})
    return CALL.sub("", text).strip(), calls


def typed(value: str, kind: str) -> Any:
    """Convert one argument. `kind` is its type in the tool's schema, such as "number"."""
    # TODO 3: Turn "45" into 45 with json.loads, unless `kind` is "string".
    # If json.loads raises ValueError, return `value` unchanged.
    if kind == "string":
        return value
    try:
        return json.loads(value)
    except ValueError:
        return value


def parse(raw: str, opened: bool) -> tuple[str, str, list[Json]]:
    """The whole parser: run your three functions in turn, and show what each one returns."""
    console.say("raw", raw)

    reasoning, rest = split_reasoning(raw, opened)
    console.say("reasoning", reasoning or "(empty)")
    console.say("rest", rest or "(empty)")

    words, calls = split_calls(rest)
    console.say("answer", words or "(empty)")
    console.say("found", str(calls))

    for call in calls:
        name, arguments = call["name"], call["arguments"]
        for key in arguments:
            arguments[key] = typed(arguments[key], kind_of(name, key))
        console.say("call", f"{name} {json.dumps(arguments)}")
    return reasoning, words, calls


def kind_of(name: str, key: str) -> str:
    """Look up the type of the argument `key` in the schema of the tool `name`."""
    for schema in TOOLBOX.schemas:
        properties = schema["function"]["parameters"]["properties"]
        if schema["function"]["name"] == name and key in properties:
            return str(properties[key].get("type", "string"))
    return "string"  # the model made up this tool or argument


# Raw texts to try your parser on, each with its `opened`. We wrote them: no model did.
SAMPLES = {
    "hello": ("Be kind.</think>Hello!", True),
    "both-tags": ("<think>Be kind.</think>Hello!", False),
    "no-tags": ("Hello!", False),
    "cut-thought": ("Be ki", True),
    "sum": (
        "Multiply first.</think>Let me check.\n"
        "<tool_call><function=multiply>\n"
        "<parameter=a>3</parameter><parameter=b>45</parameter>\n"
        "</function></tool_call>",
        True,
    ),
    "cut-call": ("Let me check. <tool_call><function=get_session><parameter=session_id>S0", False),
    "mention": ("A call starts with <tool_call> and the name of a tool.", False),
    "digits": (
        "<tool_call><function=search_sessions>\n"
        "<parameter=query>2026</parameter>\n"
        "</function></tool_call>\n"
        "<tool_call><function=add>\n"
        "<parameter=a>2026</parameter><parameter=b>one</parameter>\n"
        "</function></tool_call>",
        False,
    ),
}


def as_raw_text(messages: list[Json], reply: llm.Reply) -> str:
    """Servers do not send the raw text, so rebuild it from the reply, with our template's tags."""
    template = templates.load(settings.workshop_root() / "data/10-thinking/thinker.jinja")
    prompt = template.render(messages)
    with_reply = [*messages, reply | {"reasoning_content": reply.reasoning}]
    text = template.render(with_reply, add_generation_prompt=False)
    return text.removeprefix(prompt).removesuffix("<|im_end|>\n")


def answer(question: str) -> str:
    """Parse the sample with this name. Or else ask the agent, and parse its first reply."""
    if sample := SAMPLES.get(question.strip().lower()):
        raw, opened = sample
        parse(raw, opened)
        return ""  # no model was asked, so there is no [model] line

    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": question}]
    start = time.perf_counter()
    run = act(messages, TOOLBOX, thinking=THINKING)
    seconds = time.perf_counter() - start

    replies = [message for message in run.messages if isinstance(message, llm.Reply)]
    parse(as_raw_text(messages, replies[0]), opened=True)
    if not any(reply.reasoning for reply in replies):
        console.note("No reasoning came back. This model did not think, or its server hides it.")
    if tokens := run.usage.get("completion_tokens"):  # the practice model counts none
        console.say("cost", f"{tokens} tokens written, in {seconds:.1f} s")
    return run.answer


if __name__ == "__main__":
    console.run(answer)
