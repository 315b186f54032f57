"""The checkpoint for module 17. Run it with `agentlab check 17`."""

from copy import deepcopy
from pathlib import Path
from types import ModuleType
from typing import Any

from agentlab import memory
from agentlab.course.checkpoint import (
    NotYet,
    ScriptedModel,
    brief,
    call,
    expect,
    offers_tools,
    text_of,
    todo,
    unique,
)
from agentlab.registry import ToolError
from agentlab.skills import Skill

Json = dict[str, Any]


@todo(1)
def test_the_budget_counts_everything(agent: ModuleType, model: ScriptedModel) -> None:
    vars(agent).update(WINDOW=9000, REPLY_ROOM=700)
    words = "word " * 800  # a thousand tokens

    def left(messages: list[Json], schemas: list[Json]) -> float:
        found: object = agent.tokens_left(messages, schemas)
        if isinstance(found, bool) or not isinstance(found, int | float):
            hint = "tokens_left returned {found}.\nReturn a number: the tokens that are still free."
            raise NotYet(hint, id="not-a-number", found=brief(found))
        return found

    def near(found: float, wanted: float) -> bool:
        return abs(found - wanted) < 80  # there are several fair ways to count JSON's own marks

    free = left([], [])
    expect(
        not near(free, 9000),
        "An empty request leaves the whole WINDOW free.\n"
        "The reply has to fit in the window too, so take REPLY_ROOM away.",
        id="no-room-for-the-reply",
    )
    expect(
        near(free, 8300),
        "With WINDOW = 9000 and REPLY_ROOM = 700, an empty request leaves {found} tokens.\n"
        "It should leave 8300. Start from WINDOW, and subtract. Both are in tokens already.",
        id="window-wrong",
        found=free,
    )
    cost = free - left([user(words[:2000]), user(words[2000:])], [])
    expect(
        near(cost, 1000),
        "Messages of 4,000 characters cost {cost} tokens, and should cost about 1,000.\n"
        "Measure them with memory.size, not len. Divide the whole sum by 4, as in (a + b) // 4.",
        id="messages-miscounted",
        cost=cost,
    )
    asks = {"role": "assistant", "content": None, "tool_calls": [call("remember", note=words)]}
    expect(
        near(free - left([asks], []), memory.size([asks]) / 4),
        "A long tool call costs next to nothing in your budget.\n"
        'A message has more than its "content". memory.size counts all of it.',
        id="calls-not-counted",
    )
    cost = free - left([], [{"type": "function", "function": {"description": words}}])
    expect(
        near(cost, 1000),
        "Schemas of 4,000 characters cost {cost} tokens, and should cost about 1,000.\n"
        "They go with every request. Add memory.size(schemas) first, and then divide the sum.",
        id="schemas-miscounted",
        cost=cost,
    )
    expect(
        left([user(words * 10)], []) < 0,
        "A request that is larger than the window did not give a number below 0.\n"
        "That is how make_room knows that it must compact.",
        id="never-over-budget",
    )


@todo(2)
def test_the_cut_keeps_a_call_with_its_results(agent: ModuleType, model: ScriptedModel) -> None:
    answered = [user("Hello!"), *a_round(1), {"role": "assistant", "content": "Hello."}]
    question = user("Which rooms?")
    for old, newest in (
        (answered, [question]),
        ([question, *a_round(2)], a_round(1)),
        ([question, *a_round(1)], a_round(3)),
        ([user("A summary."), question], a_round(2)),
        ([*answered, question, *a_round(2), *a_round(1)], a_round(2)),
        ([question, *answered[1:], *answered], [dict(question)]),  # the same question again
    ):
        check_split(agent, old, newest, question)


