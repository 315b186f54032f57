"""The benchmark's harness: it runs, it catches skipped work, and its sums are right."""

import importlib
import subprocess
import sys
from pathlib import Path

import pytest

from agentlab.loop import Call

BENCHMARKS = Path(__file__).resolve().parent.parent / "benchmarks"


@pytest.fixture
def overhead(monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    return importlib.import_module("overhead")


@pytest.fixture
def server(overhead):
    with overhead.trial.serve() as running:
        yield running


def test_the_command_reports_each_contender_whatever_the_user_has_set(monkeypatch):
    monkeypatch.setenv("AGENTLAB_PROVIDER", "practice")
    command = [sys.executable, BENCHMARKS / "overhead.py", "--no-peers", "--repeats", "1"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    _, results, targets = done.stdout.split("\n\n")
    names = [row.split("|")[1].strip() for row in results.splitlines()[2:]]
    assert names == ["bare httpx", "agentlab `act`", "agentlab `aact`"]
    assert targets.count("| met |") + targets.count("| missed |") == 4


@pytest.mark.parametrize(
    ("honest", "cheat", "complaint"),
    [
        ('return reply["content"]', 'return "Done"', r"answered \['Done'\]"),
        ('"content": result', '"content": "Room 1000"', "result.*round 3"),
        ('"messages": messages', '"messages": messages[-2:]', "result.*round 3"),
        (', "tools": TOOLS', "", "tool.*round 1"),
        ("task.run(ask)", "task.run(ask); client.post(URL)", "4 requests"),
        ("task.run(ask)", "raise SystemExit('no luck')", "no luck"),
    ],
)
def test_a_contender_that_does_other_work_gets_no_figure(
    overhead, server, tmp_path, monkeypatch, honest, cheat, complaint
):
    source = overhead.BARE.script.read_text(encoding="utf-8")
    script = tmp_path / "cheat.py"
    script.write_text(source.replace(honest, cheat), encoding="utf-8")
    monkeypatch.setenv("PYTHONPATH", str(BENCHMARKS))
    with pytest.raises(overhead.trial.Failed, match=complaint):
        overhead.trial.run(overhead.Contender("cheat", script), server, [3])


def test_figures_are_medians_that_leave_out_the_first_conversation(overhead):
    trials = [
        overhead.Trial(start_up, [99, *[short] * 5, long], peak)
        for start_up, short, long, peak in [(9, 0.5, 9, 3e7), (1, 9, 8, 9e7), (2, 0.1, 1, 4e7)]
    ]
    assert overhead.summarise(trials) == (25, 40, 2, 40)


def test_each_target_is_marked_met_or_missed(overhead):
    table = overhead.report(
        {
            overhead.BARE.name: overhead.Figures(1, 2, 0.2, 30),
            overhead.ACT.name: overhead.Figures(2, 4.2, 0.3, 81),
        }
    ).splitlines()
    assert table[3] == (
        "| agentlab `act` | 2.00 ms (2.0x) | 4.20 ms (2.1x) | 0.30 s (1.5x) | 81 MB (2.7x) |"
    )
    assert table[-4:] == [
        "| A round, over 20 | 2x | 2.00x | met |",
        "| A round, over 200 | 2x | 2.10x | missed |",
        "| Start-up | 2x | 1.50x | met |",
        "| Peak memory | 80 MB | 81.00 MB | missed |",
    ]


@pytest.mark.parametrize(
    ("kind", "answer", "results", "right"),
    [
        ("one-call", "It is in tagus hall.", ["1"], True),
        ("one-call", "It is not in Tagus Hall.", ["1"], False),
        ("one-call", "Tagus Hall.", ['{"error": "no"}'], False),
        ("one-call", "Tagus Hall, or the Attic.", ["1"], False),
        ("chain", "Tagus Hall.", ["1"], False),
        ("chain", "Tagus Hall.", ["1", "2"], True),
        ("no-tool", "Tagus Hall.", [], True),
        ("no-tool", "Tagus Hall.", ["1"], False),
        ("no-answer", "I have no information on that.", ["1"], True),
        ("no-answer", "It is at 17:55.", ["1"], False),
    ],
)
def test_a_models_answer_is_right_only_with_its_facts_and_calls(
    monkeypatch, kind, answer, results, right
):
    monkeypatch.syspath_prepend(BENCHMARKS)
    cases = importlib.import_module("model_cases")
    case = cases.Case(kind, "Where?", [] if kind == "no-answer" else [["Tagus Hall"]], ("attic",))
    calls = [Call("id", "tool", {}, result, 1) for result in results]
    assert (cases.problems(case, answer, calls) == []) == right
