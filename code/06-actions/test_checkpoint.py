"""The checkpoint for module 06. Run it with `agentlab check 06`. It never reaches GitHub."""

import io
import os
import secrets
import sys
from contextlib import redirect_stdout
from types import ModuleType
from typing import Any

import httpx

from agentlab import github
from agentlab.course.checkpoint import (
    NotYet,
    ScriptedModel,
    brief,
    call,
    expect,
    expect_answer,
    expect_encoded_once,
    expect_question,
    text_of,
    todo,
    unique,
    with_role,
)
from agentlab.github.tracker import NAME, Tracker
from agentlab.registry import Toolbox


class Desk(Tracker):
    """A tracker that the settings point at, and that counts the writes that reach it."""

    def __init__(self, model: ScriptedModel) -> None:
        super().__init__()
        self.writes = 0
        self.lose_writes = False
        url = model.serve(self.answer)
        os.environ.update(GITHUB_API_URL=url, GITHUB_TOKEN=self.token, GITHUB_REPOSITORY=NAME)

    def answer(self, request: httpx.Request) -> httpx.Response:
        self.writes += request.method == "POST"
        if request.method == "POST" and self.lose_writes:
            raise httpx.ReadError("The request was lost.")
        return super().answer(request)


class User(io.StringIO):
    """Types these lines, and notes what was on the screen at each prompt."""

    def __init__(self, *lines: str) -> None:
        super().__init__("".join(f"{line}\n" for line in lines))
        self.screen = io.StringIO()
        self.saw: list[str] = []
        sys.stdin = self

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        self.saw.append(self.screen.getvalue())
        return super().readline()


@todo(1, helpers=["agentlab.approval"])
def test_it_shows_everything_and_waits_for_a_yes(agent: ModuleType, model: ScriptedModel) -> None:
    Desk(model)
    title, label, end = unique("No chairs"), unique("venue"), unique("The end")
    body = f"{'Row after row is empty. ' * 20}\x1b[2K{end}"
    arguments = {"title": title, "body": body, "labels": [label]}

    def decide(*typed: str, name: str = "create_issue") -> tuple[object, User]:
        user = User(*typed)
        with redirect_stdout(user.screen):
            return agent.approved(name, dict(arguments)), user

    try:
        _, user = decide("y")
    except (TypeError, AttributeError, ValueError) as error:
        id, advice = advice_on(error)
        raise NotYet("Your code raised {error}.\n" + advice, id, error=repr(error)).with_traceback(
            error.__traceback__
        ) from None
    expect(
        user.saw,
        "Your code decided without asking.\nWait for the user, with input().",
        id="never-asks",
    )
    for what, text in {
        "the title": title,
        "the end of a long body": end,
        "the labels": label,
        "the repository": NAME,
    }.items():
        expect(
            text in user.saw[0],
            "When your code asked, the screen did not show {what}.\n"
            "Before input(), show repository().label and every argument in full.",
            id="not-all-shown",
            what=what,
        )
    expect(
        "\x1b" not in user.saw[0],
        "The body had a code that wipes a line of the terminal, and your code printed it raw.\n"
        "Show the model's text with console.note, which spells such codes out.",
        id="raw-control-code",
    )
    for typed in ("y", "yes", " Y ", "n", "no", "", "not yet", "yikes, no"):
        wanted = typed.strip().lower() in ("y", "yes")
        verdict, _ = decide(typed, "n")  # it is fine to ask again after an unclear answer
        expect(
            not isinstance(verdict, str),
            "The user typed {typed}, and your code returned the text {verdict}.\n"
            'Return True or False. `x == "y" or "yes"` is never False: use `x in ("y", "yes")`.',
            id="decision-is-text",
            typed=repr(typed),
            verdict=brief(verdict),
        )
        expect(
            verdict is wanted,
            "The user typed {typed}, and your code returned {verdict}.\n"
            'Return True for "y" or "yes", whatever the case and spaces, and otherwise False.',
            id="decision-wrong",
            typed=repr(typed),
            verdict=brief(verdict),
        )
    expect(
        decide("n", name="close_issue")[0] is False,
        "The user said no to a tool named close_issue, and your code did not return False.\n"
        "Ask about whichever tool you are given. `execute` decides which ones need that.",
        id="approves-by-name",
    )
    try:
        expect(
            decide()[0] is False,
            "Nobody could type, and that was not a no.\nReturn False.",
            id="eof-approves",
        )
    except EOFError:
        raise NotYet(
            "Nobody could type, so input() raised EOFError.\nCatch it as a no.", id="eof-not-caught"
        ) from None


def advice_on(error: Exception) -> tuple[str, str]:
    if "attribute 'label'" in str(error):
        return "repository-not-called", "`repository` is a function. Call it: repository().label."
    if "to unpack" in str(error):
        return "arguments-without-items", "To get each key and value, loop over arguments.items()."
    return (
        "note-misused",
        'console.note takes one string. Build it with an f-string, such as f"{key}: {value}".',
    )


