"""Tell a learner when their code was written for the public course, or for someone else."""

import json
import re
from typing import Any

from agentlab import storage
from agentlab.console import todos
from agentlab.course import starters
from agentlab.course.modules import Module
from agentlab.course.variants import seeds
from agentlab.course.variants.recipe import Recipe
from agentlab.course.verdict import NOT_CHECKED, UNREADABLE, NotYet

FILE = "own-variant.json"
OTHER_VARIANT = "other-variant"


def record(plan: Recipe, chosen: dict[str, str]) -> bytes:
    """Return the content of the file that marks a module as a variant."""
    names = {
        chosen[key]: {"was": name.was, "stems": name.stems} for key, name in plan.names.items()
    }
    saved = {"version": seeds.SCHEME, "tag": chosen["tag"], "names": names}
    return json.dumps(saved, indent=2).encode() + b"\n"


def whole_word(text: str) -> str:
    return rf"(?<![\w-]){re.escape(text)}(?![\w-])"


def public_names(module: Module) -> dict[str, str]:
    """Return what the public course has for each of a variant's own names."""
    return {own: name["was"] for own, name in _saved(module).get("names", {}).items()}


def review(module: Module, source: str, todo: int, why: NotYet | None) -> NotYet | None:
    """Return why a TODO fails, given what its check said. Only in a variant can that differ."""
    saved = _saved(module)
    if not saved or (why and why.id in UNREADABLE):
        return why
    code = _without_comments(source)
    if saved["tag"] not in "\n".join(code).lower():
        return NotYet(
            "This file was not written for your variant of the exercise.\n"
            "The names in yours end in {tag}, and it has none of them.\n"
            "Work in the starter that you were given. `agentlab reset` brings it back.",
            OTHER_VARIANT,
            tag=saved["tag"],
        )
    if why is None or why.id == NOT_CHECKED:
        return why
    given = _without_comments(starters.generate(module))
    theirs = "\n".join(
        text
        for line, text in enumerate(code, start=1)
        if text not in given and todos.holding(source, line) == todo
    )
    for own, name in saved["names"].items():
        stems = "|".join(map(re.escape, name["stems"]))
        others = rf"{whole_word(name['was'])}|\b(?:{stems})_(?i:{seeds.TAG})\b"
        # Without their own name beside it, so that a variable of the learner's is left in peace.
        if own not in theirs and (found := re.search(others, theirs)):
            return NotYet(
                "Your code has {found}, as the public course or another variant does.\n"
                "Your variant has {own} for that. Read your own TODO, and write it from there.",
                OTHER_VARIANT,
                found=found[0],
                own=own,
            )
    return why


def _without_comments(source: str) -> list[str]:
    return [re.sub(r"(^|\s)#.*", "", line).strip() for line in source.split("\n")]


def _saved(module: Module) -> dict[str, Any]:
    def check(saved: dict[str, Any]) -> object:
        return saved["tag"].lower(), [(n["was"], n["stems"]) for n in saved["names"].values()]

    return storage.read(module.folder / FILE, seeds.SCHEME, check)
