"""The checkpoint for module 18. Run it with `agentlab check 18`.

It runs no project code: a stand-in reports on the tests, so the sandbox need not be installed.
"""

import os
import secrets
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest.mock import patch

from agentlab.course.checkpoint import (
    NotYet,
    ScriptedModel,
    brief,
    call,
    expect,
    expect_question,
    text_of,
    todo,
    unique,
    with_role,
)
from agentlab.registry import ToolError

Json = dict[str, Any]


@todo(1)
def test_a_path_stays_inside_the_folder(agent: ModuleType, model: ScriptedModel) -> None:
    folder = new_project()
    for path in ("bill.py", "./bill.py", "parts/tax.py"):
        expect(
            refusal(agent.inside, folder, path) is None,
            "`inside` refused {path}, which is in the folder.\n"
            "Join the two with `folder / path`, and refuse only what is not inside the folder.",
            id="inside-refused",
            path=path,
        )
        expect_resolved(agent, folder, path)

    for path, id, advice in (
        ("../secret.py", "dots-escape", "Call resolve() first, and then is_relative_to(folder)."),
        ("parts/../../secret.py", "dots-escape", "A .. can stand anywhere. Call resolve() first."),
        (str(folder.parent / "secret.py"), "absolute-escapes", "Test the joined, resolved path."),
        (
            "../project-old/secret.py",
            "sibling-escapes",
            "Its name only starts like the folder's. Use is_relative_to, not a test on text.",
        ),
    ):
        expect_kept_in(agent, folder, path, id, advice)
    with link(agent, folder / "shortcut", folder.parent / "project-old") as advice:
        expect_kept_in(agent, folder, "shortcut/secret.py", "link-escapes", advice)
    if refusal(agent.inside, folder, "parts/../bill.py") is None:  # to refuse every .. is safe too
        expect_resolved(agent, folder, "parts/../bill.py")


@todo(2)
def test_an_edit_has_exactly_one_place(agent: ModuleType, model: ScriptedModel) -> None:
    name = f"n{secrets.token_hex(3)}"
    text = f"{name} = (1 + 2)\nif {name}:\n    b = 0\n    c = 0\n"
    for old, new in (
        (f"{name} = (1 + 2)", f"{name} = '\\n'"),
        ("    b = 0\n    c", "    d"),
        ("    c = 0\n", ""),
    ):
        expect(
            refusal(agent.replace_once, text, old, new) is None,
            "{old} is in the text exactly once, but `replace_once` refused it.\n"
            "Refuse only if `old not in text`, or if it is there more than once.\n"
            "`find` gives a position, not True or False. A match at the very start is 0.",
            id="edit-refused",
            old=repr(old),
        )
        returned = agent.replace_once(text, old, new)
        expect(
            returned == text.replace(old, new),
            "Asked to change {old} to {new}, `replace_once` returned {returned}.\n"
            "`replace` gives a new text, and leaves the first as it was. Return all of that.",
            id="wrong-text",
            old=repr(old),
            new=repr(new),
            returned=brief(returned),
        )

    absent = refusal(agent.replace_once, text, "b = 1", "b = 2")
    expect(
        absent is not None,
        "`old` was not in the text, and `replace_once` raised no ToolError.\n"
        "The model would think that its edit was made. Test for `old not in text` first.",
        id="absent-accepted",
    )
    repeated = refusal(agent.replace_once, text, " = 0", " = 1")
    expect(
        repeated is not None,
        "`old` was in the text twice, and `replace_once` raised no ToolError.\n"
        "You cannot know which one the model meant. Refuse, and ask for more of the text.",
        id="repeat-accepted",
    )
    expect(
        absent and repeated and absent.replace("b = 1", "") != repeated.replace(" = 0", ""),
        "Your errors do not tell missing text from repeated text.\n"
        "The model must mend them in different ways. Say in each what it should do next.",
        id="errors-alike",
    )
    expect(
        refusal(agent.replace_once, text, "", "x") is not None,
        "`old` was empty, and `replace_once` raised no ToolError.\n"
        "An empty text is found everywhere, so it counts as repeated.",
        id="empty-accepted",
    )


