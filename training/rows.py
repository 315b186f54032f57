"""Turn scenes into rows of tokens: an opening (system prompt and tools), then some dialogues."""

import hashlib
import random
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from agentlab import templates
from agentlab.servers import builtin
from training import variety
from training.dialogues import Json, Scene

Encode = Callable[[str], list[int]]

ROW_TOKENS = 1100  # about. Each row is one step of training.
_TEMPLATE = templates.load(Path(builtin.__file__).with_name("tuned.jinja"))
_REPLY = re.compile(r"(?<=<\|im_start\|>assistant\n)(.*?<\|im_end\|>)", re.DOTALL)


@dataclass
class Row:
    subject: str
    tokens: list[int]
    positions: list[int]  # each dialogue counts on from the opening, as if it came first
    graded: list[bool]  # whether the model has to learn to write this token
    cuts: list[int] = field(default_factory=list)  # where each dialogue starts

    @property
    def id(self) -> str:
        return hashlib.sha256(str(self.tokens).encode()).hexdigest()[:16]


def of(scene: Scene, encode: Encode, seed: int) -> Iterator[Row]:
    """Each scene has its own random numbers, so that new data leaves the other rows unchanged."""
    chance = random.Random(f"{seed} {scene.subject} {scene.dialogues[0]}")
    dialogues = chance.sample(scene.dialogues, len(scene.dialogues))
    size = sum(len(encode(_TEMPLATE.render(each))) for each in dialogues)
    count = max(1, round(size / ROW_TOKENS))
    for number in range(count):
        if share := dialogues[number::count]:
            yield _packed(variety.varied(scene, share, chance), encode)
    if last_words := variety.without_tools(scene, chance):
        yield _packed(last_words, encode)


def _packed(scene: Scene, encode: Encode) -> Row:
    system: list[Json] = [{"role": "system", "content": scene.system}] if scene.system else []
    texts = [_TEMPLATE.render(system + each, scene.tools, None, False) for each in scene.dialogues]
    opening = texts[0].partition("<|im_start|>user")[0]
    start = encode(opening)
    row = Row(scene.subject, start.copy(), list(range(len(start))), [False] * len(start))
    for text in texts:
        row.cuts.append(len(row.tokens))
        for number, piece in enumerate(_REPLY.split(text.removeprefix(opening).rstrip())):
            tokens = encode(piece)
            is_taught = bool(scene.tools) or not piece.startswith("<call>")
            row.tokens += tokens
            row.graded += [number % 2 == 1 and is_taught] * len(tokens)
        row.positions += range(len(start), len(start) + len(row.tokens) - row.cuts[-1])
    return row
