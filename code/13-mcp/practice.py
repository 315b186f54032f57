"""A question for the reference MCP time server, which the lesson connects to."""

from agentlab.servers.practice.script import Play, Turn, call, script


@script(
    "What is 09:30 UTC in Asia/Tokyo?",
    r"what('s| is) (?P<time>\d\d?:\d\d) (?P<source>[\w/]+) in (?P<target>[\w/]+)",
    guess="It is {time} there too.",
)
def convert(turn: Turn) -> Play:
    time, source, target = (turn.slots[name] for name in ("time", "source", "target"))
    [times] = yield [
        call("convert_time", source_timezone=source, time=time, target_timezone=target)
    ]
    return f"{time} {source} is {times['target']['datetime'][11:16]} in {target}."