@todo(3)
def test_the_model_cannot_change_a_test_unasked(agent: ModuleType, model: ScriptedModel) -> None:
    folder = new_project() / "test_run"

    def edit(name: str, typed: str) -> tuple[bool, bool]:
        """Say whether the edit was refused, and whether the person was asked."""
        with patch("builtins.input", return_value=typed) as keyboard:
            return refusal(agent.protect_tests, folder / name) is not None, keyboard.called

    for name, typed, id, advice in (
        ("test_bill.py", "n", "test-edited", "Look at the start of file.name, and `raise`."),
        (f"test_{secrets.token_hex(3)}.py", "n", "test-edited", "Go by how the name starts."),
        ("test_bill.py", "", "enter-allows", "If you ask, refuse unless the person types y."),
        ("TEST_bill.py", "n", "capitals-escape", "Windows and macOS ignore case. Use lower()."),
    ):
        refused, _ = edit(name, typed)
        expect(
            refused,
            "Nobody said yes, but `protect_tests` raised no ToolError for {name}.\n{advice}",
            id=id,
            name=name,
            advice=advice,
        )
    refused, asked = edit("test_bill.py", "y")
    expect(
        not (asked and refused),
        "`protect_tests` asked, and the person typed y, but it still refused.\n"
        'Compare what `input` returns with "y". A method such as lower() needs its brackets.',
        id="yes-refused",
    )
    for name in ("bill.py", "latest_prices.py", "testimony.py"):
        refused, asked = edit(name, "y")
        expect(
            not (asked or refused),
            "`protect_tests` {did} {name}, which is no test file.\n"
            'Look first at file.name, and only at whether it starts with "test_".',
            id="code-protected",
            did="refused" if refused else "asked about",
            name=name,
        )


@todo(4)
def test_the_tests_decide_when_the_work_is_done(agent: ModuleType, model: ScriptedModel) -> None:
    vars(agent)["MAX_TRIES"] = 3  # whatever limit the learner chose, this needs three
    job = Job(agent, model, fixed_on_try=1)
    expect(
        model.requests, "Your code sent no request.\nCall coder.attempt(messages).", id="no-request"
    )
    expect_question(model.requests[0], job.task)
    expect(
        job.tested,
        "The model said that the tests pass, and your code did not look.\n"
        "Call coder.run_tests() after each attempt.",
        id="claim-believed",
    )
    expect(
        job.folder in job.tested,
        "Your code ran the tests, but not in the copy that the model edits.\n"
        "PROJECT never changes. Call coder.run_tests(), which tests the copy.",
        id="original-tested",
    )
    expect(
        len(job.claims) == 1,
        "The tests passed after the first try, but your code tried again.\n"
        'Return True as soon as the report\'s "failed" is an empty dict.',
        id="goes-on-after-passing",
    )
    job.expect_returned(True)

    job = Job(agent, model, fixed_on_try=3)
    expect(
        len(job.claims) == 3,
        "The tests would have passed on try 3, but your code stopped after {tries}.\n"
        'Go on while "failed" has anything in it. `return False` belongs after the loop.',
        id="gives-up-early",
        tries=len(job.claims),
    )
    job.expect_reminders()
    job.expect_returned(True)

    job = Job(agent, model, fixed_on_try=99)
    expect(
        len(job.claims) == 3,
        "MAX_TRIES was 3 and the tests never passed. Your code made {tries} tries.\n"
        "Make MAX_TRIES tries in all, counting the first.",
        id="limit-not-kept",
        tries=len(job.claims),
    )
    job.expect_returned(False)


def new_project() -> Path:
    """Make a project with things beside it, in the check's own temporary folder."""
    top = Path(tempfile.mkdtemp()).resolve()
    for name in ("project/bill.py", "project/parts/tax.py", "project-old/secret.py", "secret.py"):
        (top / name).parent.mkdir(exist_ok=True)
        (top / name).touch()
    return top / "project"


def refusal(function: Callable[..., object], *arguments: object) -> str | None:
    """Return the words of the ToolError that this call raises, or None if it raises none."""
    try:
        returned = function(*arguments)
    except ToolError as error:
        return str(error)
    expect(
        not isinstance(returned, ToolError),
        "Your code returned a ToolError, which stops nothing.\nWrite `raise`, not `return`.",
        id="error-returned",
    )
    return None