def check_split(agent: ModuleType, old: list[Json], newest: list[Json], question: Json) -> None:
    given = deepcopy([*old, *newest])
    parts = agent.split(given)
    expect(
        isinstance(parts, tuple | list)
        and len(parts) == 2
        and all(map(is_list_of_messages, parts)),
        "split returned {found}.\n"
        "Return two flat lists of messages, as in `return old, kept`. To join lists, use +.",
        id="not-two-lists",
        found=brief(parts),
    )
    expect(
        given == [*old, *newest],
        "split changed the list that it was given.\n"
        "If the summary then fails, messages are lost. Use slices, which are new lists.",
        id="history-changed",
    )
    theirs, kept = parts
    shown = {"given": roles(given), "old": roles(theirs), "kept": roles(kept)}
    seen = "\nFor {given}, you summarise {old} and keep {kept}."
    ending = kept[-len(newest) :]
    expect(
        kept[-1:] != newest[-1:] or len(newest) == 1 or "assistant" in roles(kept),
        "A result is kept without the call that asked for it." + seen + "\n"
        'One reply can have many results. Go back past every "tool" message.',
        id="result-parted-from-call",
        **shown,
    )
    expect(
        roles(ending) == roles(newest),
        "The newest step is not at the end of what you keep." + seen + "\n"
        'Keep all from the last message that is not a "tool" message.\n'
        "The question goes in front of those, not after them. Return `old` first.",
        id="newest-step-not-kept",
        **shown,
    )
    expect(
        ending == newest,
        "A message that you keep is not the same as it was.\n"
        "Keep the dicts themselves. A provider may add fields of its own, and want them back.",
        id="message-rebuilt",
    )
    expect(
        "user" in roles(kept),
        "In the middle of a question, the question itself is not kept." + seen + "\n"
        'Put the newest "user" message in front, or the model forgets what it is doing.',
        id="question-lost",
        **shown,
    )
    before = kept[: -len(newest)]
    expect(
        all(each["role"] == "user" for each in before),
        "Older steps are kept as well, so a long question never gets smaller." + seen + "\n"
        'Cut before the last message that is not a "tool" message, even inside a turn.',
        id="too-much-kept",
        **shown,
    )
    expect(
        before == ([] if newest == [question] else [question]),
        "An earlier question is kept, or the new one is kept twice." + seen + "\n"
        'Add only the newest "user" message, and only if `kept` does not start with it.',
        id="wrong-question-kept",
        **shown,
    )
    expect(
        theirs == old,
        "The part to summarise is not all that comes before the cut." + seen + "\n"
        "It is messages[:cut]. Leave the question in it too, so that the summary can serve it.",
        id="old-part-wrong",
        **shown,
    )


@todo(3)
def test_a_summary_replaces_the_old_messages(agent: ModuleType, model: ScriptedModel) -> None:
    question, summary = user(unique("Which rooms?")), unique("S01 is in Tagus Hall.")
    old, newest = [user("Hello!"), *a_round(1), question, *a_round(2)], a_round(2)
    vars(agent)["split"] = lambda messages: deepcopy((old, [question, *newest]))
    given = deepcopy([*old, *newest])
    model.play(then=summary)
    returned = agent.compact(given)
    expect(
        len(model.requests) == 1,
        "compact sent {count} requests.\nCall llm.chat once, to get the summary.",
        id="request-count",
        count=len(model.requests),
    )
    [request] = model.requests
    *sent, wish = [each for each in request["messages"] if each["role"] != "system"] or [{}]
    expect(
        wish.get("role") == "user" and agent.SUMMARISE in text_of(wish),
        "Your request does not end by asking for a summary.\n"
        "It ends with {found}.\n"
        'End it with a "user" message that holds the text of the variable SUMMARISE.',
        id="summary-not-asked-for",
        found=brief(wish),
    )
    expect(
        text_of(wish).replace(agent.SUMMARISE, "").strip(),
        "You ask for a summary, but do not say what it must keep.\n"
        "Add a sentence of your own after SUMMARISE. What matters, and how long may it be?",
        id="no-words-of-your-own",
    )
    expect(
        newest[-1] not in sent,
        "The request for a summary has the newest step in it too.\n"
        "All the messages together did not fit. Send `old`, and not `messages`.",
        id="everything-summarised",
    )
    expect(
        list(map(text_of, sent)) == list(map(text_of, old)),
        "The model is asked for a summary of messages that it was not sent.\n"
        "It remembers nothing. Send all of `old`, and then your own message.",
        id="old-not-sent",
    )
    expect(
        not offers_tools(request),
        "The request for a summary offers tools.\n"
        "The model might call one and write nothing. Give llm.chat only the messages.",
        id="tools-offered",
    )
    expect(
        is_list_of_messages(returned) and returned,
        "compact returned {found}.\n"
        "Return one flat list of messages, as in [summary_message(text)] + kept.",
        id="not-a-list-of-messages",
        found=brief(returned),
    )
    expect(
        returned[0]["role"] == "user" and summary in text_of(returned[0]),
        "The new list does not start with the summary.\n"
        'Put summary_message(reply["content"]) first.',
        id="summary-not-first",
    )
    expect(
        "'content':" not in text_of(returned[0]),
        "The summary holds the whole reply, braces and all.\n"
        'summary_message wants only the text: reply["content"].',
        id="summary-not-text",
    )
    expect(
        returned[1:] == [question, *newest],
        "After the summary, the new list has {found}.\n"
        "It should have the messages of `kept`, unchanged, and no others.",
        id="kept-part-wrong",
        found=roles(returned[1:]),
    )


