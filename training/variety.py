"""Seeded changes to a scene, so that the model cannot lean on how its writer happened to type."""

import random
import re
from dataclasses import replace

from training.dialogues import Json, Scene


def varied(scene: Scene, dialogues: list[list[Json]], chance: random.Random) -> Scene:
    """Return the scene with these dialogues, some typed carelessly, and perhaps its tools mixed."""
    tools = scene.tools
    if chance.random() < 0.4:
        tools = chance.sample(tools, len(tools))
    return replace(scene, tools=tools, dialogues=[_careless(each, chance) for each in dialogues])


def without_tools(scene: Scene, chance: random.Random) -> Scene | None:
    """A loop's last request offers no tools. Now and then, teach answering from what is there."""
    used = [each for each in scene.dialogues if any("tool_calls" in turn for turn in each)]
    if not used or chance.random() > 0.04:
        return None
    chosen = chance.sample(used, min(4, len(used)))
    return replace(scene, tools=[], dialogues=chosen)


def _careless(dialogue: list[Json], chance: random.Random) -> list[Json]:
    question = dialogue[0]["content"]
    if chance.random() < 0.1:
        question = question[0].lower() + question[1:].rstrip("?.")
    later = str(dialogue[1:]).lower()  # a word that is copied later has to keep its spelling
    words = [word for word in re.findall(r"\b[a-z]{5,}\b", question) if word not in later]
    if words and chance.random() < 0.08:
        word = chance.choice(words)
        at = chance.randrange(1, len(word) - 1)
        question = question.replace(word, word[:at] + word[at + 1] + word[at] + word[at + 2 :], 1)
    return [dialogue[0] | {"content": question}, *dialogue[1:]]
