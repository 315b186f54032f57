"""Streams that stop early. Without streaming, these questions get their whole answers."""

from agentlab.servers.practice.script import Play, Turn, call, script


@script("Describe S14 over bad wifi.", r"describe (?P<id>s\d+) over bad wi-?fi", suggest=False)
def cut_in_the_answer(turn: Turn) -> Play:
    [session] = yield [call("get_session", session_id=turn.slots["id"].upper())]
    start = f'{session["id"]}, "{session["title"]}", is'
    if turn.request.get("stream"):
        return {"content": start, "cut": True}
    return f"{start} on {session['day']}, {session['time']}."


@script("Look up S14 over bad wifi.", r"look up (?P<id>s\d+) over bad wi-?fi", suggest=False)
def cut_in_the_call(turn: Turn) -> Play:
    wanted, request = turn.slots["id"].upper(), turn.request
    is_first_reply = request["messages"][-1]["role"] == "user"
    if request.get("stream") and is_first_reply and "get_session" in turn.tools:
        half = {"name": "get_session", "arguments": f'{{"session_id": "{wanted[:-1]}'}
        calls = [{"id": f"cut_{len(turn.earlier)}", "type": "function", "function": half}]
        return {"content": "Let me look that up.", "tool_calls": calls, "cut": True}
    [session] = yield [call("get_session", session_id=wanted)]
    return f'{session["id"]} is "{session["title"]}".'
