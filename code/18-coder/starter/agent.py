"""Module 18: an agent that fixes code. The lesson is modules/18-coder.md."""

import re
from pathlib import Path
from typing import Any

from agentlab import console, settings
from agentlab.coder import diff, run_tests, working_copy
from agentlab.loop import act
from agentlab.registry import ToolError, tool

Json = dict[str, Any]

PROJECT = settings.workshop_root() / "code/18-coder/project"  # only ever read
SYSTEM = "You fix Python code. Write a plan. Run the tests, read, edit, and run the tests again."
MAX_TRIES = 3  # how often the model may say that it has finished
MAX_ROUNDS = 8  # rounds of tool calls in each try


def inside(folder: Path, path: str) -> Path:
    """Return where the model's path really leads. `folder` is already resolved."""
    # TODO 1: Join the two, and resolve the result. Return it if it is inside the folder.
    # If it is not, raise ToolError("...").
    raise NotImplementedError("TODO 1")


def replace_once(text: str, old: str, new: str) -> str:
    """Return the text with `old` changed to `new`, if there is no doubt about where."""
    # TODO 2: Raise ToolError("...") if `old` is not in the text, and another if it is there more
    # than once. Each tells the model what to do next. Otherwise return the changed text.
    raise NotImplementedError("TODO 2")


def protect_tests(file: Path) -> None:
    """Raise ToolError if the model may not edit this file."""
    # TODO 3: A test file's name starts with "test_", in any letter case. You decide: refuse
    # every edit to one, or ask the person with input() and refuse unless they type y.
    raise NotImplementedError("TODO 3")


def work(coder: "Coder", task: str) -> bool:
    """Have the model work on the task, and say whether the tests pass in the end."""
    messages: list[Json] = [
        {"role": "system", "content": f"{SYSTEM} The files are: {coder.names()}."},
        {"role": "user", "content": task},
    ]
    # TODO 4: Up to MAX_TRIES times, set messages to coder.attempt(messages), and then run the
    # tests yourself. If none failed, return True. Otherwise append a "user" message that has the
    # failures and coder.plan in it. If no try works, return False.
    raise NotImplementedError("TODO 4")


class Coder:
    """Four tools that work in one folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.plan: list[str] = []

    def write_plan(self, steps: list[str]) -> str:
        """Write down the steps that are still to do. This replaces your earlier plan."""
        self.plan = steps
        return "Noted."

    def read_file(self, path: str) -> str:
        """Read one of the project's files."""
        return self.find(path).read_text(encoding="utf-8-sig")

    @tool(needs_approval=True)  # a write: after it, `act` lets the model repeat a read
    def edit_file(self, path: str, old: str, new: str) -> str:
        """Replace the text `old` with `new` in a file. `old` must be there exactly once."""
        file = self.find(path)
        protect_tests(file)
        text = file.read_bytes().decode("utf-8")  # read_text would change the line endings
        if "\r\n" in text:  # a Windows file, but read_file showed the model only \n
            old, new = re.sub("\r?\n", "\r\n", old), re.sub("\r?\n", "\r\n", new)
        file.write_bytes(replace_once(text, old, new).encode("utf-8"))
        return "Edited."

    def run_tests(self) -> Json:
        """Run the project's tests. Say how many passed, and why each of the others failed."""
        report = run_tests(self.folder)
        console.note(f"Tests: {report['passed']} passed, {len(report['failed'])} failed.")
        return report

    def find(self, path: str) -> Path:
        file = inside(self.folder, path)
        if not file.is_file():
            raise ToolError(f"There is no file {path}. The files are: {self.names()}.")
        return file

    def names(self) -> str:
        return ", ".join(sorted(file.name for file in self.folder.glob("*.py")))

    def attempt(self, messages: list[Json]) -> list[Json]:
        """Let the model use the tools until it stops. Return the longer conversation."""
        run = act(
            messages,
            [self.write_plan, self.read_file, self.edit_file, self.run_tests],
            MAX_ROUNDS,
            approve=lambda name, arguments: True,  # it is only a copy
            on_message=show,
            tool_timeout=None,  # a person may be slow to type y, and the tests have their own limit
        )
        console.say("claim", run.answer)
        return run.messages


def show(message: Json) -> None:
    for call in message.get("tool_calls") or []:
        console.tool(call["function"]["name"], call["function"]["arguments"])
    if message["role"] == "tool":
        console.result(message["content"])


def answer(question: str) -> str:
    with working_copy(PROJECT) as folder:
        coder = Coder(folder)
        coder.run_tests()
        try:
            passed = work(coder, question)
        finally:  # the copy is about to be deleted, even after Ctrl+C
            console.say("diff", diff(PROJECT, folder) or "Nothing was changed.")
    return "The tests pass. Read the diff before you use it." if passed else "The tests still fail."


if __name__ == "__main__":
    console.run(answer)
