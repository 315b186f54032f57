import _thread
import asyncio
import itertools
import json
import threading

import pytest

from agentlab import llm, tools
from agentlab.loop import aact, act
from agentlab.registry import tool
from agentlab.servers.loopback import ChatServer, Refusal, chunk

ids = itertools.count()


def calls(*wanted):
    return {
        "role": "assistant",
        "content": None,
        "tool_calls": [
            {
                "id": f"c{next(ids)}",
                "type": "function",
                "function": {"name": name, "arguments": a if isinstance(a, str) else json.dumps(a)},
            }
            for name, a in wanted
        ],
    }


def says(text):
    return {"role": "assistant", "content": text}


def double(n: int):
    return n * 2


def results(run):
    """Return the results, having checked that each call is followed by its own."""
    waiting = []
    for message in run.messages:
        if message["role"] == "tool":
            assert message["tool_call_id"] == waiting.pop(0)
        else:
            assert not waiting
            waiting = [call["id"] for call in message.get("tool_calls", [])]
    assert not waiting
    return [json.loads(m["content"]) for m in run.messages if m["role"] == "tool"]


@pytest.fixture
def model(monkeypatch):
    """Give it the replies to send, in order. It returns the list of requests that it gets."""
    replies, requests = [], []

    def respond(request):
        requests.append(request)
        if not replies:
            raise Refusal("out of replies")
        return replies.pop(0)

    with ChatServer("scripted", respond) as server:
        monkeypatch.setenv("AGENTLAB_BASE_URL", server.base_url)
        monkeypatch.setenv("AGENTLAB_MODEL", "scripted")
        yield lambda *given: replies.extend(given) or requests


@pytest.fixture(params=["act", "aact"])
def go(request):
    return act if request.param == "act" else lambda *a, **k: asyncio.run(aact(*a, **k))


def test_it_goes_on_until_the_model_answers(model, go):
    model(calls(("double", {"n": "2"}), ("nope", {})), calls(("double", {"n": 4})), says("8"))
    start, seen = [{"role": "user", "content": "Go"}], []
    run = go(start, [double], on_message=seen.append)
    assert (run.answer, run.stop_reason) == ("8", "answered")
    assert results(run) == [
        4,
        {"error": "There is no tool named 'nope'. The tools are: double."},
        8,
    ]
    assert [(c.round, c.arguments) for c in run.calls] == [(1, {"n": 2}), (1, {}), (2, {"n": 4})]
    assert run.messages == start + seen
    assert len(start) == 1


def test_out_of_rounds_it_asks_once_more_without_tools(model, go):
    requests = model(calls(("double", {"n": 1})), calls(("double", {"n": 2})), says("So far, 4"))
    run = go("Go", [double], max_rounds=2)
    assert (run.answer, run.stop_reason) == ("So far, 4", "max_rounds")
    assert ["tools" in request for request in requests] == [True, True, False]


def test_a_call_in_that_last_reply_is_not_run(model, go):
    model(calls(("double", {"n": 1})), calls(("double", {"n": 2})))
    run = go("Go", [double], max_rounds=1)
    assert (run.answer, run.stop_reason) == ("", "max_rounds")
    assert "error" in results(run)[1]


@pytest.mark.parametrize("words", ["", "So far, 2."])
@pytest.mark.parametrize("streamed", [False, True])
def test_a_call_written_as_text_in_that_last_reply_is_no_answer(model, go, words, streamed):
    written = '<tool_call>[{"name": "double", "arguments": {"n": 2}}]</tool_call>'
    model(calls(("double", {"n": 1})), says(f"{words}\n{written}"))
    pieces = []
    run = go("Go", [double], max_rounds=1, on_text=pieces.append if streamed else None)
    assert (run.answer, run.stop_reason) == (words, "max_rounds")
    assert "".join(pieces).strip() == (words if streamed else "")
    assert results(run) == [2]
    assert "<tool_call>" not in str(run.messages)


def test_going_in_circles_is_noticed(model, go):
    requests = model(*(calls(("double", {"n": n})) for n in (1, 2, "1")), says("Done"))
    assert go("Go", [double]).stop_reason == "repeated"
    assert "tools" not in requests[-1]


def test_the_same_call_with_a_new_result_is_no_repeat(model, go):
    counter = itertools.count()

    def tick():
        return next(counter)

    model(calls(("tick", {})), calls(("tick", {})), calls(("tick", {})), says("Done"))
    assert go("Go", [tick]).stop_reason == "answered"


