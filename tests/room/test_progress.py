"""Where a learner's own commands put them in the room, and what they are told if it cannot hear."""

import pytest

from agentlab.classroom.room import joined, sender
from agentlab.course import modules, starters
from tests.room.classroom import serving
from tests.room.real_class import lay_out, take


@pytest.fixture
def after(agentlab, server, workshop, senders, unguarded):
    """Join the room. Then take some steps, as real_class.py words them, and give its modules."""
    lay_out(workshop, last=3)
    agentlab("join", server.address, server.room.code, "--name", "Ada")

    def after(*steps):
        for step in steps:
            take(*step.split()) if step[0].isdigit() else agentlab(*step.split())
        sender.run()
        return {each["slug"][:2]: each for each in server.view()["modules"]}

    return after


@pytest.mark.parametrize("look", ["check --all", "check 1", "hint 1"])
def test_a_look_at_other_modules_moves_nobody(after, look):
    rows = after("1", "3 todo 1", "2 todo 1", look)
    assert (rows["01"]["passed"], rows["01"]["done"]) == (1, 0)
    assert (rows["02"]["todos"], sum(rows["03"]["todos"])) == ([0, 1], 0)


def test_check_all_takes_back_a_pass_that_is_no_longer_on_the_disk(after):
    after("1 catch-up")
    starters.write(modules.find("1"))  # as git would put it back
    assert after("check --all")["01"]["caught_up"] == 0
    assert after("1")["01"]["passed"] == 1


@pytest.mark.parametrize(
    ("steps", "passed", "caught_up"),
    [
        (["2 catch-up", "check --all"], 0, 1),
        (["2 catch-up", "2 catch-up"], 0, 1),
        (["2 catch-up-todo 1"], 0, 0),
        (["2 catch-up-todo 1", "2"], 0, 1),
        (["2", "2 catch-up"], 1, 0),
        (["2 todo 1", "2 catch-up-todo 1", "2"], 1, 0),
        (["2 catch-up", "2 reset", "2"], 1, 0),
        (["2 wrong reply-not-appended", "2 catch-up", "restore 2", "2"], 1, 0),
    ],
)
def test_a_pass_that_catch_up_gave_is_counted_apart(after, steps, passed, caught_up):
    row = after(*steps)["02"]
    assert (row["passed"], row["caught_up"]) == (passed, caught_up)


@pytest.mark.parametrize("command", ["check 1", "check --all"])
def test_a_check_says_when_the_last_one_went_nowhere(after, agentlab, server, command):
    def notices():
        return agentlab(*command.split())[1].count("agentlab join --leave")

    after("1", "2")
    assert notices() == 0
    server.room.remove(*server.view()["roster"])
    sender.run()
    assert notices() == 1
    agentlab("join", server.address, server.room.code)
    assert notices() == 0


def test_the_notice_ends_when_the_room_is_back(agentlab, tmp_path, senders, monkeypatch):
    monkeypatch.setattr(sender, "PATIENCE", 0)
    with serving(tmp_path / "room") as first:
        agentlab("join", first.address, first.room.code, "--name", "Ada")
    sender.run()
    assert first.address in joined.trouble()
    with serving(tmp_path / "room", first.room.port):
        sender.run()
    assert joined.trouble() is None
