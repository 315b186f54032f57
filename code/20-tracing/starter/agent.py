"""Module 20: trace a run. The lesson is modules/20-tracing.md."""

import sys
from typing import Any

from agentlab import console, llm
from agentlab.errors import AgentlabError

try:
    from agentlab import tracing
    from agentlab.tracing import supplier
except AgentlabError as missing:
    sys.exit(str(missing))

from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.trace import SpanKind, StatusCode

Json = dict[str, Any]

SYSTEM = "You are the assistant for the Lumen AI Summit. Use the tools to look up facts."
TOOLS = supplier.TOOLBOX
MAX_ROUNDS = 8
RECORD_CONTENT = False  # other people read traces, and keep them
PRICE_IN, PRICE_OUT = 2.00, 8.00  # for a million tokens. These are made up: put in your own.
CURRENCY = "made-up dollars"

finished = InMemorySpanExporter()  # each span lands here when it ends
provider = TracerProvider(resource=Resource.get_empty())
provider.add_span_processor(SimpleSpanProcessor(finished))
tracer = provider.get_tracer("lumen")


def answer(question: str) -> str:
    # TODO 1: Run the loop inside a span named "invoke_agent lumen". Set gen_ai.operation.name to
    # "invoke_agent", and gen_ai.agent.name to "lumen".
    return loop(question)


def ask_model(messages: list[Json]) -> Any:
    server = llm.connect()
    # TODO 2: Make the request inside a span named f"chat {server.model}", of kind SpanKind.CLIENT.
    # Set the lesson's five attributes. Leave out a token count that reply.usage does not have.
    return llm.chat(messages, tools=TOOLS.schemas)


def run_tool(name: str, arguments: str) -> str:
    # TODO 3: Run the tool inside a span named f"execute_tool {name}", with the lesson's attributes.
    # Mark the span if is_error(result). Record the arguments and result only if RECORD_CONTENT.
    return TOOLS.execute(name, arguments)


def cost(spans: list[Any]) -> float | None:
    # TODO 4: Add up what the "chat" spans cost, at PRICE_IN and PRICE_OUT for a million tokens.
    # If one of them lacks a count, the cost is unknown: return None.
    return None


def culprit(spans: list[Any]) -> str | None:
    # TODO 5: Find the fault by eye first. Then return the name of the tool that has it, from the
    # spans alone, or None for a healthy trace. The check plants it in other tools.
    return None


def is_error(result: str) -> bool:
    return result.startswith('{"error"')


def loop(question: str) -> str:
    """Module 03's loop. Like an agent on a server, it prints none of its steps."""
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": question}]
    counts = []
    for _ in range(MAX_ROUNDS):
        reply = ask_model(messages)
        counts.append(reply.usage.get("total_tokens"))
        if not reply.get("tool_calls"):
            break
        messages.append(reply)
        for call in reply["tool_calls"]:
            result = run_tool(call["function"]["name"], call["function"]["arguments"])
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    if None not in counts:
        console.note(f"The server counted {sum(counts):,} tokens.")
    return "I ran out of rounds." if reply.get("tool_calls") else str(reply["content"])


def answer_and_report(question: str) -> str:
    finished.clear()
    try:
        return answer(question)
    finally:  # a run that fails is the one whose trace you want most
        if spans := list(finished.get_finished_spans()):
            tracing.show(spans, error_texts=RECORD_CONTENT)
            tracing.export(spans, error_texts=RECORD_CONTENT)  # only if you have named a collector
            price = cost(spans)
            console.note("Cost: unknown" if price is None else f"Cost: {price:.4f} {CURRENCY}")
            if name := culprit(spans):
                console.note(f"Your rule blames {name}.")


if __name__ == "__main__":
    console.run(answer_and_report)