@todo(4)
def test_notes_have_a_budget_too(agent: ModuleType, model: ScriptedModel) -> None:
    vars(agent)["NOTE_ROOM"] = 100
    first = [text.ljust(30, ".") for text in ("Vegan", "Hard of hearing", "Has a bike")]
    for count, note in enumerate(first, start=1):
        said = offer(agent, note)
        expect(
            "TODO 4" not in str(said),
            "TODO 4 is not written yet.\nReplace its `raise` line with your code.",
            id="not-written",
        )
        expect(
            agent.notes == first[:count],
            "There was room for note {count}, but `notes` is now {found}.\n"
            "Use notes.append(note). Refuse or drop only when they would pass NOTE_ROOM.",
            id="note-not-kept",
            count=count,
            found=brief(agent.notes),
        )
        expect(
            isinstance(said, str) and said.strip(),
            "remember saved the note, but gave the model {found}.\n"
            'Return a word such as "Saved.", or it may try again.',
            id="nothing-said",
            found=brief(said),
        )
    saved = str(said).replace(note, "")
    for length in (15, 30, 80, 150):  # to make room for the third, several must go
        note = f"Number {length:03}:".ljust(length, ".")
        before = list(agent.notes)
        said = offer(agent, note)
        expect(
            len("".join(agent.notes)) <= 100,
            "With NOTE_ROOM = 100, the notes grew to {size} characters.\n"
            "Count those of every note, and of the new one, which may be too long by itself.\n"
            "If you drop old notes, one may not be enough: use `while`.",
            id="notes-over-budget",
            size=len("".join(agent.notes)),
        )
        is_kept = any(note[:11] in each for each in agent.notes)
        expect(
            is_kept or (said and str(said).replace(note, "") != saved),
            "A note was not saved, and the model was not told.\n"
            'It would promise to remember. `raise` ToolError("...") to say that there is no room.',
            id="note-lost-silently",
        )
        expect(
            is_kept or agent.notes == before,
            "A note of {length} characters was refused, but older notes were dropped for it.\n"
            "First see whether it can fit at all. Change `notes` only after that.",
            id="notes-dropped-for-nothing",
            length=length,
        )


def offer(agent: ModuleType, note: str) -> object:
    """Return what remember returns, or the ToolError that it raises."""
    try:
        said = agent.remember(note)
    except ToolError as error:
        return error
    expect(
        not isinstance(said, Exception),
        "remember returned an error, and did not raise it.\nWrite `raise ToolError(...)`.",
        id="error-returned",
    )
    return said


@todo(5)
def test_a_skill_costs_little_until_it_is_loaded(agent: ModuleType, model: ScriptedModel) -> None:
    skills = [
        Skill(name, unique("Use it for this."), f"Steps for {name}:\nBe kind.", Path(name))
        for name in ("badge-reprint", "lost-property", "room-change")
    ]
    vars(agent)["available"] = {skill.name: skill for skill in skills}
    for loaded in (set(), {"lost-property"}, {"badge-reprint", "room-change"}):
        vars(agent)["loaded"] = set(loaded)
        text = agent.about_skills()
        expect(
            isinstance(text, str),
            "about_skills returned {found}.\nAdd to `lines`, and leave the `return` as it was.",
            id="not-text",
            found=brief(text),
        )
        for skill in skills:
            expect(
                skill.name in text and skill.description in text,
                "The prompt lacks the name or the description of {name}.\n"
                "about_skills returned {found}.\n"
                "The model chooses by the description, and asks by the name. List every skill.",
                id="skill-not-listed",
                found=brief(text),
                name=skill.name,
            )
            expect(
                skill.name in loaded or f"Steps for {skill.name}" not in text,
                "The prompt has the body of {name}, which nobody has loaded.\n"
                "Every request would pay for it. Add a body only if skill.name is in `loaded`.",
                id="body-always-sent",
                name=skill.name,
            )
            expect(
                skill.name not in loaded or all(line in text for line in skill.body.splitlines()),
                "{name} is loaded, but its body is not in the prompt.\n"
                "`loaded` holds names. Inside your loop, add skill.body if skill.name is in it.",
                id="body-missing",
                name=skill.name,
            )


def user(text: str) -> Json:
    return {"role": "user", "content": text}


def a_round(count: int) -> list[Json]:
    """Return a reply with this many calls and a provider's own field, and then the results."""
    calls = [call("get_session", session_id=f"S0{number + 1}") for number in range(count)]
    signed = [{"type": "thinking", "thinking": "Look it up.", "signature": unique("signed")}]
    reply = {"role": "assistant", "content": None, "tool_calls": calls, "thinking_blocks": signed}
    ids = [each["id"] for each in calls]
    return [reply, *({"role": "tool", "tool_call_id": id, "content": unique("Hall")} for id in ids)]


def is_list_of_messages(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(m, dict) and "role" in m for m in value)


def roles(messages: list[Json]) -> str:
    return f"[{', '.join(each['role'] for each in messages)}]"
