"""The checkpoint for module 02. Run it with `agentlab check 02`."""

import random
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest.mock import patch

from agentlab import conference, pyfile, tools
from agentlab.course.checkpoint import (
    NotYet,
    ScriptedModel,
    brief,
    call,
    expect,
    expect_answer,
    expect_question,
    expect_results,
    todo,
    unique,
)
from agentlab.errors import AgentlabError


@todo(1, helpers=["agentlab.schema.derive"])
def test_get_session_is_described(agent: ModuleType, model: ScriptedModel) -> None:
    text = unique("Hello!")
    model.play(text)
    try:
        expect_answer(agent.answer(unique("Hello?")), text)
    except AgentlabError as error:
        expect(
            "cannot be sent as JSON" not in str(error),
            "A schema holds only text, lists and dicts. {error}\n"
            'Write "string" in quotes, not str, and use [ ] for a list.',
            id="schema-not-json",
            error=error,
        )
        raise
    offered = model.requests[0].get("tools") or []
    expect(
        not takes_the_finished_schema(agent, model),
        "Write this one yourself: {helper} does the exercise for you.\n"
        "Type the schema of get_session into TOOLS. Module 03 starts to use the finished ones.",
        id="helper-used",
        helper="agentlab.tools.SCHEMAS",
    )
    expect(
        all(part(t, "type") == "function" and part(t, "function", "name") for t in offered),
        "One of your tools is not in the shape that providers accept.\n"
        'Each is {"type": "function", "function": {"name": ..., ...}}, like list_sessions.',
        id="tool-shape",
    )
    functions = {each["function"]["name"]: each["function"] for each in offered}
    for name in ("get_session", "list_sessions"):
        expect(
            name in functions,
            "Your request offers no tool named {name}. It offers: "
            "{offered}.\nTOOLS needs a schema with exactly that name.",
            id="tool-missing",
            name=name,
            offered=", ".join(functions) or "none",
        )
    description = functions["get_session"].get("description")
    expect(
        isinstance(description, str) and description.strip(". "),
        'get_session has no "description".\nThe model reads it to decide when to call the tool.',
        id="description-missing",
    )
    expect(
        description != functions["list_sessions"].get("description"),
        "get_session has the same description as list_sessions.\n"
        "Say what this tool gives, so that the model can tell them apart.",
        id="description-copied",
    )
    parameters = functions["get_session"].get("parameters")
    properties = part(parameters, "properties")
    expect(
        part(parameters, "type") == "object" and isinstance(properties, dict),
        'The "parameters" of get_session are not in the shape that providers accept.\n'
        'They need "type": "object" and a dict of "properties".',
        id="parameters-shape",
    )
    expect(
        list(properties) == ["session_id"],
        "Your schema gives get_session the parameters {names}.\n"
        "The function in agentlab/tools.py takes just one, named session_id.",
        id="parameter-names",
        names=brief(list(properties)),
    )
    expect(
        isinstance(properties["session_id"], dict),
        "Your schema describes session_id as {found}.\n"
        'Each parameter gets a dict of its own: {"type": "string"}.',
        id="parameter-not-a-dict",
        found=brief(properties["session_id"]),
    )
    allowed = part(properties, "session_id", "enum")
    expect(
        allowed is None or all(each.id in allowed for each in conference.load().sessions),
        'Your "enum" lets the model ask for only {allowed}.\n'
        'Leave it out, and put the example in a "description".',
        id="enum-too-narrow",
        allowed=brief(allowed),
    )
    kind = part(properties, "session_id", "type")
    expect(
        kind == "string",
        'The "type" of session_id is {kind}.\nFor an id such as S03, write "string".',
        id="parameter-type",
        kind=brief(kind),
    )
    expect(
        part(parameters, "required") == ["session_id"],
        "session_id is not required, so the model may leave it out.\n"
        'Put "required": ["session_id"] next to "properties". It is a list, even of one name.',
        id="parameter-not-required",
    )


@todo(2, helpers=["agentlab.loop", "agentlab.course.helpers"])
def test_results_go_back(agent: ModuleType, model: ScriptedModel) -> None:
    ids = random.sample([session.id for session in conference.load().sessions], 3)
    one = [call("get_session", session_id=ids[0])]
    several = [
        call("get_session", session_id=ids[1]),
        call("list_sessions", day=random.choice(conference.DAYS), level="Beginner"),
        call("get_session", session_id=ids[2]),
    ]
    for calls, topic in ((one, ids[0]), (several, f"{ids[1]}, {ids[2]} and the easy sessions")):
        question, text = unique(f"Tell me about {topic}."), unique("Here is what I found.")
        model.play(calls, text)
        try:
            returned = agent.answer(question)
        except KeyError as error:
            raise NotYet(
                "Your code looked for the key {error}, which is not there.\n"
                'A call has an "id" and a "function". '
                '"name" and "arguments" are inside "function".',
                id="call-misread",
                error=error,
            ).with_traceback(error.__traceback__) from None
        expect(
            len(model.requests) == 2,
            "The model asked for a tool, but your code never sent it the result.\n"
            "Append the results to messages and ask again: the model writes the answer.",
            id="result-never-sent",
        )
        expect_results(model.requests[1], calls, tools.execute)
        expect_question(model.requests[1], question)
        expect_answer(returned, text)


def takes_the_finished_schema(agent: ModuleType, model: ScriptedModel) -> bool:
    """Mark the library's schema, and see if the mark is sent. The same words, typed, are fine."""
    [finished] = [s["function"] for s in tools.SCHEMAS if s["function"]["name"] == "get_session"]
    if finished not in [part(each, "function") for each in model.requests[0].get("tools") or []]:
        return False
    with patch.dict(finished, description=unique("Finished.")):
        model.play("Hello!")
        pyfile.load(Path(str(agent.__file__))).answer("Hello?")
        return finished["description"] in str(model.requests)


def part(value: Any, *keys: str) -> Any:
    """Look inside a schema that may be in any shape. None means that it is not there."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
