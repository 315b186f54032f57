"""Module 19: a team of agents. The lesson is modules/19-teams.md."""

import sys
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from agentlab import console, llm, memory, tools
from agentlab.loop import Run, act
from agentlab.registry import ToolError

Json = dict[str, Any]

SYSTEM = "You are the assistant for the Lumen AI Summit. Use the tools to look up facts."
MAX_REQUESTS = 10  # for one question, by all the agents together

spent: Counter[str] = Counter()  # the requests made for this question, by each agent's name


class OutOfBudget(ToolError):
    """This question may cost no more requests."""


@dataclass
class Agent:
    name: str
    prompt: str
    tools: list[Any]


@dataclass
class Chat:
    agent: Agent  # the one that the user is talking to
    messages: list[Json] = field(default_factory=list)  # without a system prompt


@dataclass
class Score:
    right: int = 0
    requests: int = 0


def ask_programme(question: str) -> str:
    """Ask a colleague about sessions or speakers. They see only this question."""
    # TODO 1: Run PROGRAMME on a new list that holds only the question, as a user's message.
    # Return its answer. If its stop_reason is not "answered", tell the lead that it gave up.
    raise ToolError("TODO 1 is not written yet.")


def charge(agent: Agent, message: Json) -> None:
    """Keep the team within its budget. Every question, reply and result comes through here."""
    # TODO 2: A reply (role "assistant") cost one request: add 1 to spent[agent.name]. Any other
    # message needs one more, so raise OutOfBudget(why) if the team has used MAX_REQUESTS.
    pass


def respond(chat: Chat, question: str) -> str:
    spent.clear()
    messages = [*chat.messages, {"role": "user", "content": question}]
    run = run_agent(chat.agent, messages)
    # TODO 3: For as long as handed_to(run) gives an agent, put that agent in chat.agent, and
    # run it on the same `messages`. Keep the newest run in `run`.
    pass

    chat.messages = run.messages[1:]  # the system prompt belongs to the agent, not to the chat
    return run.answer


def team_wins(alone: Score, team: Score) -> bool:
    """Say whether the team is worth keeping."""
    # TODO 4: Write your own rule, from each score's `right` and `requests`. A team that is no
    # better at either must lose. How many more requests is a right answer worth to you?
    return True


def transfer_to_venue() -> str:
    """Pass the user to the venue desk, for questions on the building, food, travel or tickets."""
    return "The venue desk will take over."


def transfer_to_lead() -> str:
    """Pass the user back, for questions on sessions or speakers."""
    return "The lead will take over."


LOOK_UPS = [each for each in tools.TOOLBOX if each.__name__ != "get_venue_info"]
ALONE = Agent("alone", SYSTEM, list(tools.TOOLBOX))
LEAD = Agent("lead", f"{SYSTEM} You lead a team.", [ask_programme, transfer_to_venue])
PROGRAMME = Agent("programme", f"{SYSTEM} You know the programme.", LOOK_UPS)
VENUE = Agent("venue", f"{SYSTEM} You run the venue.", [tools.get_venue_info, transfer_to_lead])
TRANSFERS = {"transfer_to_venue": VENUE, "transfer_to_lead": LEAD}

CASES = {  # each question, with words that a right answer holds
    "Name the speakers of S10.": ["Fernwick", "Tamberlin"],
    "Who employs the speaker of S06?": ["Tessellary"],
    "Where can I leave my suitcase?": ["help desk"],
    "Do I have to pay for tea?": ["free"],
}


def run_agent(agent: Agent, messages: list[Json]) -> Run:
    """Run one agent's loop, with its own prompt and tools, on the team's budget."""

    def watch(message: Json) -> None:
        for call in message.get("tool_calls", []):
            console.tool(f"{agent.name}: {call['function']['name']}", call["function"]["arguments"])
        if message["role"] == "tool":
            console.result(message["content"])
        charge(agent, message)

    charge(agent, messages[-1])
    system = {"role": "system", "content": agent.prompt}
    # A tool gets 60 seconds by default, and a whole agent on a laptop can need more.
    return act([system, *messages], agent.tools, on_message=watch, tool_timeout=None)


def handed_to(run: Run) -> Agent | None:
    """Return the agent that this run passed the user to, if it did."""
    worked = [call.name for call in run.calls if not call.result.startswith('{"error"')]
    return next((TRANSFERS[name] for name in worked if name in TRANSFERS), None)


def score(first: Agent) -> Score:
    """Put each case to this agent, in a new chat."""
    total = Score()
    for question, facts in CASES.items():
        try:
            text = respond(Chat(first), question)
        except OutOfBudget as error:
            text = str(error)
        right = all(fact.lower() in text.lower() for fact in facts)
        console.note(f"{'pass' if right else 'FAIL'}: {question} {text}")
        total.right += right
        total.requests += spent.total()
    return total


def measure() -> None:
    alone, team = score(ALONE), score(LEAD)
    for name, each in (("One agent", alone), ("The team", team)):
        console.note(f"{name}: {each.right} of {len(CASES)} right, in {each.requests} requests.")
    console.note(f"By your rule, keep {'the team' if team_wins(alone, team) else 'one agent'}.")
    if llm.connect().provider == "practice":
        console.note("These figures are scripted. They are no measure of any model.")


team_chat, alone_chat = Chat(LEAD), Chat(ALONE)


def answer(question: str) -> str:
    """Ask the team, or one agent if the first word is "alone". "measure" compares the two."""
    word, _, rest = question.strip().partition(" ")
    if word.lower() == "measure" and not rest:
        measure()
        sys.exit()
    is_alone = word.lower().rstrip(":,") == "alone" and rest
    chat = alone_chat if is_alone else team_chat
    text = respond(chat, rest if is_alone else question)
    console.note(f"The chat holds {memory.size(chat.messages):,} characters.")
    if spent:
        console.note(f"Requests: {dict(spent)}")
    return text


if __name__ == "__main__":
    console.run(answer)
