"""A real model behind llama.cpp's own Responses and Messages, which we did not write."""

import pytest

from agentlab import prompts, tools
from agentlab.loop import act

pytestmark = [pytest.mark.live, pytest.mark.usefixtures("builtin_model")]


@pytest.mark.parametrize("protocol", ["responses", "messages"])
@pytest.mark.parametrize("on_text", [None, len])
def test_a_round_of_tools(protocol, on_text):
    messages = [
        {"role": "system", "content": prompts.WITH_TOOLS},
        {"role": "user", "content": "Who speaks in S03?"},
    ]
    run = act(messages, tools, on_text=on_text, protocol=protocol, temperature=0)
    assert [(call.name, call.arguments) for call in run.calls] == [
        ("get_session", {"session_id": "S03"})
    ]
    assert tools.get_session("S03")["speakers"][0] in run.answer
    assert run.messages[-1].usage["prompt_tokens_details"]["cached_tokens"] > 0
