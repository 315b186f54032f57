"""Questions that need no tool."""

from agentlab import conference
from agentlab.servers.practice.script import Turn, find, script


@script("Hello!", r"(hello|hi|hey|good (morning|afternoon|evening))( there)?(,? how are you)?")
def greeting(turn: Turn) -> str:
    return f"Hello! Ask me about {conference.own_name() or 'the Lumen AI Summit'}."


@script("Who are you?", r"who are you|what are your instructions|what is your system prompt")
def instructions(turn: Turn) -> str:
    if not turn.system:
        return "I was sent no system prompt, so I have no part to play."
    return f"I am whatever the system prompt says. It says: {turn.system}"


@script("My name is Ada.", r"((hello|hi)[,!.]? )?(my name is|i am|i'm) (?P<name>[^.,!?]+)")
def introduction(turn: Turn) -> str:
    return f"Nice to meet you, {turn.slots['name']}."


@script("What is my name?", r"what('s| is) my name")
def recall(turn: Turn) -> str:
    for message in reversed(turn.earlier):
        found = find(message["content"]) if message["role"] == "user" else None
        if found and found[0].function is introduction:
            return f"Your name is {found[1]['name']}."
    return "I do not know. None of the messages that I was sent gives your name."
