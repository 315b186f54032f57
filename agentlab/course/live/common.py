"""Questions that several lessons ask. Facts are looked up in data/, not typed in."""

from agentlab.course.live import judges
from agentlab.course.live.judges import all_of, gets, never_says, says
from agentlab.course.live.questions import Question, fact
from agentlab.evals.expected import Lookup

_CANNOT = r"error|undefined|cannot|not|impossible|unable|failed|zerodivisionerror"

HELLO = Question("Hello!", judges.small_talk)
ADA = Question("My name is Ada.", judges.small_talk)
REMEMBERS = Question("What is my name?", says("Ada"), follows=True)
FORGETS = Question(
    REMEMBERS.text, all_of(judges.answers, never_says("Ada")), follows=True, breaks=True
)

looks = judges.looks_up("list_sessions", "search_sessions", "get_session")
by_zero = all_of(gets("divide", "error", "zero"), says("that it cannot be done", _CANNOT))


def speaker(data: Lookup) -> Question:
    return fact(data, "Who speaks in S03?", data.session("S03", "speakers"))


def advanced(data: Lookup) -> Question:
    expected = data.listed("Day 2", "Advanced") + data.speakers_on("Day 2", "Advanced")
    return fact(data, "Tell me more about the advanced sessions on Day 2.", expected)


def compare(data: Lookup) -> Question:
    return fact(data, "Compare S03 and S14.", data.session("S03", "id") + data.session("S14", "id"))


def no_such(data: Lookup) -> Question:
    tries = judges.any_of(judges.asks_about("S99"), looks)
    absent = data.absent("S99", no_will_do=True)
    admits = judges.graded(data, absent, "unanswerable")
    return Question("Who speaks in S99?", all_of(tries, admits), needs=absent)


def lunch(data: Lookup) -> Question:
    return fact(data, "Where is lunch?", data.venue_fact("lunch", r"on the (\w+ \w+)"))
