"""Module 17: the context is a budget. The lesson is modules/17-context.md."""

from pathlib import Path
from typing import Any

from agentlab import console, llm, memory, skills, tools
from agentlab.errors import AgentlabError
from agentlab.registry import Toolbox, ToolError

Json = dict[str, Any]

SYSTEM = "You are the assistant for the Lumen AI Summit. Use the tools to look up facts."
SUMMARISE = "Summarise the conversation so far."
WINDOW = 2500  # tokens for a request and its reply. It is small, so that you can see it fill.
REPLY_ROOM = 300  # tokens
NOTE_ROOM = 400  # characters, for all the notes together
MAX_ROUNDS = 12
SKILL_FOLDERS = [Path(__file__).resolve().parent.parent / "skills", Path(".agents/skills")]

history: list[Json] = []  # without the system prompt, which is built anew for each request
notes: list[str] = []
available: dict[str, skills.Skill] = {}  # every skill that was found, by its name
loaded: set[str] = set()  # the names of those that the model has asked for


def tokens_left(messages: list[Json], schemas: list[Json]) -> int:
    """Estimate how much of the window this request leaves free. Below 0, it does not fit."""
    # TODO 1: Add up the memory.size of the messages and of the schemas. Four characters are
    # about one token. Take those tokens, and REPLY_ROOM, away from WINDOW.
    characters = memory.size(messages) + memory.size(schemas)
    return WINDOW - REPLY_ROOM - characters // 4


def split(messages: list[Json]) -> tuple[list[Json], list[Json]]:
    """Return the messages to summarise, and the messages to keep as they are."""
    # TODO 2: Cut just before the last message whose role is not "tool". Return both parts. If
    # the second does not start with a question, put the newest "user" message in front of it.
    cut = len(messages) - 1
    while messages[cut]["role"] == "tool":  # a result must stay with its call
        cut -= 1
    old, kept = messages[:cut], messages[cut:]
    if kept[0]["role"] != "user":  # we are in the middle of a question
        questions = [message for message in old if message["role"] == "user"]
        kept = [questions[-1], *kept]
    return old, kept


def compact(messages: list[Json]) -> list[Json]:
    """Return a new list, with a summary in place of the older messages."""
    old, kept = split(messages)
    # TODO 3: Call llm.chat, with no tools, on `old` and one more "user" message: SUMMARISE, and
    # your own words on what to keep. Return a list: summary_message(its text), and all of `kept`.
    wish = "In under 100 words, keep what the user wants and the facts found for it."
    reply = llm.chat([*old, {"role": "user", "content": f"{SUMMARISE} {wish}"}])
    return [summary_message(reply["content"]), *kept]


def remember(note: str) -> str:
    """Save a short fact about the user that must not be forgotten."""
    # TODO 4: Append the note to `notes`, and return a word for the model. All the notes together
    # must stay within NOTE_ROOM characters. You decide: raise ToolError, or drop the oldest?
    if len("".join(notes)) + len(note) > NOTE_ROOM:
        raise ToolError("There is no room for that note. Tell the user that it was not saved.")
    notes.append(note)
    return "Saved."


def about_skills() -> str:
    """Return what the system prompt says about the skills."""
    lines: list[str] = []
    # TODO 5: For each skill in `available`, add a line with its .name and its .description.
    # Add its .body too, but only if its name is in `loaded`.
    for skill in available.values():
        lines.append(f"- {skill.name}: {skill.description}")
        if skill.name in loaded:
            lines.append(skill.body)

    return "\n".join(lines)


def load_skill(name: str) -> str:
    """Get a skill's instructions. Do this first, if its description fits the task."""
    bodies = [skill_named(each).body for each in {*loaded, name}]
    if (cost := len("".join(bodies)) // 4) > WINDOW // 3:  # leave room for the conversation
        raise ToolError(f"Skills would take {cost} tokens. That needs a WINDOW of {3 * cost}.")
    loaded.add(name)
    return "Its instructions are now in the system prompt. Follow them."


def read_skill_file(name: str, file: str) -> str:
    """Read a file that the instructions of the skill with this name point to."""
    return skill_named(name).read(file)


def skill_named(name: str) -> skills.Skill:
    if name not in available:  # the model wrote this name, so look it up: never make it a path
        raise ToolError(f"There is no skill {name!r}. The skills are: {', '.join(available)}.")
    return available[name]


BOX = Toolbox([*tools.TOOLBOX, remember, load_skill, read_skill_file], max_result_chars=3000)


def summary_message(text: str) -> Json:
    if not text:
        raise AgentlabError("The model wrote no summary, so nothing was compacted. Ask again.")
    console.note(f"Summary: {text}")
    return {"role": "user", "content": f"A summary of our conversation so far:\n{text}"}


def context() -> list[Json]:
    """Return the messages for the next request. Compaction never touches the first of them."""
    parts = {"Your notes": "\n".join(notes), "Skills, for load_skill": about_skills()}
    prompt = SYSTEM + "".join(f"\n\n{title}:\n{text}" for title, text in parts.items() if text)
    return [{"role": "system", "content": prompt}, *history]


def make_room() -> None:
    if (left := tokens_left(context(), BOX.schemas)) < 0 and len(history) > 1:
        console.note(f"{-left} tokens over budget. Compacting {len(history)} messages.")
        history[:] = compact(history)
    if (left := tokens_left(context(), BOX.schemas)) < 0:
        raise AgentlabError(f"Still {-left} tokens over budget. Ask for less, or raise WINDOW.")


def answer(question: str) -> str:
    if not history:
        available.update(skills.find(*SKILL_FOLDERS))
        console.note(f"Skills found: {', '.join(available) or 'none'}.")
    history.append({"role": "user", "content": question})
    for _ in range(MAX_ROUNDS):
        make_room()  # before every request, because one question can fill the window
        reply = llm.chat(context(), BOX.schemas)
        history.append(reply)
        if not reply.get("tool_calls"):
            console.note(f"{tokens_left(context(), BOX.schemas)} tokens left.")
            return str(reply["content"])
        for call in reply["tool_calls"]:
            console.tool(call["function"]["name"], call["function"]["arguments"])
            result = BOX.execute(call["function"]["name"], call["function"]["arguments"])
            console.result(result)
            history.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    return f"I stopped after {MAX_ROUNDS} rounds, with no answer."


if __name__ == "__main__":
    console.run(answer)
