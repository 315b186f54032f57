"""The adapter's data, and how it becomes rows. None of this needs torch."""

import json
import random
import re
from pathlib import Path

import pytest

from agentlab import conference
from agentlab.servers.builtin import models
from training import dialogues, rows

ROOT = Path(__file__).parents[1]
SCENE = '''\
=== seeds
def stock(code: str, grams: bool = False):
    """Say how much is left."""

system: You keep seeds.

user: Compare B2 and C9.
call: stock {"code": "B2"}
  stock {"code": "C9"}
result: 12
  31
model: C9 has more.
user: Thanks
model: Welcome.

user: Hello
model: Hi.
'''


def read(tmp_path, text):
    (tmp_path / "scene.txt").write_bytes(text.encode())
    return dialogues.read(tmp_path / "scene.txt")


def as_bytes(text):
    return list(text.encode())


def test_a_scene_becomes_messages(tmp_path):
    [scene] = read(tmp_path, SCENE)
    assert (scene.system, scene.tools[0]["function"]["name"]) == ("You keep seeds.", "stock")
    first, second = scene.dialogues
    assert [each["content"] for each in first][1:5] == ["", "12", "31", "C9 has more."]
    assert (len(first), len(first[1]["tool_calls"]), len(second)) == (7, 2, 2)


@pytest.mark.parametrize("seed", range(10))
def test_the_way_that_a_file_was_saved_makes_no_difference(tmp_path, seed):
    chance = random.Random(seed)
    ending = chance.choice(["\n", "\r\n"])
    lines = (line + " " * chance.randrange(3) + ending for line in SCENE.splitlines())
    assert read(tmp_path, chance.choice(["", "\ufeff"]) + "".join(lines)) == read(tmp_path, SCENE)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ('{"code": "C9"}', '{"kode": "C9"}'),
        ('stock {"code": "C9"}', 'stack {"code": "C9"}'),
        ("  31\n", ""),
        ("result: 12\n  31\n", ""),
        ("model: C9 has more.\n", ""),
    ],
)
def test_a_mistake_is_refused_with_its_place(tmp_path, right, wrong):
    with pytest.raises(ValueError, match=r"scene\.txt, seeds, 'Compare B2"):
        read(tmp_path, SCENE.replace(right, wrong))


def test_only_the_models_words_are_taught_and_each_dialogue_starts_afresh(tmp_path):
    [scene] = read(tmp_path, SCENE)
    row = next(rows.of(scene, as_bytes, seed=0))
    taught = bytes(token for token, graded in zip(row.tokens, row.graded, strict=True) if graded)
    calls = '<call>stock {"code": "B2"}</call><call>stock {"code": "C9"}</call>'
    assert set(taught.decode().split("<|im_end|>")) == {
        calls,
        "C9 has more.",
        "Welcome.",
        "Hi.",
        "",
    }
    assert [row.positions[cut] for cut in row.cuts] == [row.cuts[0]] * 2
    assert row == next(rows.of(scene, as_bytes, seed=0))


@pytest.mark.parametrize("path", sorted(dialogues.DATA.rglob("*.txt")), ids=lambda path: path.stem)
def test_the_data_reads_and_holds_nothing_that_the_model_is_tested_on(path):
    text = json.dumps([scene.dialogues for scene in dialogues.read(path)], ensure_ascii=False)
    summit = conference.load()
    facts = ["Lumen AI", *(each.name for each in summit.speakers)]
    facts += [fact for each in summit.sessions for fact in (each.title, each.room)]
    assert [fact for fact in facts if fact in text] == []
    for file in (ROOT / "benchmarks/questions/test").glob("*.toml"):
        asked = re.findall(r'(?m)^question = "(.{30,})"$', file.read_text("utf-8"))
        assert [question for question in asked if question in text] == []


def test_the_adapter_is_small_enough_to_ship():
    adapter = Path(models.__file__).with_name(models.MODELS["smollm2"].adapter)
    assert 1e6 < adapter.stat().st_size < 25e6