@todo(2)
def test_only_an_approved_write_is_sent(agent: ModuleType, model: ScriptedModel) -> None:
    desk = Desk(model)
    new_write, closed = change_the_tools(agent)
    known = desk.add(unique("Lift is stuck"))["title"]
    user, [result] = converse(agent, model, [call("list_issues")])
    expect(
        not user.saw,
        "Your code asked before list_issues.\nTools in READS need no approval.",
        id="read-asks",
    )
    expect(
        known in result,
        "The list came back as {result}.\nReturn the tool's result.",
        id="read-result-lost",
        result=brief(result),
    )

    user, [result] = converse(agent, model, [call("create_issue", title=unique("Too cold"))], "n")
    expect(
        desk.writes == 0,
        "The user did not say yes, but the issue was sent.\n"
        "Call approved(name, arguments) first, and run the tool only if it returns True.",
        id="unapproved-write-sent",
    )
    expect(
        user.saw,
        "Your code refused a write without asking.\nLet approved(...) decide.",
        id="refused-without-asking",
    )
    expect(
        ("error" in result.lower() or "refus" in result.lower()) and '"..."' not in result,
        "The user said no, and the model was told {result}.\n"
        'Send JSON text whose "error" says in words that the user refused.',
        id="refusal-not-reported",
        result=brief(result),
    )

    title, body = unique("No signs"), unique("People get lost.")
    wanted = call("create_issue", title=title, body=body, labels=["venue"])
    calls = [wanted, call("create_issue", title=unique("Too loud"))]
    user, results = converse(agent, model, calls, "y", "n")
    expect(
        len(user.saw) == 2 and desk.writes == 1,
        "The model asked for 2 writes, and the user wanted 1. Your code asked {asked} "
        "time(s) and sent {sent}.\nAsk once for each write. A yes covers only that call.",
        id="approval-not-per-call",
        asked=len(user.saw),
        sent=desk.writes,
    )
    issue = desk.issues[-1]
    expect(
        (issue["title"], issue["body"], issue["labels"]) == (title, body, [{"name": "venue"}]),
        "The issue that arrived is not the one that the user approved.\n"
        "Pass the arguments on unchanged.",
        id="arguments-changed",
    )
    expect(
        title in results[0],
        "The model was not told of the new issue.\nReturn what TOOLBOX.execute returns.",
        id="write-result-lost",
    )

    converse(agent, model, [call(new_write, title=known)], "n")
    expect(
        not closed,
        "Someone added a tool that closes issues, and it ran without the user's yes.\n"
        "Do not name the writes. Ask about every tool that is not in READS, so none is forgotten.",
        id="gate-names-the-writes",
    )


def change_the_tools(agent: ModuleType) -> tuple[str, list[str]]:
    """Add a write that the gate cannot know of. Return its name, and a list of what it has done."""
    closed: list[str] = []

    def close_issue(title: str) -> None:
        """Close an issue."""
        closed.append(title)

    def create_issue(title: str, body: str = "", labels: list[str] | None = None) -> object:
        """Stand in for the learner's, whose mistakes are TODO 3's."""
        return github.connect().create_issue(title, body, labels)

    close_issue.__name__ += f"_{secrets.token_hex(2)}"
    if isinstance(box := getattr(agent, "TOOLBOX", None), Toolbox):
        kept = [each for each in box if each.schema["function"]["name"] != "create_issue"]
        vars(agent)["TOOLBOX"] = Toolbox([*kept, create_issue, close_issue])
    return close_issue.__name__, closed


@todo(3, helpers=["agentlab.catalog.github.create_issue"])
def test_a_lost_reply_is_not_sent_again(agent: ModuleType, model: ScriptedModel) -> None:
    desk, body = Desk(model), unique("Since noon.")

    def create(title: str) -> str:
        desk.writes = 0
        wanted = call("create_issue", title=title, body=body, labels=["venue"])
        _, [result] = converse(agent, model, [wanted], "y", "y")
        expect(
            desk.writes == 1,
            "The user approved one issue, and your code sent it {times} times.\n"
            "Send it once. With no reply, it may have arrived, or may still be on its way.",
            id="write-repeated",
            times=desk.writes,
        )
        expect(
            "NameError" not in result,
            "create_issue used a name that does not exist. The model was told:\n{result}\n"
            "The error's full name is github.ReplyLost, and find_issue belongs to repository().",
            id="unknown-name",
            result=result,
        )
        return result

    for title in (unique("Door squeaks"), unique("A lost reply")):  # the tracker drops the second
        result, issue = create(title), desk.issues[-1]
        expect(
            (issue["title"], issue["body"], issue["labels"]) == (title, body, [{"name": "venue"}]),
            "The issue that arrived is not the one that the user approved.\n"
            "Keep the call as it was: repository().create_issue(title, body, labels).",
            id="issue-changed",
        )
        expect(
            title in result and str(issue["number"]) in result and "error" not in result,
            "The issue {title} was created, but the model was told {result}.\n"
            "Return the new issue. After github.ReplyLost, look for it with find_issue(title).",
            id="created-issue-not-reported",
            title=repr(title),
            result=brief(result),
        )
    desk.lose_writes = True
    result = create(unique("Tap drips"))
    expect(
        "error" in result.lower() and "in its own code" not in result,
        "No reply came and the issue is not listed, but the model was told {result}.\n"
        "If find_issue gives None, `raise` the error again.",
        id="lost-write-not-reported",
        result=brief(result),
    )


def converse(
    agent: ModuleType, model: ScriptedModel, calls: list[dict[str, Any]], *typed: str
) -> tuple[User, list[str]]:
    """Have the model make these calls. Return the user, and the results that the model got."""
    question, text, user = unique("See to the issues."), unique("That is all."), User(*typed)
    model.play(calls, text)
    expect_answer(agent.answer(question), text)
    expect_question(model.requests[-1], question)
    results = [text_of(each) for each in with_role(model.requests[-1], "tool")[-len(calls) :]]
    for each, result in zip(calls, results, strict=False):
        expect_encoded_once(result, each["function"]["name"])
    return user, results
