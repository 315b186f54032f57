import _thread
import asyncio
import itertools
import json
import os
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path
from unittest.mock import ANY

import pytest

from agentlab import llm, tools
from agentlab.loop import aact, act
from agentlab.registry import ToolError, tool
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
        if isinstance(reply := replies.pop(0), Refusal):
            raise reply
        return reply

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
    assert results(run) == [4, {"error": ANY}, 8]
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
@pytest.mark.parametrize(
    "written",
    ['<tool_call>[{"name": "double", "arguments": {"n": 2}}]</tool_call>', '<call>double {"n": 2}'],
)
def test_a_call_written_as_text_in_that_last_reply_is_no_answer(
    model, go, words, streamed, written
):
    model(calls(("double", {"n": 1})), says(f"{words}\n{written}"))
    pieces = []
    run = go("Go", [double], max_rounds=1, on_text=pieces.append if streamed else None)
    assert (run.answer, run.stop_reason) == (words, "max_rounds")
    assert "".join(pieces).strip() == (words if streamed else "")
    assert (run.calls[1].name, run.calls[1].arguments) == ("double", {"n": 2})
    assert results(run) == [2, {"error": ANY}]


def test_a_server_that_rejects_that_last_call_does_not_lose_the_run(model, go):
    rejected = [Refusal("tool_use_failed: Tool choice is none, but model called a tool")] * 4
    model(calls(("double", {"n": 1})), *rejected)
    run = go("Go", [double], max_rounds=1)
    assert (run.answer, run.stop_reason, results(run)) == ("", "max_rounds", [2])

    model(*rejected)  # while tools are on offer, it is a fault like any other
    with pytest.raises(llm.LLMError):
        go("Go", [double])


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


@pytest.mark.parametrize("guarded", [True, False])
@pytest.mark.parametrize("rounds", [[1, 1], [2]], ids=["apart", "together"])
def test_looking_again_after_a_refused_write_is_no_repeat(model, go, guarded, rounds):
    @tool(needs_approval=guarded)
    def write():
        raise ToolError("It clashes.")

    look, attempt = ("double", {"n": 1}), ("write", {})
    start = [calls(look), calls(attempt)] if len(rounds) == 2 else [calls(look, attempt)]
    requests = model(*start, calls(look), says("Done"))
    assert go("Go", [double, write], approve=lambda *call: False).stop_reason == "answered"
    assert "tools" in requests[-1]

    model(calls(look), calls(attempt), calls(look), calls(attempt), says("Done"))
    assert go("Go", [double, write], approve=lambda *call: False).stop_reason == "repeated"


@pytest.fixture
def outbox():
    """A tool that needs approval, with a list of what it sent and of what was asked."""

    @tool(needs_approval=True)
    def send(n: int):
        send.sent.append(n)
        return len(send.sent)

    send.sent, send.asked = [], []
    send.approve = lambda name, arguments: send.asked.append(arguments["n"]) or True
    return send


@pytest.mark.parametrize("parallel", [False, True])
def test_identical_writes_in_one_reply_ask_once_and_run_once(model, go, outbox, parallel):
    model(calls(*[("send", {"n": n}) for n in (1, "1", 2, 1)]), says("Done"))
    run = go("Go", [outbox], approve=outbox.approve, parallel=parallel)
    assert (outbox.asked, sorted(outbox.sent)) == ([1, 2], [1, 2])
    first, second, _, fourth = results(run)
    assert first == second == fourth


def test_a_write_that_has_just_been_done_is_not_done_again(model, go, outbox):
    model(calls(("send", {"n": 1})), calls(("send", {"n": 1})), says("Done"))
    run = go("Go", [outbox], approve=outbox.approve)
    assert (outbox.asked, outbox.sent, results(run)) == ([1], [1], [1, 1])
    assert run.stop_reason == "repeated"


def test_after_another_write_or_a_refusal_the_same_one_is_asked_for_again(model, go, outbox):
    model(*(calls(("send", {"n": n})) for n in (1, 2, 1)), says("Done"))
    go("Go", [outbox], approve=outbox.approve)
    assert outbox.sent == [1, 2, 1]

    verdicts = [False, True]
    model(calls(("send", {"n": 3})), calls(("send", {"n": 3})), says("Done"))
    go("Go", [outbox], approve=lambda *call: verdicts.pop(0))
    assert outbox.sent[3:] == [3]


def test_a_write_whose_error_was_cut_short_is_tried_again(model, go):
    outcomes = [ToolError("Down. " * 2000), "sent"]

    @tool(needs_approval=True)
    def send():
        if isinstance(outcome := outcomes.pop(0), ToolError):
            raise outcome
        return outcome

    model(calls(("send", {})), calls(("send", {})), says("Done"))
    run = go("Send it", [send], approve=lambda name, arguments: True)
    assert results(run)[-1] == "sent"


def test_identical_reads_in_one_reply_each_run(model, go):
    counter = itertools.count()

    def roll():
        return next(counter)

    model(calls(("roll", {}), ("roll", {})), says("Done"))
    assert sorted(results(go("Go", [roll]))) == [0, 1]


