"""The checkpoint for module 06. Run it with `agentlab check 06`. It never reaches GitHub."""

import io
import os
import sys
from contextlib import redirect_stdout
from types import ModuleType
from typing import Any

import httpx

from agentlab.course.checkpoint import (
    NotYet,
    ScriptedModel,
    brief,
    call,
    expect,
    expect_answer,
    expect_question,
    text_of,
    todo,
    unique,
    with_role,
)
from agentlab.github.tracker import NAME, Tracker
from agentlab.servers.loopback import Loopback


class Desk(Tracker):
    """A tracker that the settings point at, and that counts the writes that reach it."""

    def __init__(self) -> None:
        super().__init__()
        self.writes = 0
        self.lose_writes = False
        url = Loopback(self.answer).url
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


@todo(1)
def test_it_shows_everything_and_waits_for_a_yes(agent: ModuleType, model: ScriptedModel) -> None:
    Desk()
    title, label, end = unique("No chairs"), unique("venue"), unique("The end")
    body = f"{'Row after row is empty. ' * 20}\x1b[2K{end}"
    arguments = {"title": title, "body": body, "labels": [label]}

    def decide(*typed: str) -> tuple[object, User]:
        user = User(*typed)
        with redirect_stdout(user.screen):
            return agent.approved("create_issue", dict(arguments)), user

    try:
        _, user = decide("y")
    except (TypeError, AttributeError, ValueError) as error:
        raise NotYet(f"Your code raised {error!r}.\n{advice_on(error)}").with_traceback(
            error.__traceback__
        ) from None
    expect(user.saw, "Your code decided without asking.\nWait for the user, with input().")
    for what, text in {
        "the title": title,
        "the end of a long body": end,
        "the labels": label,
        "the repository": NAME,
    }.items():
        expect(
            text in user.saw[0],
            f"When your code asked, the screen did not show {what}.\n"
            "Before input(), show repository().label and every argument in full.",
        )
    expect(
        "\x1b" not in user.saw[0],
        "The body had a code that wipes a line of the terminal, and your code printed it raw.\n"
        "Show the model's text with console.note, which spells such codes out.",
    )
    for typed in ("y", "yes", " Y ", "n", "no", "", "not yet", "yikes, no"):
        wanted = typed.strip().lower() in ("y", "yes")
        verdict, _ = decide(typed, "n")  # it is fine to ask again after an unclear answer
        expect(
            not isinstance(verdict, str),
            f"The user typed {typed!r}, and your code returned the text {brief(verdict)}.\n"
            'Return True or False. `x == "y" or "yes"` is never False: use `x in ("y", "yes")`.',
        )
        expect(
            verdict is wanted,
            f"The user typed {typed!r}, and your code returned {brief(verdict)}.\n"
            'Return True for "y" or "yes", whatever the case and spaces, and otherwise False.',
        )
    try:
        expect(decide()[0] is False, "Nobody could type, and that was not a no.\nReturn False.")
    except EOFError:
        raise NotYet("Nobody could type, so input() raised EOFError.\nCatch it as a no.") from None


def advice_on(error: Exception) -> str:
    if "attribute 'label'" in str(error):
        return "`repository` is a function. Call it first: repository().label."
    if "to unpack" in str(error):
        return "To get each key and value, loop over arguments.items()."
    return 'console.note takes one string. Build it with an f-string, such as f"{key}: {value}".'


@todo(2)
def test_only_an_approved_write_is_sent(agent: ModuleType, model: ScriptedModel) -> None:
    desk = Desk()
    known = desk.add(unique("Lift is stuck"))["title"]
    user, [result] = converse(agent, model, [call("list_issues")])
    expect(not user.saw, "Your code asked before list_issues.\nTools in READS need no approval.")
    expect(known in result, f"The list came back as {brief(result)}.\nReturn the tool's result.")

    user, [result] = converse(agent, model, [call("create_issue", title=unique("Too cold"))], "n")
    expect(
        desk.writes == 0,
        "The user did not say yes, but the issue was sent.\n"
        "Call approved(name, arguments) first, and run the tool only if it returns True.",
    )
    expect(user.saw, "Your code refused a write without asking.\nLet approved(...) decide.")
    expect(
        "error" in result.lower() or "refus" in result.lower(),
        f"The user said no, and the model was told {brief(result)}.\n"
        'Send {"error": "..."} as JSON text, or the model may claim that it worked.',
    )

    title, body = unique("No signs"), unique("People get lost.")
    wanted = call("create_issue", title=title, body=body, labels=["venue"])
    calls = [wanted, call("create_issue", title=unique("Too loud"))]
    user, results = converse(agent, model, calls, "y", "n")
    expect(
        len(user.saw) == 2 and desk.writes == 1,
        f"The model asked for 2 writes, and the user wanted 1. Your code asked {len(user.saw)} "
        f"time(s) and sent {desk.writes}.\nAsk once for each write. A yes covers only that call.",
    )
    issue = desk.issues[-1]
    expect(
        (issue["title"], issue["body"], issue["labels"]) == (title, body, [{"name": "venue"}]),
        "The issue that arrived is not the one that the user approved.\n"
        "Pass the arguments on unchanged.",
    )
    expect(
        title in results[0],
        "The model was not told of the new issue.\n"
        "Return the result, in `execute` and also in `create_issue`.",
    )


@todo(3)
def test_a_lost_reply_is_not_sent_again(agent: ModuleType, model: ScriptedModel) -> None:
    desk = Desk()

    def create(title: str) -> str:
        desk.writes = 0
        _, [result] = converse(agent, model, [call("create_issue", title=title)], "y", "y")
        expect(
            desk.writes == 1,
            f"The user approved one issue, and your code sent it {desk.writes} times.\n"
            "Send it once. With no reply, it may have arrived, or may still be on its way.",
        )
        expect(
            "NameError" not in result,
            f"create_issue used a name that does not exist. The model was told:\n{result}\n"
            "The error's full name is github.ReplyLost, and find_issue belongs to repository().",
        )
        return result

    for title in (unique("Door squeaks"), unique("A lost reply")):  # the tracker drops the second
        result = create(title)
        expect(
            title in result and str(desk.issues[-1]["number"]) in result and "error" not in result,
            f"The issue {title!r} was created, but the model was told {brief(result)}.\n"
            "Return the new issue. After github.ReplyLost, look for it with find_issue(title).",
        )
    desk.lose_writes = True
    result = create(unique("Tap drips"))
    expect(
        "error" in result.lower() and "in its own code" not in result,
        f"No reply came and the issue is not listed, but the model was told {brief(result)}.\n"
        "If find_issue gives None, `raise` the error again.",
    )


def converse(
    agent: ModuleType, model: ScriptedModel, calls: list[dict[str, Any]], *typed: str
) -> tuple[User, list[str]]:
    """Have the model make these calls. Return the user, and the results that the model got."""
    question, text, user = unique("See to the issues."), unique("That is all."), User(*typed)
    model.play(calls, text)
    expect_answer(agent.answer(question), text)
    expect_question(model.requests[-1], question)
    return user, [text_of(each) for each in with_role(model.requests[-1], "tool")[-len(calls) :]]
