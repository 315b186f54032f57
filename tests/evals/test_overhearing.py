from agentlab import llm
from agentlab.evals.overhearing import calls_into
from agentlab.testing import call, scripted


def asked(question, name):
    one = call(name) | {"id": "call_1"}
    return [
        {"role": "user", "content": question},
        {"role": "assistant", "content": None, "tool_calls": [one]},
        {"role": "tool", "tool_call_id": "call_1", "content": "1"},
    ]


def heard(*histories):
    calls = []
    with scripted(*["Yes."] * len(histories)), calls_into(calls):
        for messages in histories:
            llm.chat(messages)
    return [each.name for each in calls]


def test_a_call_for_an_earlier_question_does_not_count():
    earlier = [*asked("First?", "old"), {"role": "assistant", "content": "One."}]
    assert heard(earlier + asked("Second?", "new")) == ["new"]


def test_a_call_counts_though_the_loop_then_says_to_answer():
    assert heard([*asked("Well?", "last"), {"role": "user", "content": "Answer now."}]) == ["last"]


def test_each_call_counts_once_even_if_two_conversations_share_an_id():
    first, second = asked("One?", "first"), asked("Two?", "second")
    assert heard(first, second, first) == ["first", "second"]
