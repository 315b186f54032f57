import asyncio
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlab.catalog.arithmetic import add, multiply, subtract
from agentlab.course.scripted import call
from agentlab.errors import AgentlabError
from agentlab.processor import PromptBuilder, RequestProcessor
from agentlab.servers.loopback import ChatServer


def practice(tools):
    return RequestProcessor(PromptBuilder(), tools, provider="practice")


def test_both_templates_are_filled_in():
    prompt = PromptBuilder(system='Day {day}. Reply as {{"a": 1}}.', user="{self} on day {day}")
    assert prompt.build(day=0, self="Lunch") == [
        {"role": "system", "content": 'Day 0. Reply as {"a": 1}.'},
        {"role": "user", "content": "Lunch on day 0"},
    ]


@given(st.text() | st.sampled_from(["{secret}", "{{", "}", "{question.__class__}", "{0}"]))
def test_a_users_text_stays_text(text):
    messages = PromptBuilder(system="{secret}").build(secret="hidden", question=text)
    assert messages[1]["content"] == text


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({}, "event, question"),
        ({"event": "Lumen", "Question": "Hi"}, "for question"),
        ({"event": None, "question": "Hi"}, "for event"),
        ({"event": "Lumen", "question": "Hi", "day": 1}, "day"),
    ],
)
def test_a_missing_or_unused_value_is_named(values, words):
    with pytest.raises(AgentlabError, match=words):
        PromptBuilder(system="You work for {event}.").build(**values)


@pytest.mark.parametrize(
    "field", ["{a.__class__}", "{a[0]}", "{a!r}", "{a:{b.c}}", "{}", "{0}", "{ a }", '{"a": 1}']
)
def test_a_template_holds_only_plain_names(field):
    with pytest.raises(AgentlabError) as refusal:
        PromptBuilder(system=f"Say {field}.")
    assert field in str(refusal.value) and "system" in str(refusal.value)


@given(st.text("{}a.[]!:r0 ", max_size=10))
def test_any_template_is_refused_plainly_or_shows_only_the_value(template):
    with suppress(AgentlabError):
        [message] = PromptBuilder(user="{a}" + template).build(a="#")
        assert set(message["content"]) <= set(template) | {"#"}


def test_text_in_place_of_a_builder_is_explained():
    with pytest.raises(AgentlabError, match="PromptBuilder"):
        RequestProcessor("You are helpful.")


@pytest.mark.parametrize(
    ("question", "results"),
    [
        ("What is 15 + 25 then multiply by 2?", ["40", "80"]),
        ("what's 1.5+2, and then multiply it by -4", ["3.5", "-14"]),
        ("What is 10 + 20 * 0 - 4?", ["0", "10", "6"]),
        ("What is 7+3*5-1?", ["15", "22", "21"]),
        ("What is (2 + 3) * (4 + 5)?", ["5", "9", "45"]),
    ],
)
def test_sums_are_answered_from_the_tools(question, results):
    run = asyncio.run(practice([add, subtract, multiply]).process(question=question))
    assert [each.result for each in run.calls] == results
    assert results[-1] in run.answer


def test_requests_overlap_and_share_nothing():
    everyone = asyncio.Barrier(3)

    async def add(a: int, b: int) -> int:
        """Add two numbers."""
        await everyone.wait()
        return a + b

    async def ask_three():
        processor = practice(iter([add, multiply]))
        questions = [f"What is {n} + 1 then multiply by 10?" for n in (1, 2, 3)]
        return await asyncio.gather(*(processor.process(question=each) for each in questions))

    assert [run.calls[-1].result for run in asyncio.run(ask_three())] == ["20", "30", "40"]


def test_five_rounds_is_the_usual_limit():
    def keep_adding(request):
        if not request.get("tools"):
            return {"role": "assistant", "content": "Enough."}
        return {"role": "assistant", "tool_calls": [call("add", a=len(request["messages"]), b=1)]}

    with ChatServer("m", keep_adding) as server:
        processor = RequestProcessor(PromptBuilder(), [add], base_url=server.base_url)
        run = asyncio.run(processor.process(question="Count."))
    assert (len(run.calls), run.stop_reason, run.answer) == (5, "max_rounds", "Enough.")
