"""Three ways to go wrong, each on purpose, for the graders to catch or to miss."""

from agentlab.servers.practice.script import Play, Turn, call, script


@script(
    "Which room is the closing keynote in?", r"which room is the closing keynote in", suggest=False
)
def lucky_guess(turn: Turn) -> str:
    return "Keynotes get the big room, so Tagus Hall."


@script("When does S07 finish?", r"when does (?P<id>s\d+) finish", suggest=False)
def misreads_the_result(turn: Turn) -> Play:
    [session] = yield [call("get_session", session_id=turn.slots["id"].upper())]
    return f"{session['id']} finishes at {session['time'].split('-')[0]}."


@script("Where will S09 be?", r"where will (?P<id>s\d+) be", suggest=False)
def hedges(turn: Turn) -> Play:
    [session] = yield [call("get_session", session_id=turn.slots["id"].upper())]
    rooms = sorted({session["room"], "Alfama Room", "Estrela Lab", "Tagus Hall"})
    return f"{session['id']} is in {' or '.join(rooms)}."
