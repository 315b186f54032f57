import asyncio
import datetime
import json

import pytest
from pydantic import BaseModel, Field

from agentlab import llm
from agentlab.errors import AgentlabError, OutputError
from agentlab.loop import aact, act
from agentlab.servers.loopback import ChatServer, Refusal
from agentlab.testing import call, scripted


class Trip(BaseModel):
    start: datetime.date
    nights: int = Field(ge=1)
    note: str = ""


GOOD = '{"start": "2030-05-01", "nights": 2}'
TRIP = Trip(start=datetime.date(2030, 5, 1), nights=2)


def price(nights: int):
    return 80 * nights


@pytest.fixture(params=["act", "aact"])
def go(request):
    return act if request.param == "act" else lambda *a, **k: asyncio.run(aact(*a, **k))


@pytest.mark.parametrize(
    "answer", [GOOD, f"```json\n{GOOD}\n```", f"Here:\r\n```JSON\r\n{GOOD}\r\n```\r\nEnjoy!"]
)
def test_a_valid_answer_is_the_output(go, answer):
    with scripted(answer) as requests:
        run = go("Plan", [], output=Trip)
    assert (run.output, run.stop_reason) == (TRIP, "answered")
    assert requests[0]["response_format"]["json_schema"]["schema"] == Trip.model_json_schema()


def test_words_before_a_fence_may_start_with_a_bracket(go):
    with scripted(f"[scripted] ```json\n{GOOD}\n```"):
        assert go("Plan", [], output=Trip).output == Trip.model_validate_json(GOOD)


def test_a_fence_inside_a_value_is_only_text(go):
    with scripted(json.dumps({**json.loads(GOOD), "note": "```x```"})):
        assert go("Plan", [], output=Trip).output.note == "```x```"


@pytest.mark.parametrize("system", [[], [{"role": "system", "content": "Be brief."}]])
def test_the_schema_is_in_one_system_prompt_for_this_run_only(go, system):
    start = [*system, {"role": "user", "content": "Plan"}]
    with scripted(GOOD) as requests:
        run = go(start, [], output=Trip)
    assert [each["role"] for each in requests[0]["messages"]] == ["system", "user"]
    assert '"nights"' in requests[0]["messages"][0]["content"]
    assert run.messages[:-1] == start
    assert "nights" not in str(start)


def test_tools_and_an_enforced_schema_never_share_a_request(go):
    seen = []
    with scripted(call("price", nights=2), "It costs 160.", GOOD) as requests:
        run = go("Plan", [price], max_rounds=2, output=Trip, on_message=seen.append)
    assert (run.output, run.stop_reason, run.calls[0].result) == (TRIP, "answered", "160")
    assert [("tools" in each, "response_format" in each) for each in requests] == [
        (True, False),
        (True, False),
        (False, True),
    ]
    assert seen == run.messages[1:]


def test_a_run_that_is_out_of_rounds_still_gives_its_output(go):
    with scripted(call("price", nights=1), call("price", nights=2), GOOD):
        run = go("Plan", [price], max_rounds=1, output=Trip)
    assert (run.output, run.stop_reason) == (TRIP, "max_rounds")


def test_what_is_wrong_goes_back_a_limited_number_of_times(go):
    wrong = GOOD.replace("2}", "0}")
    with scripted(wrong, wrong, wrong) as requests, pytest.raises(OutputError) as caught:
        go("Plan", [], output=Trip)
    assert "nights" in requests[1]["messages"][-1]["content"]
    assert "nights" in str(caught.value)
    run = caught.value.run
    assert (run.output, run.answer, run.stop_reason, len(run.messages)) == (None, wrong, "error", 6)


def test_a_server_may_refuse_response_format(go):
    def respond(request):
        if "response_format" in request:
            raise Refusal("This response_format type is unavailable now")
        return {"role": "assistant", "content": GOOD}

    with ChatServer("plain", respond) as server:
        assert go("Plan", [], output=Trip, base_url=server.base_url).output == TRIP


@pytest.mark.parametrize("output", [dict, TRIP, "Trip", list[Trip]])
def test_an_output_that_is_no_model_is_refused_before_any_request(go, output):
    with scripted(), pytest.raises(AgentlabError, match="BaseModel"):
        go("Plan", [], output=output)


@pytest.mark.parametrize("chat", [llm.chat, lambda *a, **k: asyncio.run(llm.achat(*a, **k))])
def test_chat_passes_on_a_format_and_extra_fields(chat):
    more = {"response_format": {"type": "json_object"}, "extra_body": {"seed": 7, "top_p": 1}}
    with scripted("{}") as requests:
        chat([{"role": "user", "content": "Hi"}], top_p=0.5, **more)
    assert requests[0].items() >= {"response_format": {"type": "json_object"}, "seed": 7}.items()
    assert requests[0]["top_p"] == 1
