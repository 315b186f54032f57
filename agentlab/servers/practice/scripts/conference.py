"""Questions about the summit. Every guess here is false on purpose."""

from agentlab.servers.chat import Json
from agentlab.servers.practice.script import Play, Turn, call, script

_LEVEL = r"(?:(?P<level>beginner|intermediate|advanced) )?"
_DAY = r"(?: on day ?(?P<day>\d+))?"
_ID = r"(?:session )?(?P<id>s?\d+)"
_INVENTED = (
    'Do not miss "AI for Everyone" with Dr. Jane Hollis at 09:30, '
    'or "Neural Networks 101" in the Grand Ballroom at 14:00.'
)


@script(
    "Which beginner sessions are on Day 1?",
    rf"(which|what|list|show( me)?)( are)?( all)?( the)? {_LEVEL}(sessions|talks)( are)?( there)?"
    rf"{_DAY}( at the (lumen ai )?summit)?",
    guess=_INVENTED,
)
def sessions(turn: Turn) -> Play:
    [found] = yield [call("list_sessions", **_filters(turn))]
    return _listing(found)


@script(
    "Who speaks in S03?",
    rf"who('s| is)? (speaks|speaking|presents|presenting|the speaker)( in| at| of| for)? {_ID}",
    guess="{id} is given by Dr. Jane Hollis.",
)
def speakers(turn: Turn) -> Play:
    [session] = yield [call("get_session", session_id=turn.slots["id"].upper())]
    return f'{session["id"]}, "{session["title"]}", is given by {_names(session)}.'


@script(
    "Tell me about S14.",
    rf"(tell me (more )?about|what is|when is|where is) {_ID}( about)?",
    guess='{id} is "Neural Networks 101", in the Grand Ballroom.',
)
def one_session(turn: Turn) -> Play:
    [session] = yield [call("get_session", session_id=turn.slots["id"].upper())]
    return _details(session)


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
        found = [each for each in every if wanted.lower() in each["title"].lower()]
    return _listing(found)


@script(
    "Tell me more about the advanced sessions on Day 2.",
    rf"tell me (more )?about (the )?{_LEVEL}(sessions|talks){_DAY}",
    guess=_INVENTED,
)
def two_rounds(turn: Turn) -> Play:
    [found] = yield [call("list_sessions", **_filters(turn))]
    if not found:
        return _listing(found)
    details = yield [call("get_session", session_id=each["id"]) for each in found]
    return "\n".join(map(_details, details))


@script(
    "Compare S03 and S14.",
    rf"compare {_ID} (and|with|to) (?P<other>s?\d+)",
    guess="{id} is a lecture, and {other} is a panel.",
)
def two_calls(turn: Turn) -> Play:
    ids = turn.slots["id"], turn.slots["other"]
    details = yield [call("get_session", session_id=each.upper()) for each in ids]
    return "\n".join(map(_details, details))


@script(
    "Who is Nadia Fernwick?",
    r"(who is|tell me about the speaker) (?!(the|on|in|giving|speaking|presenting|talking|teaching"
    r"|running|leading) )(?P<name>\D+)",
    guess="{name} is a professor of robotics.",
)
def speaker(turn: Turn) -> Play:
    [person] = yield [call("get_speaker", name=turn.slots["name"])]
    talks = "; ".join(f"{each['id']} {each['title']}" for each in person["sessions"])
    return f"{person['name']}: {person['role']}, {person['organisation']}. Sessions: {talks}."


@script(
    "Where is lunch?",
    r"(where|when|what|is|are|how much|tell me about)\b.*?\b(?P<topic>wi-?fi|lunch|parking|coffee"
    r"|address|hours|tickets?|registration|reception|transport|accessibility|recordings|venue)"
    r"( password| served| cost)?",
    guess="You will find that in the Grand Ballroom.",
)
def venue(turn: Turn) -> Play:
    wanted = turn.slots["topic"].lower().replace("-", "").replace("venue", "address")
    [facts] = yield [call("get_venue_info", topic=wanted)]
    return " ".join(facts.values())


@script(
    "Keep looking until you find a session about knitting.",
    r"keep looking until you find (a session|something) (about|on) (?P<topic>.+)",
    guess='Found one: "Mastering {topic}".',
    suggest=False,
)
def repeats_itself(turn: Turn) -> Play:
    while True:
        [found] = yield [call("search_sessions", query=turn.slots["topic"])]
        if found:
            return _listing(found)


@script(
    "Read every session, one at a time.",
    r"read (every|each) session,? one (at a time|by one)",
    guess=_INVENTED,
    suggest=False,
)
def outlasts_the_limit(turn: Turn) -> Play:
    [found] = yield [call("list_sessions")]
    read = []
    for each in found:
        read += yield [call("get_session", session_id=each["id"])]
    return f"I read {len(read)} sessions."


def _filters(turn: Turn) -> Json:
    day, level = turn.slots["day"], turn.slots["level"]
    return {"day": f"Day {day}" if day else None, "level": level.title() or None}


def _listing(found: list[Json]) -> str:
    lines = [f"- {s['id']} {s['title']} ({s['day']}, {s['time']})" for s in found]
    return "\n".join(["I found:", *lines]) if lines else "I found no such session."


def _details(session: Json) -> str:
    return (
        f'{session["id"]}, "{session["title"]}": {_names(session)}, {session["day"]}, '
        f"{session['time']}, {session['room']}.\n  {session['abstract']}"
    )


def _names(session: Json) -> str:
    return " and ".join(session["speakers"])
