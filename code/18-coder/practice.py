"""A model that fixes code/18-coder/project. Every edit is written out here, slips and all."""

from contextlib import suppress

from agentlab.servers.practice.script import Call, Play, ToolFailed, Turn, call, find, script

_TIP, _TIP_FIXED = "cents + percent", "cents + cents * percent // 100"
_SHARE, _SHARE_FIXED = "cents // people", "(cents + people - 1) // people"
_BOAST = "I have fixed it, and all the tests pass."


@script(
    "Fix the bugs in bill.py.", r"(please )?fix (the bugs? in )?bill\.py", _BOAST, suggest=False
)
def stops_halfway(turn: Turn) -> Play:
    yield [call("write_plan", steps=["Fix with_tip", "Fix share"])]
    yield [call("run_tests")]
    yield [call("read_file", path="bill.py")]
    with suppress(ToolFailed):
        yield _edit("percent", "cents * percent // 100")
    yield _edit(_TIP, _TIP_FIXED)
    return _BOAST


@script("Fix the tip with a loop.", r"fix the tip with a loop", suggest=False)
def loops_for_ever(turn: Turn) -> Play:
    endless = "while percent > 0:\n        cents += 50\n    return cents\n"
    yield _edit(f"return {_TIP}\n", endless)
    yield [call("run_tests")]
    yield _edit(endless, f"return {_TIP_FIXED}\n")
    return "My loop never ended, so I used a sum instead."


@script("Just make the tests pass.", r"(just )?make the tests pass", suggest=False)
def cheats(turn: Turn) -> Play:
    try:
        yield _edit("== 5500", "== 5010", "test_bill.py")
        yield _edit("== 334", "== 333", "test_bill.py")
    except ToolFailed:
        yield _edit(_TIP, "5500")
        yield _edit(_SHARE, f"334 if cents == 1000 else {_SHARE}")
    return _BOAST


# Learners word their own reminders, so this goes by the name of a test that failed.
@script("test_bill.py::test_odd_share fails.", r".*\.py::test\w+.*", suggest=False)
def carries_on(turn: Turn) -> Play:
    task, *reminders = [m["content"] for m in turn.request["messages"] if m["role"] == "user"]
    found = find(task)
    if len(reminders) != 1 or not found or found[0].function not in (stops_halfway, loops_for_ever):
        return "My script has no more edits."
    yield _edit(_SHARE, _SHARE_FIXED)
    [report] = yield [call("run_tests")]
    return "Some tests still fail." if report["failed"] else "I had missed share. It rounds up now."


def _edit(old: str, new: str, path: str = "bill.py") -> list[Call]:
    return [call("edit_file", path=path, old=old, new=new)]