@pytest.mark.parametrize(
    ("loop", "options", "together"),
    [
        (act, {}, False),
        (act, {"parallel": True}, True),
        (act, {"parallel": True, "tool_timeout": None}, True),
        (aact, {}, True),
        (aact, {"tool_timeout": None}, True),
        (aact, {"parallel": False}, False),
    ],
)
def test_parallel_chooses_whether_a_call_waits_for_the_one_before(model, loop, options, together):
    shown = threading.Event()

    def add():
        return shown.wait(20 if together else 0.1)

    def show():
        shown.set()

    model(calls(("add", {}), ("show", {})), says("Done"))
    run = loop("Go", [add, show], **options)
    assert results(asyncio.run(run) if loop is aact else run)[0] is together


def test_each_call_has_its_own_time_limit(model, go):
    release = threading.Event()

    def hang():
        release.wait(30)

    model(calls(("hang", {}), ("double", {"n": 1})), says("Done"))
    run = go("Go", [hang, double], tool_timeout=0.5, parallel=False)
    release.set()
    assert results(run) == [{"error": ANY}, 2]


@pytest.mark.parametrize("kind", ["sync", "async"])
def test_with_no_time_limit_a_tool_runs_on_the_callers_thread(model, go, kind):
    with closing(sqlite3.connect(":memory:")) as database:

        def query():
            return database.execute("SELECT 1, 2")  # a cursor, which is read as it is encoded

        async def aquery():
            return query()

        chosen = query if kind == "sync" else aquery
        model(calls((chosen.__name__, {})), says("Done"))
        assert results(go("Go", [chosen], tool_timeout=None)) == [[[1, 2]]]


def test_a_tool_that_raises_shows_its_author_the_file_and_line(model, go, caplog, monkeypatch):
    monkeypatch.setattr("agentlab.schema.running.log.propagate", True)

    def first():
        return next(iter([]))  # asyncio cannot pass on a StopIteration

    def parse():
        return json.loads("{")

    model(calls(("first", {}), ("parse", {})), says("Done"))
    errors = [each["error"] for each in results(go("Go", [first, parse]))]
    assert "StopIteration" in errors[0]
    assert "JSONDecodeError" in errors[1]
    assert __file__ not in str(errors)
    for each in (first, parse):
        assert f"{__file__}:{each.__code__.co_firstlineno + 1}" in caplog.text


def test_tools_run_where_no_thread_can_start(model, monkeypatch):
    model(says("Hello"), calls(("double", {"n": 1}), ("double", {"n": 2})), says("Done"))
    act("Connect first, as the server needs a thread for that.", [])

    def refuse(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr("agentlab.schema.running._idle", [])
    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert results(act("Go", [double], parallel=True)) == [2, 4]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs os.fork")
def test_tools_run_after_a_fork(model):
    model(*[calls(("abs", {})), says("Done")] * 2)
    program = """
import os
from agentlab.loop import act
def abs(): return os.getpid()
act("Go", [abs])
if os.fork() == 0:
    print(act("Go", [abs], tool_timeout=10).calls[0].result == str(os.getpid()), flush=True)
    os._exit(0)
os.wait()
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.strip() == "True", done.stderr


def test_one_question_enters_few_functions(model):
    """A learner who follows one question through the package has this much to read."""
    package, entered = Path(llm.__file__).parent, set()

    def note(frame, event, argument):
        code = frame.f_code
        if event == "call" and code.co_name[0] != "<" and package in Path(code.co_filename).parents:
            entered.add((code.co_filename, code.co_qualname))

    model(*[calls(("get_session", {"session_id": "S03"})), says("Nadia Fernwick")] * 2)
    act("Who speaks in S03?", tools)
    sys.setprofile(note)
    threading.setprofile(note)  # for the tool's thread. The server's has started already.
    try:
        act("Who speaks in S03?", tools)
    finally:
        sys.setprofile(None)
        threading.setprofile(None)
    assert (tools.__file__, "get_session") in entered
    assert len(entered) <= 50, sorted(entered)
    assert len({file for file, _ in entered}) <= 14, sorted(entered)


def test_calls_run_together_and_results_keep_their_order(model, go):
    second_has_run = threading.Event()

    def first():
        return second_has_run.wait(20)

    async def second():
        second_has_run.set()
        return "second"

    model(calls(("first", {}), ("second", {})), says("Done"))
    assert results(go("Go", [first, second], parallel=True)) == [True, "second"]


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
    assert "effect" in results(run)[0]["error"]
    assert seen == run.messages[1:]


def test_ctrl_c_at_an_approval_runs_nothing(model):
    def approve(name, arguments):
        raise KeyboardInterrupt

    model(calls(("double", {"n": 1})))
    with pytest.raises(KeyboardInterrupt) as caught:
        act("Go", [tool(double, needs_approval=True)], approve=approve)
    assert "before" in results(caught.value.run)[0]["error"]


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
