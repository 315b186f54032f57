"""Read the dialogues in training/data. data/README.md there gives their format.

`python -m training.dialogues FILE...` checks files, and prints each with its real results.
"""

import json
import re
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal
from unittest.mock import patch

from agentlab import settings, storage
from agentlab.registry import Toolbox, tool

Json = dict[str, Any]

DATA = Path(__file__).with_name("data")
_LINE = re.compile(r"^(system|user|call|result|model): ?", re.MULTILINE)


@dataclass(frozen=True)
class Scene:
    """Dialogues that share a system prompt and a list of tools."""

    subject: str
    system: str | None
    tools: list[Json]
    dialogues: list[list[Json]]


def read(path: Path) -> list[Scene]:
    """Return a file's scenes. Real tools answer from the made-up `data` folder beside it."""
    _, *parts = re.split(r"^=== *(.*)\n", path.read_text("utf-8-sig"), flags=re.MULTILINE)
    with patch.object(settings, "workshop_root", lambda: path.parent):
        scenes = zip(parts[::2], parts[1::2], strict=True)
        return [_scene(path, subject.strip(), text) for subject, text in scenes]


def _scene(path: Path, subject: str, text: str) -> Scene:
    first = _LINE.search(text)
    if not first:
        raise ValueError(f"{path.name}, {subject}: there is no dialogue.")
    box = Toolbox(_functions(text[: first.start()]))
    system, dialogues = None, []
    for block in re.split(r"\n\s*\n(?=user:)", text[first.start() :]):
        _, *parts = _LINE.split(block)
        lines = [(who, said.strip()) for who, said in zip(parts[::2], parts[1::2], strict=True)]
        if lines[0][0] == "system":
            system = lines.pop(0)[1]
        try:
            dialogues += [_dialogue(lines, box)] if lines else []
        except ValueError as error:
            raise ValueError(f"{path.name}, {subject}, {lines[0][1]!r}: {error}") from None
    return Scene(subject, system, box.schemas, dialogues)


def _functions(code: str) -> list[Callable[..., Any]]:
    """The tools are Python, so that their schemas are derived just as a learner's are."""
    names: Json = {"Literal": Literal, "tool": tool}
    given = set(names)
    exec(code, names)
    return [
        value
        for name, value in names.items()
        if name not in given and callable(value) and not isinstance(value, type)
    ]


def _dialogue(lines: list[tuple[str, str]], box: Toolbox) -> list[Json]:
    if not re.fullmatch(r"(u(cr?)*m)+", "".join(who[0] for who, _ in lines)):
        raise ValueError("each question needs user:, then any calls, then model:")
    messages: list[Json] = []
    with tempfile.TemporaryDirectory() as home, patch.object(storage, "folder", lambda: Path(home)):
        for (who, said), (next_who, written) in zip(lines, [*lines[1:], ("", "")], strict=True):
            if who == "call":
                messages += _round(said, written if next_who == "result" else None, box)
            elif who != "result":
                messages.append({"role": "user" if who == "user" else "assistant", "content": said})
    return messages


def _round(said: str, written: str | None, box: Toolbox) -> list[Json]:
    """One reply's calls, one to a line, and their results: as written, or else from the tools."""
    calls, results = [], []
    for line in said.splitlines():
        name, _, arguments = line.strip().partition(" ")
        result = box.execute(name, arguments)
        if re.match(r'{"error": "(Bad arguments|There is no tool)', result):
            raise ValueError(result)
        calls.append({"type": "function", "function": {"name": name, "arguments": arguments}})
        results.append(result)
    if written is not None:
        results = [line.strip() for line in written.splitlines()]
    elif "null" in results:
        raise ValueError(f"{said} needs a result: line")
    if len(results) != len(calls):
        raise ValueError(f"{len(calls)} calls have {len(results)} results")
    reply = {"role": "assistant", "content": "", "tool_calls": calls}
    return [reply, *({"role": "tool", "content": result} for result in results)]


if __name__ == "__main__":
    for scene in (scene for file in sys.argv[1:] for scene in read(Path(file).resolve())):
        print(f"=== {scene.subject}: {len(scene.dialogues)} dialogues")
        for message in (message for dialogue in scene.dialogues for message in dialogue):
            calls = [call["function"] for call in message.get("tool_calls", [])]
            print(f"{message['role']}: {message['content'] or json.dumps(calls)}")
