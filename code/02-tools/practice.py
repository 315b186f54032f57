"""Questions about the summit. Every guess here is false on purpose."""

from agentlab import conference
from agentlab.conference import explore
from agentlab.conference.explore.sentences import INVENTED, details, listing, names, rows
from agentlab.servers.chat import Json
from agentlab.servers.practice.script import Play, Turn, call, fallback, script

_LEVEL = r"(?:(?P<level>beginner|intermediate|advanced) )?"
_DAY = r"(?: on day ?(?P<day>\d+))?"
_ID = r"(?:session )?(?P<id>s?\d+)"

if conference.own_folder():
    fallback(explore.ANY_EVENT, explore.understands, explore.answer, preferred=True)
else:
    fallback(explore.EXAMPLES, explore.understands, explore.answer)


@script(
    "Which beginner sessions are on Day 1?",
    rf"(which|what|list|show( me)?)( are)?( all)?( the)? {_LEVEL}(sessions|talks)( are)?( there)?"
    rf"{_DAY}( at the (lumen ai )?summit)?",
    guess=INVENTED,
)
def sessions(turn: Turn) -> Play:
    [found] = yield [call("list_sessions", **_filters(turn))]
    return listing(found)


@script(
    "Who speaks in S03?",
    rf"who('s| is)? (speaks|speaking|presents|presenting|the speaker)( in| at| of| for)? {_ID}",
    guess="{id} is given by Dr. Jane Hollis.",
)
def speakers(turn: Turn) -> Play:
    [session] = yield [call("get_session", session_id=turn.slots["id"].upper())]
    return f'{session["id"]}, "{session["title"]}", is given by {names(session)}.'


@script(
    "Tell me about S14.",
    rf"(tell me (more )?about|what is|when is|where is) {_ID}( about)?",
    guess='{id} is "Neural Networks 101", in the Grand Ballroom.',
)
def one_session(turn: Turn) -> Play:
    [session] = yield [call("get_session", session_id=turn.slots["id"].upper())]
    return details(session)


@script(
    "Is there anything about testing AI apps?",
    r"(is there (anything|a session|a talk)|are there (any )?(sessions|talks)) (about|on) "
    r"(?P<topic>.+)",
    guess='Yes: "Mastering {topic}", in the Grand Ballroom at 14:00.',
)
def topic(turn: Turn) -> Play:
    wanted = turn.slots["topic"]
    if "search_sessions" in turn.tools:
        [found] = yield [call("search_sessions", query=wanted)]
    else:
        [every] = yield [call("list_sessions")]
        found = [each for each in rows(every) if wanted.lower() in each["title"].lower()]
    return listing(found)


@script(
    "Tell me more about the advanced sessions on Day 2.",
    rf"tell me (more )?about (the )?{_LEVEL}(sessions|talks){_DAY}",
    guess=INVENTED,
)
def two_rounds(turn: Turn) -> Play:
    [found] = yield [call("list_sessions", **_filters(turn))]
    if not found or isinstance(found, dict):  # none, or too many to read
        return listing(found)
    read = yield [call("get_session", session_id=each["id"]) for each in found]
    return "\n".join(map(details, read))


def _filters(turn: Turn) -> Json:
    day, level = turn.slots["day"], turn.slots["level"]
    return {"day": f"Day {day}" if day else None, "level": level.title() or None}
