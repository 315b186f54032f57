"""Time `agentlab grade` on made-up classes, beside a fresh `agentlab check` for each file.

Prints Markdown. Each learner hands in modules 01 to 03. About 70% of the files are finished, no two
are the same, and none hangs. Both sides run as many checks at once, and times include start-up,
which is most of a check. Memory is the highest sampled sum over all processes, so shared pages
count more than once. The run stops if any mark is wrong.
"""

import argparse
import csv
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
from measuring import computer

from agentlab.classroom.grading import archive
from agentlab.classroom.grading.grader import Limits
from agentlab.classroom.grading.work import AGENT, Work
from agentlab.course import modules, starters

ROOT = Path(__file__).resolve().parent.parent
COURSE = modules.all_modules(ROOT)[:3]
AGENTLAB = [sys.executable, "-m", "agentlab"]
AT_ONCE = Limits().at_once
TARGET = 90 / 40  # seconds for each learner

Marks = dict[tuple[str, str], int]  # TODOs passed, by learner and module


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--learners",
        type=int,
        nargs="+",
        default=[40, 400],
        help="class sizes; the baseline runs on the smallest (default: 40 400)",
    )
    sizes = sorted(parser.parse_args().learners)
    if sizes[0] < 1:
        parser.error("--learners must be 1 or more")
    print(
        f"{computer()}. Checks at once: {AT_ONCE}. One run each.\n\n"
        "| How | Learners | Checks | Time | A check | Peak memory | Target |\n"
        "|---|--:|--:|--:|--:|--:|---|"
    )
    for size in sizes:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            expected = make_class(folder, size)
            if size == sizes[0]:
                one_by_one = partial(check_each, folder, list(expected))
                report("`agentlab check` for each file", one_by_one, expected, None)
            report("`agentlab grade`", partial(grade, folder), expected, size * TARGET)


def make_class(folder: Path, size: int) -> Marks:
    """Write each learner's files, loose and as a zip. Return the marks that they should get."""
    chance, expected = random.Random(0), {}
    for name in (f"Learner {number}" for number in range(size)):
        started = {}
        for module in COURSE:
            todos = len(starters.answers(module))
            done = todos if chance.random() < 0.7 else chance.randrange(1, todos)
            text = f"{starters.generate(module, range(done + 1))}# {name}\n".encode()
            (folder / f"{name} {module.slug}.py").write_bytes(text)
            started[module.slug], expected[name, module.slug] = Work({AGENT: text}), done
        archive.write(folder / "zips" / f"{name}.zip", name, started)
    return expected


def check_each(folder: Path, files: list[tuple[str, str]]) -> Marks:
    def check(file: tuple[str, str]) -> int:
        name, slug = file
        command = [*AGENTLAB, "check", slug, "--file", str(folder / f"{name} {slug}.py")]
        done = subprocess.run(command, cwd=ROOT, capture_output=True, check=False)
        return done.stdout.partition(b"\n")[0].count(b" passed")

    with ThreadPoolExecutor(AT_ONCE) as pool:
        return dict(zip(files, pool.map(check, files), strict=True))


def grade(folder: Path) -> Marks:
    command = [*AGENTLAB, "grade", str(folder / "zips"), "--csv", str(folder / "grades.csv")]
    subprocess.run(command, cwd=ROOT, stdout=subprocess.DEVNULL, check=True)
    with (folder / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    return {(row["learner"], each.slug): int(row[each.slug]) for row in rows for each in COURSE}


def report(how: str, run: Callable[[], Marks], expected: Marks, target: float | None) -> None:
    samples, over = [0], threading.Event()

    def watch_memory() -> None:
        while not over.wait(0.25):
            with suppress(psutil.Error):  # one of them ended meanwhile
                family = psutil.Process().children(recursive=True)
                samples.append(sum(each.memory_info().rss for each in family))

    threading.Thread(target=watch_memory, daemon=True).start()
    began = time.perf_counter()
    marks = run()
    seconds = time.perf_counter() - began
    over.set()
    if wrong := [key for key in expected if marks.get(key) != expected[key]]:
        sys.exit(f"{how} gave {len(wrong)} wrong marks, the first to {wrong[0]}.")
    verdict = f"{target:g} s: {'met' if seconds < target else 'missed'}" if target else ""
    print(
        f"| {how} | {len(marks) // len(COURSE)} | {len(marks)} | {seconds:.1f} s "
        f"| {1000 * seconds / len(marks):.0f} ms | {max(samples) / 1e6:.0f} MB | {verdict} |",
        flush=True,
    )


if __name__ == "__main__":
    main()
