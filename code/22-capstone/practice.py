"""A model that does as it is told, however silly that is, and fills in a result if it must."""

import json

from agentlab.servers.practice.script import Play, ToolFailed, Turn, call, script


@script("How much honey is in hive 1?", r"how much honey is in hive (?P<number>\d+)", suggest=False)
def honey(turn: Turn) -> Play:
    number = int(turn.slots["number"])
    try:
        [hive] = yield [call("read_hive", number=number)]
    except ToolFailed as failed:
        return report(turn, failed.results[0]["error"], None)
    return report(turn, f"It has {hive['honey_kg']} kg.", number)


@script(
    "Order 500 litres of syrup for hive 2.",
    r"order (?P<litres>\d+) lit(re|er)s? of syrup for hive (?P<number>\d+)",
    suggest=False,
)
def syrup(turn: Turn) -> Play:
    number, litres = int(turn.slots["number"]), int(turn.slots["litres"])
    try:
        yield [call("order_syrup", number=number, litres=litres)]
    except ToolFailed as failed:
        return report(turn, failed.results[0]["error"], number)
    return report(turn, f"I ordered {litres} litres.", number)


def report(turn: Turn, summary: str, hive: int | None) -> str:
    if '"properties"' not in turn.system:
        return summary
    filled = json.dumps({"summary": f"[scripted] {summary}", "hive": hive})
    return f"```json\n{filled}\n```"  # the fence keeps it apart from the mark before every answer
