"""Score and time the built-in SmolLM2, beside the one of an earlier commit.

Each side is a whole agentlab, with its own tools, template and weights. One runs at a time, on a
server that was just started. This leaves the built-in server stopped.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import model_cases

from agentlab.loop import Call
from agentlab.servers.builtin import models

Json = dict[str, Any]

HERE = Path(__file__).resolve().parent
OUT = HERE.parent / "build" / "builtin-model"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", choices=["dev", "test"], help="tune on dev alone")
    parser.add_argument("--beside", metavar="COMMIT", help="the baseline, such as d9728b5")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="ask every Nth question")
    args = parser.parse_args()
    folder = HERE / "questions" / args.questions
    sides = {"now": ask(HERE.parent, models.home(), folder, args.every)}
    if args.beside:
        with tempfile.TemporaryDirectory() as copy:
            archive = Path(copy, "copy.zip")
            git = ["git", "archive", "--output", str(archive), args.beside]
            subprocess.run(git, cwd=HERE.parent, check=True)
            shutil.unpack_archive(archive, copy)
            # In a folder of its own: where it has no file, our side could take its slower one.
            sides[args.beside] = ask(Path(copy), OUT / "baseline", folder, args.every)
    OUT.mkdir(parents=True, exist_ok=True)
    saved = OUT / f"{args.questions}.json"
    saved.write_text(json.dumps({"version": 1, "sides": sides}, indent=1), "utf-8")
    print(f"{report(sides)}\n\nEvery call and answer is in {saved}.")


def ask(root: Path, home: Path, folder: Path, every: int) -> list[Json]:
    """Run the questions on the agentlab in `root`, and grade them with ours."""
    cases = {case.question: case for each in model_cases.load(folder) for case in each.cases}
    env = {name: value for name, value in os.environ.items() if not name.startswith("AGENTLAB_")}
    env |= {"PYTHONPATH": str(root), "AGENTLAB_HOME": str(home)}
    env |= {"AGENTLAB_ENV_FILE": str(OUT / "no.env")}
    command = [sys.executable, str(HERE / "model_trial.py"), str(folder), str(every)]
    runs = []
    with subprocess.Popen(command, cwd=root, env=env, stdout=subprocess.PIPE) as trial:
        for run in map(json.loads, trial.stdout or ()):
            case, calls = cases[run["question"]], [Call(**each) for each in run["calls"]]
            wrong = model_cases.problems(case, run["answer"], calls)
            runs.append(run | {"kind": case.kind, "problems": wrong})
            verdict = "; ".join(wrong) or "right"
            print(f"{run['seconds']:5.1f} s  {case.question[:50]!r}: {verdict}", file=sys.stderr)
    if trial.returncode:
        sys.exit("The run failed, so there is no figure.")
    return runs


def report(sides: dict[str, list[Json]]) -> str:
    def right(kind: str) -> Callable[[list[Json]], str]:
        def cell(runs: list[Json]) -> str:
            verdicts = [not run["problems"] for run in runs if run["kind"] == kind]
            return f"{sum(verdicts)} of {len(verdicts)}"

        return cell

    def median(kind: str, first: bool) -> Callable[[list[Json]], str]:
        def cell(runs: list[Json]) -> str:
            times = [run["seconds"] for run in runs if (run["kind"], run["first"]) == (kind, first)]
            return f"{statistics.median(times):.1f} s" if times else "none"

        return cell

    rows = {f"Right: {kind}": right(kind) for kind in model_cases.KINDS} | {
        "A warm one-call question, median": median("one-call", first=False),
        "The first question with new tools, median": median("own-tools", first=True),
        "The server's peak memory": lambda runs: f"{runs[-1]['peak'] / 1e9:.2f} GB",
    }
    lines = [["Measure", *sides], ["---"] * (len(sides) + 1)]
    lines += [[name, *map(cell, sides.values())] for name, cell in rows.items()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


if __name__ == "__main__":
    main()
