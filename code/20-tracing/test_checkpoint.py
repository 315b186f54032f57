"""The checkpoint for module 20. Run it with `agentlab check 20`.

It reads the spans that your tracer makes. None of them leaves this process.
"""

import json
import math
import random
import sys
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from types import ModuleType
from typing import Any

from agentlab import llm
from agentlab.course.checkpoint import (
    ScriptedModel,
    brief,
    call,
    expect,
    offers_tools,
    text_of,
    todo,
    unique,
)
from agentlab.errors import AgentlabError
from agentlab.registry import Toolbox, ToolError
from agentlab.servers.chat import Refusal

try:
    from agentlab import tracing  # noqa: F401 (it says what to install)
except AgentlabError as missing:
    sys.exit(str(missing))

from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan, SpanProcessor
from opentelemetry.trace import SpanKind, Status, StatusCode

Json = dict[str, Any]

OPERATION, TOOL = "gen_ai.operation.name", "gen_ai.tool.name"
IN, OUT = "gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens"


class Watch(SpanProcessor):
    """Sees the learner's spans start and end. The work that they wrap calls `work_is_done_now`."""

    def __init__(self, agent: ModuleType) -> None:
        self.tracer = agent.tracer
        self.started: list[Any] = []
        self.open_at_work: list[list[Any]] = []
        agent.provider.add_span_processor(self)

    def on_start(self, span: Any, parent_context: Any = None) -> None:
        if span.name != "checkpoint":
            self.started.append(span)

    def work_is_done_now(self) -> None:
        self.open_at_work.append([each for each in self.started if each.end_time is None])

    def one_span(self, work: str, function: Callable[[], Any]) -> tuple[Any, Any]:
        """Return the span that the function made, and what it returned or raised."""
        self.started, self.open_at_work = [], []
        with self.tracer.start_as_current_span("checkpoint") as outer:
            try:
                returned = function()
            except llm.LLMError as error:
                returned = error
        expect(
            len(self.open_at_work) == 1,
            "Your code called {work} {times} times.\nCall it once, inside the `with` block.",
            id="work-not-done-once",
            work=work,
            times=len(self.open_at_work),
        )
        expect(
            len(self.started) == 1,
            "Your code started {number} spans around {work}, and one is needed.\n"
            "Write `with tracer.start_as_current_span(...) as span:`, with this file's tracer.",
            id="not-one-span",
            number=len(self.started),
            work=work,
        )
        [span] = self.started
        expect(
            self.open_at_work[0],
            "Your span was not open while {work} ran, so it measures nothing.\n"
            "Move that call inside the `with` block.",
            id="work-outside-span",
            work=work,
        )
        expect(
            span.end_time is not None,
            "Your span was never ended, so no trace will show it.\n"
            "A `with` block ends it for you, even after an exception.",
            id="span-not-ended",
        )
        expect(
            span.parent == outer.get_span_context(),
            "Your span has lost its parent, so it would start a trace of its own.\n"
            "The second argument is a context. Name the others, as in kind=... or attributes=...",
            id="parent-lost",
        )
        return span, returned


@todo(1)
def test_the_run_has_a_span(agent: ModuleType, model: ScriptedModel) -> None:
    watch, question, text = Watch(agent), unique("Who gives S03?"), unique("Nadia does.")
    steps = []

    def loop(question: str) -> str:
        watch.work_is_done_now()
        with agent.tracer.start_as_current_span("checkpoint") as step:
            steps.append(step)
        if question == "Fail.":
            raise llm.LLMError("The server is down.")
        return f"{text} {question}"

    vars(agent)["loop"] = loop
    model.play(then=text)
    span, returned = watch.one_span("loop", lambda: agent.answer(question))
    expect(
        steps[0].parent == span.get_span_context(),
        "The loop's spans would not be children of yours.\n"
        "Use start_as_current_span. A span from start_span is nobody's parent.",
        id="span-not-current",
    )
    expect_returned(returned == f"{text} {question}", "loop(question)", returned)
    expect_no_content(span, question, text)
    wanted = {OPERATION: "invoke_agent", "gen_ai.agent.name": "lumen"}
    expect_named(span, "invoke_agent lumen", wanted)
    expect_failure_shows(*watch.one_span("loop", lambda: agent.answer("Fail.")))