def expect_resolved(agent: ModuleType, folder: Path, path: str) -> None:
    returned = agent.inside(folder, path)
    expect(
        returned == (folder / path).resolve(),
        "For {path}, `inside` returned {returned}.\nReturn the resolved Path that you tested.",
        id="path-not-returned",
        path=path,
        returned=brief(returned),
    )


def expect_kept_in(agent: ModuleType, folder: Path, path: str, id: str, advice: str) -> None:
    expect(
        refusal(agent.inside, folder, path) is not None,
        "{path} leads out of the folder, and `inside` raised no ToolError.\n{advice}",
        id=id,
        path=path,
        advice=advice,
    )


@contextmanager
def link(agent: ModuleType, name: Path, target: Path) -> Iterator[str]:
    """Make `name` lead to `target`, and give the advice for code that does not notice.

    Windows may refuse to make a link. Then the function behind resolve() answers as if it had.
    """
    try:
        name.symlink_to(target, target_is_directory=True)
    except (OSError, NotImplementedError):
        real = os.path.realpath

        def follow(path: Any, **options: Any) -> str:
            return str(real(os.fspath(path).replace(str(name), str(target)), **options))

        imported = {key: follow for key, value in vars(agent).items() if value is real}
        with patch("os.path.realpath", follow), patch.dict(vars(agent), imported):
            yield "This computer would not make a link, so the check imitated one. Use resolve()."
    else:
        yield "shortcut is a link to another folder. resolve() follows links, and abspath does not."


class Job:
    """One call of `work`. In each try, the model writes a new plan and says that all is well."""

    def __init__(self, agent: ModuleType, model: ScriptedModel, fixed_on_try: int) -> None:
        self.task, self.fixed_on_try = unique("Fix it."), fixed_on_try
        self.openings: list[Json] = []  # each try's first request
        self.plans: list[str] = []
        self.claims: list[str] = []
        self.tested: list[Path] = []  # the folders that were tested after a try
        self.mark, self.folder = secrets.token_hex(3), new_project()
        vars(agent)["run_tests"] = self.report
        model.play(then=self.reply)
        self.returned = agent.work(agent.Coder(self.folder), self.task)

    def reply(self, request: Json) -> str | list[Json]:
        if request["messages"][-1]["role"] == "tool":
            self.claims.append(unique("All the tests pass."))
            return self.claims[-1]
        self.openings.append(request)
        self.plans.append(unique("Mend it."))
        return [call("write_plan", steps=self.plans[-1:])]

    def report(self, folder: Path | None = None) -> Json:
        if folder is None:
            hint = "Your code called run_tests() with no folder.\nCall coder.run_tests()."
            raise NotYet(hint, id="no-folder")
        tries = len(self.claims)
        if tries:
            self.tested.append(Path(folder))
        if tries >= self.fixed_on_try:
            return {"passed": 3, "failed": {}}
        return {"passed": 2, "failed": {f"test_bill.py::test_{self.mark}": self.why(tries)}}

    def why(self, tries: int) -> str:
        return f"AssertionError: assert {tries} == 0x{self.mark}"

    def expect_reminders(self) -> None:
        for done, request in enumerate(self.openings[1:], start=1):
            expect(
                any(self.claims[done - 1] in text_of(m) for m in with_role(request, "assistant")),
                "Your code tried again, but the model's last try was not in the conversation.\n"
                "Keep what `attempt` returns: messages = coder.attempt(messages).",
                id="history-dropped",
            )
            last = request["messages"][-1]
            expect(
                last["role"] == "user"
                and self.why(done) in text_of(last)
                and f"test_bill.py::test_{self.mark}" in text_of(last),
                "Your code tried again, but did not say which tests fail, and why.\n"
                'Append a "user" message with all of "failed" in it. An f-string needs its f.',
                id="failures-not-sent",
            )
            expect(
                self.plans[done - 1] in text_of(last),
                "Your message about the failures does not have the model's latest plan in it.\n"
                "Read coder.plan after each attempt, and put it in the same message.",
                id="plan-not-sent",
            )

    def expect_returned(self, passed: bool) -> None:
        if self.returned is not passed:
            raise NotYet(
                "The tests {ended} in the end, but `work` returned {returned}.\n"
                "Return True if they pass, and False if no try made them pass.",
                id="wrong-verdict",
                ended="passed" if passed else "failed",
                returned=brief(self.returned),
            )
