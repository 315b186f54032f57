"""Forty learners who run the real commands on real files, an hour into a workshop."""

import shutil
import tomllib
from contextlib import chdir
from unittest.mock import patch

from agentlab import cli
from agentlab.classroom.room import client, sender
from agentlab.course import files, modules, runner, starters

LONG = "Maximiliana Wolfeschlegelsteinhausen-Orr"
HANDS = ["Priya", LONG, "李明华", "Sam", "محمد عبد الرحمن", "Sam", "अनन्या श्रीवास्तव", "Zoë Okafor"]

# How many, and what each did. A bare number is a module that they solved.
CLASS = [
    (4, ["1", "2", "3 wrong reply-not-appended"]),
    (1, ["1", "2 todo 1"]),
    (1, ["1", "2 catch-up", "3 catch-up-todo 1"]),
    (2, ["1", "2 catch-up", "3 catch-up", "4 todo 0"]),
    (1, ["1", "2", "3 catch-up-todo 1", "3", "4 todo 0"]),
    (1, ["1", "2", "3 catch-up", "3 reset", "3"]),
    (9, ["1", "2", "3", "4 todo 0"]),
    (8, ["1", "2", "3", "4 todo 1"]),
    (5, ["1", "2", "3", "4 todo 2", "1"]),  # the last is a look back
    (3, ["1", "2", "3"]),
    (2, ["1", "2", "3", "4", "5 todo 1"]),
    (1, ["1", "2", "3 wrong only-the-first-call"]),
    (1, ["1", "2", "3", "4"]),
    (1, []),
]


def lay_out(workshop, last):
    fresh = files.fresh()
    wanted = ("modules/0", "data/", *(f"code/0{number}" for number in range(1, last + 1)))
    files.lay_out({path: fresh[path] for path in fresh if path.startswith(wanted)}, workshop)
    return workshop


def fill(server, workshop):
    """Each takes a turn in the one workshop. A file that was checked before is not run again."""
    lay_out(workshop, last=5)
    check, known = runner.check, {}

    def check_once(module, path):
        if (source := path.read_bytes()) not in known:
            known[source] = check(module, path, timeout=300)
        return known[source]

    everyone = [steps for count, steps in CLASS for _ in range(count)]
    with (
        chdir(workshop),
        patch.object(runner, "check", check_once),
        patch.object(client, "start_sender", lambda: None),
    ):
        for number, steps in enumerate(everyone):
            shutil.rmtree(workshop / ".agentlab", ignore_errors=True)
            name = HANDS[number] if number < len(HANDS) else f"Learner {number}"
            assert cli.main(["join", server.address, server.room.code, "--name", name]) == 0
            for step in steps:
                take(*step.split())
            sender.run()
            if name in HANDS:
                assert cli.main(["join", "--hand-up"]) == 0


def take(number, step="solve", detail=None):
    module = modules.find(number)
    if step in ("reset", "catch-up", "catch-up-todo"):
        options = ["--todo", detail] if detail else []
        assert cli.main([step.removesuffix("-todo"), number, *options]) == 0
        return
    done = range(int(detail) + 1) if step == "todo" else starters.answers(module)
    source = starters.generate(module, done)
    if step == "wrong":
        answers = tomllib.loads((module.folder / "answers.toml").read_text(encoding="utf-8"))
        source = source.replace(answers["wrong"][detail]["old"], answers["wrong"][detail]["new"])
    module.starter.write_text(source, encoding="utf-8")
    assert cli.main(["check", number]) in (0, 1)
