"""More questions about the summit, and two that a loop must stop. Every guess is false."""

from agentlab.conference.explore.sentences import INVENTED, details, job, listing, rows
from agentlab.servers.practice.script import Play, Turn, call, script


@script(
    "Compare S03 and S14.",
    r"compare (?:session )?(?P<id>s?\d+) (and|with|to) (?P<other>s?\d+)",
    guess="{id} is a lecture, and {other} is a panel.",
)
def two_calls(turn: Turn) -> Play:
    ids = turn.slots["id"], turn.slots["other"]
    read = yield [call("get_session", session_id=each.upper()) for each in ids]
    return "\n".join(map(details, read))


@script(
    "Who is Nadia Fernwick?",
    r"(who is|tell me about the speaker) (?!(the|on|in|giving|speaking|presenting|talking|teaching"
    r"|running|leading) )(?P<name>\D+)",
    guess="{name} is a professor of robotics.",
)
def speaker(turn: Turn) -> Play:
    [person] = yield [call("get_speaker", name=turn.slots["name"])]
    talks = "; ".join(f"{each['id']} {each['title']}" for each in person["sessions"])
    return f"{person['name']}: {job(person, ', ')}. Sessions: {talks}."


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
            return listing(found)


@script(
    "Read every session, one at a time.",
    r"read (every|each) session,? one (at a time|by one)",
    guess=INVENTED,
    suggest=False,
)
def outlasts_the_limit(turn: Turn) -> Play:
    [found] = yield [call("list_sessions")]
    read = []
    for each in rows(found):
        read += yield [call("get_session", session_id=each["id"])]
    return f"I read {len(read)} sessions."
