"""Measure what agentlab's loop costs, beside bare httpx and three frameworks.

Prints Markdown. The first full run installs the frameworks in build/peers, from peers.txt. Bare
httpx and agentlab share .venv, because what else is installed changes how long httpx takes to load.

Every contender (the with_*.py files) gets the same question and the same one-line tool. A server in
its own process plays back prepared replies, each with one call, and then the answer. Each repeat
starts a fresh process for each contender, in a changing order. A process holds one conversation of
2 rounds, five of 20 and one of 200, and every figure is a median over the repeats.

A round is a conversation's wall time over its rounds, and grows with the history. Start-up lasts
from the launch to the first answer, with bytecode already compiled. Peak memory is the highest
resident size. A contender that skips a request, a result or the answer stops the run with an
error. A missed target does not.
"""

import argparse
import sys
from importlib.metadata import version
from statistics import median
from typing import NamedTuple

import peers
import trial
from measuring import computer
from trial import HERE, Contender, Trial

BARE = Contender("bare httpx", HERE / "with_httpx.py")
ACT = Contender("agentlab `act`", HERE / "with_act.py")
AACT = Contender("agentlab `aact`", HERE / "with_aact.py")

FIRST, SHORT, LONG = 2, 20, 200
# Twenty rounds are over so soon that one hiccup would show, so each process does them five times.
LENGTHS = [FIRST, *[SHORT] * 5, LONG]
MAX_ROUND_RATIO, MAX_START_UP_RATIO, MAX_MEGABYTES = 2, 2, 80


class Figures(NamedTuple):
    short_ms: float
    long_ms: float
    start_up: float
    megabytes: float


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-peers", action="store_true", help="leave out the frameworks")
    parser.add_argument("--repeats", type=int, default=5, help="processes for each (default: 5)")
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats must be 1 or more")
    contenders = [BARE, ACT, AACT, *([] if options.no_peers else peers.contenders())]
    trials = measure(contenders, options.repeats)
    print(f"{computer()}, httpx {version('httpx')}. Repeats: {options.repeats}.\n")
    print(report({each.name: summarise(trials[each]) for each in contenders}))


def measure(contenders: list[Contender], repeats: int) -> dict[Contender, list[Trial]]:
    trials: dict[Contender, list[Trial]] = {each: [] for each in contenders}
    with trial.serve() as server:
        for each in contenders:  # not counted: it compiles bytecode and fills the disk cache
            trial.run(each, server, [FIRST])
        for repeat in range(repeats):
            print(f"Repeat {repeat + 1} of {repeats}", file=sys.stderr)
            # They take turns, and who goes first changes, so a busy moment favours nobody.
            first = repeat % len(contenders)
            for each in contenders[first:] + contenders[:first]:
                trials[each].append(trial.run(each, server, LENGTHS))
    return trials


def summarise(trials: list[Trial]) -> Figures:
    def ms_a_round(rounds: int) -> float:
        runs = (run for each in trials for run in zip(LENGTHS, each.seconds, strict=True))
        return median(seconds for length, seconds in runs if length == rounds) * 1000 / rounds

    return Figures(
        ms_a_round(SHORT),
        ms_a_round(LONG),
        median(each.start_up for each in trials),
        median(each.peak_bytes for each in trials) / 1e6,
    )


def report(results: dict[str, Figures]) -> str:
    bare, ours = results[BARE.name], results[ACT.name]
    lines = [
        f"| Contender | A round, over {SHORT} | A round, over {LONG} | Start-up | Peak memory |",
        "|---|--:|--:|--:|--:|",
    ]
    for name, figures in results.items():
        forms = ("{:.2f} ms", "{:.2f} ms", "{:.2f} s", "{:.0f} MB")
        cells = (
            f"{form.format(value)} ({value / base:.1f}x)"
            for form, value, base in zip(forms, figures, bare, strict=True)
        )
        lines.append(f"| {name} | {' | '.join(cells)} |")

    lines += ["", "| Target for `act` | Limit | Measured | Result |", "|---|--:|--:|---|"]
    for target, limit, value, unit in (
        (f"A round, over {SHORT}", MAX_ROUND_RATIO, ours.short_ms / bare.short_ms, "x"),
        (f"A round, over {LONG}", MAX_ROUND_RATIO, ours.long_ms / bare.long_ms, "x"),
        ("Start-up", MAX_START_UP_RATIO, ours.start_up / bare.start_up, "x"),
        ("Peak memory", MAX_MEGABYTES, ours.megabytes, " MB"),
    ):
        result = "met" if value <= limit else "missed"
        lines.append(f"| {target} | {limit}{unit} | {value:.2f}{unit} | {result} |")
    return "\n".join(lines)


if __name__ == "__main__":
    try:
        main()
    except trial.Failed as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Stopped.")