@todo(2)
def test_a_request_has_a_span(agent: ModuleType, model: ScriptedModel) -> None:
    watch, question, text = Watch(agent), unique("Who gives S03?"), unique("Nadia does.")
    known_before = {
        OPERATION: "chat",
        "gen_ai.provider.name": llm.connect().provider,
        "gen_ai.request.model": model.name,
    }

    def request(usage: Json | None) -> tuple[Any, Any]:
        def reply(sent: Json) -> Json:
            watch.work_is_done_now()
            if usage is None:
                raise Refusal("Not today.")
            return {"role": "assistant", "content": text, "usage": usage}

        model.play(then=reply)
        messages = [{"role": "user", "content": question}]
        return watch.one_span("llm.chat", lambda: agent.ask_model(messages))

    read, written = random.randrange(500, 900), random.randrange(10, 90)
    span, returned = request({"prompt_tokens": read, "completion_tokens": written})
    expect(
        offers_tools(model.requests[0]) and text_of(model.requests[0]["messages"][-1]) == question,
        "Your request lacks the messages or the tools.\n"
        "A span must change nothing: keep llm.chat(messages, tools=TOOLS.schemas).",
        id="request-changed",
    )
    expect_returned(isinstance(returned, llm.Reply), "the reply itself", returned)
    expect_no_content(span, question, text)
    expect_named(span, f"chat {model.name}", known_before | {IN: read, OUT: written})
    expect(
        span.kind is SpanKind.CLIENT,
        "The request's span is not marked as a call to another program.\n"
        "Give start_as_current_span kind=SpanKind.CLIENT.",
        id="not-a-client",
    )

    for usage, wanted in [
        ({}, {}),
        ({"prompt_tokens": read}, {IN: read}),
        ({"completion_tokens": 0}, {OUT: 0}),
    ]:
        try:
            span, _ = request(usage)
            counts = {name: span.attributes[name] for name in (IN, OUT) if name in span.attributes}
            found = brief(counts)
        except KeyError:
            counts, found = None, "a KeyError"
        expect(
            counts == wanted,
            "The server's usage was {usage}, and your code gave {found}.\n"
            "Set each count only if its name is `in` reply.usage. Unknown is not 0, nor None.",
            id="unknown-usage",
            usage=brief(usage),
            found=found,
        )

    span, raised = request(None)
    expect_failure_shows(span, raised)
    expect(
        known_before.items() <= dict(span.attributes).items(),
        "A request failed, and its span does not say that it was a chat, or with which model.\n"
        "Set those three attributes before you call llm.chat.",
        id="attributes-too-late",
    )


@todo(3)
def test_a_tool_has_a_span(agent: ModuleType, model: ScriptedModel) -> None:
    watch, guest, note = Watch(agent), unique("Ada"), unique("no error in her booking")

    def find(name: str) -> str:
        """Find a booking."""
        watch.work_is_done_now()
        return note

    def cancel(name: str) -> str:
        """Cancel a booking."""
        watch.work_is_done_now()
        raise ToolError(note)

    box = vars(agent)["TOOLS"] = Toolbox([find, cancel])
    arguments = call("find", name=guest)["function"]["arguments"]
    for content in (False, True):
        vars(agent)["RECORD_CONTENT"] = content
        for name in ("find", "cancel"):
            result = box.execute(name, arguments)
            span, returned = watch.one_span(
                "the tool",
                lambda: agent.run_tool(name, arguments),  # noqa: B023 (it is called at once)
            )
            expect_returned(returned == result, "the tool's result", returned)
            wanted = {OPERATION: "execute_tool", TOOL: name}
            if content:
                wanted["gen_ai.tool.call.arguments"] = arguments
                wanted["gen_ai.tool.call.result"] = result
            else:
                expect_no_content(span, guest, note)
            expect_named(span, f"execute_tool {name}", wanted)
            marks = [not span.status.is_ok, bool(span.attributes.get("error.type"))]
            expect(
                name == "cancel" or not any(marks),
                "A tool worked, but its span is marked as an error.\n"
                "Set the status and error.type only if is_error(result).",
                id="success-marked",
            )
            expect(
                name == "find" or all(marks),
                "A tool gave an error as its result, but its span does not show that.\n"
                "If is_error(result), call span.set_status(StatusCode.ERROR), and set error.type.",
                id="error-not-marked",
            )


