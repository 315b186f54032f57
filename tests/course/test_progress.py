"""The progress file: what it holds, and what happens when it cannot be used."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlab.cli import main
from agentlab.course import modules, progress
from agentlab.course.runner import Verdict

PASSED, FAILED = [Verdict(1, None)], [Verdict(1, "Not yet.")]


def note(name, verdicts):
    with progress.editing() as saved:
        saved.note(modules.find(name), verdicts)
    return saved


def with_record(**fields):
    record = {"passed": [1], "todos": 2, "hints": {}} | fields
    return json.dumps({"version": 1, "last": "", "modules": {"01-hello": record}}).encode()


def put(content):
    progress.path().parent.mkdir(exist_ok=True)
    progress.path().write_bytes(content)


def test_the_file_is_small_and_has_a_version(workshop):
    note("2", [Verdict(1, None), Verdict(2, "A hint, which may quote the learner's code.")])
    assert json.loads(progress.path().read_bytes()) == {
        "version": 1,
        "last": "02-tools",
        "modules": {"02-tools": {"passed": [1], "todos": 2, "hints": {}, "caught_up": False}},
    }


def test_a_skipped_module_comes_last_and_a_look_back_keeps_the_place(workshop):
    assert note("2", FAILED).current().slug == "02-tools"
    assert note("2", PASSED).current().slug == "01-hello"
    note("1", FAILED)
    assert note("2", PASSED).last == "01-hello"


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\xff\x00",
        b'{"version": 1}',
        with_record()[:-9],
        with_record(todos="2"),
        with_record(hints={"1": -1}),
        with_record(passed=[1, 1]),
        with_record(passed=[7, 8]),
    ],
)
def test_a_damaged_file_is_kept_and_reported(workshop, capsys, content):
    for count in (1, 2):
        put(content)
        assert main([]) == 0
        out, err = capsys.readouterr()
        assert "0 of 2" in out
        assert f".agentlab/progress-damaged-{count}.json" in err
    assert [path.read_bytes() for path in workshop.glob(".agentlab/*damaged*")] == [content] * 2
    assert note("1", PASSED).is_saved


def test_a_newer_file_is_left_alone_and_hints_still_advance(workshop, capsys):
    put(newer := b'{"version": 2}')
    assert main(["hint", "--todo", "1"]) == 0
    out, err = capsys.readouterr()
    assert "--stage approach" in out
    assert "newer agentlab" in err
    assert progress.path().read_bytes() == newer


def test_a_check_goes_on_when_nothing_can_be_saved(workshop, unguarded, capsys):
    (workshop / ".agentlab").write_text("a file where the folder should be")
    assert main(["check", "2"]) == 1
    out, err = capsys.readouterr()
    assert "agentlab hint 02" in out
    assert "progress" in err and ".agentlab" in err


def test_two_writers_lose_nothing(workshop):
    def count(_):
        with progress.editing() as saved:
            saved.modules.setdefault("01-hello", progress.Record()).todos += 1
        return saved.is_saved

    with ThreadPoolExecutor(2) as pool:
        written = sum(pool.map(count, range(10)))
    assert progress.load().modules["01-hello"].todos == written > 0


values = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 3) | st.text(max_size=2),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=1), inner),
    max_leaves=4,
)


@given(field=st.sampled_from(["passed", "todos", "hints"]), value=values)
def test_any_record_is_sound_or_counts_as_damage(field, value):
    try:
        record = progress._parse(json.loads(with_record(**{field: value}))).modules["01-hello"]
    except (ValueError, TypeError, LookupError, AttributeError):  # what storage.read catches
        return
    assert record.done == (sorted(record.passed) == list(range(1, record.todos + 1)) != [])
    assert all(stage >= 0 for stage in record.hints.values())