def test_calls_run_together_and_results_keep_their_order(model, go):
    second_has_run = threading.Event()

    def first():
        return second_has_run.wait(20)

    async def second():
        second_has_run.set()
        return "second"

    model(calls(("first", {}), ("second", {})), says("Done"))
    assert results(go("Go", [first, second])) == [True, "second"]


def test_a_tool_that_hangs_gives_an_error_result(model, go):
    release = threading.Event()

    def hang():
        release.wait(30)

    async def ahang():
        await asyncio.to_thread(lambda: None)
        await asyncio.sleep(5)

    model(calls(("hang", {}), ("ahang", {})), says("Sorry"))
    run = go("Go", [hang, ahang], tool_timeout=0.05)
    release.set()
    assert ["timed out" in each["error"] for each in results(run)] == [True, True]


def test_only_approved_calls_run(model, go):
    sent, asked = [], []

    @tool(needs_approval=True)
    def send(n: int):
        sent.append(n)

    async def approve(name, arguments):
        asked.append((name, arguments))
        return arguments["n"] == 2

    model(
        calls(("send", {"n": "1"}), ("send", {"n": 2}), ("send", {}), ("double", {"n": 1})),
        says("Ok"),
    )
    run = go("Go", [send, double], approve=approve)
    assert (sent, asked) == ([2], [("send", {"n": 1}), ("send", {"n": 2})])
    assert "refused" in results(run)[0]["error"]

    model(calls(("send", {"n": 3})), says("Ok"))
    assert "needs approval" in results(go("Go", [send]))[0]["error"]
    assert sent == [2]


def test_a_call_that_does_not_parse_never_runs(model, go):
    model(calls(("list_sessions", '{"day": "Da')), says("Sorry"))
    assert "cut off" in results(go("Go", tools))[0]["error"]


def test_a_forced_tool_is_forced_only_once(model, go):
    requests = model(calls(("double", {"n": 1})), says("2"))
    go("Go", [double], tool_choice="required")
    assert [request.get("tool_choice") for request in requests] == ["required", None]


def test_usage_is_summed_and_a_cut_answer_is_named(model, go):
    usage = {"prompt_tokens": 5, "completion_tokens": 2, "total_tokens": 7}
    model(
        [chunk(calls(("double", {"n": 1})), "tool_calls", usage)],
        [chunk(says("It is"), "length", usage)],
    )
    pieces = []
    run = go("Go", [double], on_text=pieces.append)
    assert (run.stop_reason, run.answer, "".join(pieces)) == ("cut_off", "It is", "It is")
    assert run.usage == {"prompt_tokens": 10, "completion_tokens": 4, "total_tokens": 14}


def test_a_fault_keeps_the_run_so_far(model, go):
    model(calls(("double", {"n": 1})))
    with pytest.raises(llm.LLMError) as caught:
        go("Go", [double])
    assert (caught.value.run.stop_reason, results(caught.value.run)) == ("error", [2])


def test_ctrl_c_during_a_tool_leaves_a_valid_history(model):
    release = threading.Event()

    def slow():
        _thread.interrupt_main()
        release.wait(30)

    model(calls(("slow", {})))
    seen = []
    with pytest.raises(KeyboardInterrupt) as caught:
        act("Go", [slow], on_message=seen.append)
    release.set()
    run = caught.value.run
    assert run.stop_reason == "interrupted"
    assert "may have taken effect" in results(run)[0]["error"]
    assert seen == run.messages[1:]


def test_ctrl_c_at_an_approval_runs_nothing(model):
    def approve(name, arguments):
        raise KeyboardInterrupt

    model(calls(("double", {"n": 1})))
    with pytest.raises(KeyboardInterrupt) as caught:
        act("Go", [tool(double, needs_approval=True)], approve=approve)
    assert "before it ran" in results(caught.value.run)[0]["error"]


def test_cancelling_aact_gives_each_call_a_result(model):
    seen = []

    async def main():
        async def stop():
            task.cancel()
            await asyncio.sleep(30)

        task = asyncio.create_task(aact("Go", [stop], on_message=seen.append))
        await task

    model(calls(("stop", {})))
    with pytest.raises(asyncio.CancelledError):
        asyncio.run(main())
    assert "interrupted" in seen[-1]["content"]


def test_act_works_inside_a_running_event_loop_as_in_jupyter(model):
    async def later():
        await asyncio.sleep(0)
        return "now"

    async def cell():
        return act("Go", [later])

    model(calls(("later", {})), says("Done"))
    assert results(asyncio.run(cell())) == ["now"]