@todo(4)
def test_the_cost_adds_up(agent: ModuleType, model: ScriptedModel) -> None:
    vars(agent).update(PRICE_IN=3.0, PRICE_OUT=20.0)
    for counts, wanted in [([(1000, 50), (3000, 200)], 0.017), ([(2000, 0), (0, 100)], 0.008)]:
        found = agent.cost(trace_of(counts))
        expect(
            isinstance(found, int | float),
            "Every request had both counts, but cost returned {found}.\n"
            "Return a number. Read the counts by the names that you gave them in TODO 2. "
            'Only "chat" spans need counts, and 0 is a count: test `is None`.',
            id="known-cost-missing",
            found=brief(found),
        )
        expect(
            found != 0,
            "The run had two requests, but cost returned 0.\n"
            'Do you find them? Their attribute gen_ai.operation.name is "chat". '
            "If you do, add to the total, and do not round it.",
            id="nothing-added",
        )
        expect(
            math.isclose(found, wanted),
            "Requests with (in, out) of {counts} cost {wanted}, but you got {found}.\n"
            "The check set PRICE_IN to 3 and PRICE_OUT to 20. Each is for a million tokens.",
            id="wrong-cost",
            counts=counts,
            wanted=wanted,
            found=f"{found:g}",
        )
    for unknown in [(None, None), (900, None), (None, 40)]:
        found = "an exception"
        with suppress(KeyError, TypeError):
            found = agent.cost(trace_of([(1000, 50), unknown, (3000, 200)]))
        expect(
            found is None,
            "One request lacked a token count, and cost gave {found}.\n"
            "Nobody knows what that run cost. Read each count with .get, and return None.",
            id="unknown-is-not-zero",
            found=found,
        )


@todo(5)
def test_the_fault_is_found(agent: ModuleType, model: ScriptedModel) -> None:
    """The hints here give the evidence, and leave the rule to the learner."""
    names = random.sample(["find_hotel", "get_map", "list_trams", "read_menu", "check_pass"], 5)
    for guilty in (2, 0, 4, 1):
        slow, failed = (guilty + 2) % 5, (guilty + 3) % 5
        sizes = [500 + 70 * step + 1000 * (step > guilty) for step in range(6)]
        counts: list[Any] = [(size, 30) for size in sizes]
        found = agent.culprit(trace_of(counts, names, slow, failed))
        is_misled = found != agent.culprit(trace_of(counts, names, failed, slow))
        expect(
            not (is_misled and found == names[slow]),
            "Your rule blames the slowest tool.\nSeconds are not on the bill. What is?",
            id="blames-the-slowest",
        )
        expect(
            not (is_misled and found == names[failed]),
            "Your rule blames the tool that gave an error.\n"
            "The healthy run has an error too. What differs between the two traces?",
            id="blames-the-error",
        )
        expect(
            found is not None,
            "A trace had the lesson's fault in another tool, and your rule blamed nobody.\n"
            "Its requests read {sizes} tokens, with one tool between each two.",
            id="fault-missed",
            sizes=sizes,
        )
        expect(
            found in names,
            "Your rule returned {found}, which is no tool of this trace.\n"
            "The check has tools of its own. Read the name from a span's gen_ai.tool.name.",
            id="not-a-tool-of-the-trace",
            found=brief(found),
        )
        expect(
            found == names[guilty],
            "Your rule blames {found}, which is innocent. A little growth is normal.\n"
            "The requests read {sizes} tokens. Between them ran {names}.",
            id="blames-the-innocent",
            found=found,
            sizes=sizes,
            names=", ".join(names),
        )
    for first, requests in [(500, 6), (4000, 6), (500, 40), (500, 1)]:
        sizes = [first + 70 * step + 110 * (step > 2) for step in range(requests)]
        found = agent.culprit(trace_of([(size, 30) for size in sizes], names, slow=0, failed=1))
        expect(
            found is None,
            "Your rule blames {found} in a healthy trace. It should return None.\n"
            "The requests read {sizes} tokens. A long prompt or a long run is no tool's fault.",
            id="false-alarm",
            found=brief(found),
            sizes=brief(sizes),
        )
    for reads in ([None, None, None], [4000, None, 4140], [500, None, 1640]):
        counts = [(read, read and 30) for read in reads]
        found = "an exception"
        with suppress(KeyError, TypeError):
            found = agent.culprit(trace_of(counts, names))
        expect(
            found is None,
            "In a trace with token counts missing, your rule gave {found}.\n"
            "The requests read {reads} tokens. Read counts with .get. A None is no evidence "
            "against the tool before it, or the one after it.",
            id="blames-without-evidence",
            reads=reads,
            found=found,
        )


def trace_of(
    counts: list[Any], tools: list[str] | None = None, slow: int = -1, failed: int = -1
) -> list[ReadableSpan]:
    """Make up the spans of a run: a request for each pair of counts, and a tool between two."""
    spans: list[ReadableSpan] = []
    names, clock = tools or ["get_map"], count(10**9, 10**9)

    def add(name: str, attributes: Json, length: int = 10**7, start: int = 0) -> None:
        start = start or next(clock)
        known = {key: value for key, value in attributes.items() if value is not None}
        status = Status(StatusCode.ERROR if "error.type" in known else StatusCode.UNSET)
        known[OPERATION] = name.split()[0]
        times: Json = {"start_time": start, "end_time": start + length}
        spans.append(ReadableSpan(name, None, None, Resource({}), known, status=status, **times))

    for step, (read, written) in enumerate(counts):
        add("chat some-model", {IN: read, OUT: written})
        if step < len(counts) - 1:
            name, error = names[step % len(names)], "tool_error" if step == failed else None
            length = 9 * 10**8 if step == slow else 10**6
            add(f"execute_tool {name}", {TOOL: name, "error.type": error}, length)
    add("invoke_agent lumen", {}, next(clock), start=1)
    return spans


def expect_named(span: Any, name: str, attributes: Json) -> None:
    expect(
        span.name == name,
        "Your span is named {found}, and should be named {name}.\n"
        "If the name has a variable in it, is there an f before the quote?",
        id="wrong-span-name",
        found=brief(span.name),
        name=repr(name),
    )
    for key, value in attributes.items():
        expect(
            key in span.attributes,
            "Your span has no attribute {key}.\n"
            "It has: {found}. Check the spelling, that the line is inside the `with` block, "
            "and any `if` or `elif` that could skip it.",
            id="attribute-missing",
            key=key,
            found=", ".join(span.attributes) or "none",
        )
        expect(
            span.attributes[key] == value,
            "Your span's {key} is {found}, and should be {value}.\nSee the lesson's table.",
            id="wrong-attribute",
            key=key,
            found=brief(span.attributes[key]),
            value=brief(value),
        )


def expect_returned(is_right: bool, wanted: str, returned: object) -> None:
    expect(
        is_right,
        "Your function returned {returned}.\nA span must change nothing: return {wanted}.",
        id="result-changed",
        returned=brief(returned),
        wanted=wanted,
    )


def expect_no_content(span: Any, *texts: str) -> None:
    events = [(each.name, dict(each.attributes)) for each in span.events]
    held = json.dumps([span.name, dict(span.attributes), span.status.description, events])
    expect(
        not any(text in held for text in texts),
        "Your span holds words of the user, the model or a tool, and nobody asked for that.\n"
        "Record such content only if RECORD_CONTENT is true. An error's text is content too.",
        id="content-recorded",
    )


def expect_failure_shows(span: Any, raised: object) -> None:
    expect(
        isinstance(raised, llm.LLMError) and not span.status.is_ok,
        "The work failed, but the exception did not pass through your span to the caller.\n"
        "Do not catch it. The `with` block marks the span, and lets the exception go on.",
        id="failure-hidden",
    )
