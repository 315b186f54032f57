"""Sum up a run's trials: pass rates with intervals, tokens and time."""

import itertools
import math
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, median

from agentlab import storage
from agentlab.evals import chart
from agentlab.evals.cases import KINDS
from agentlab.evals.results import Json, Results, Trial

_Z = 1.96  # for 95%


def wilson(rate: float, cases: int) -> tuple[float, float]:
    """Return the 95% Wilson interval for a pass rate that was measured on this many cases."""
    centre = rate + _Z**2 / (2 * cases)
    spread = _Z * math.sqrt(rate * (1 - rate) / cases + _Z**2 / (4 * cases**2))
    scale = 1 + _Z**2 / cases
    return max(0.0, (centre - spread) / scale), min(1.0, (centre + spread) / scale)


def summarise(results: Results) -> Json:
    groups = {kind: [t for t in results.trials if t.kind == kind] for kind in KINDS}
    groups["all"] = results.trials
    return {
        "notice": results.notice,
        "setup": results.setup,
        "planned": results.planned,
        "graded": len(results.trials),
        "provider_faults": len(results.faults),
        "kinds": {kind: _row(trials) for kind, trials in groups.items() if trials},
    }


def table(summary: Json) -> str:
    line = "{:<13}{:>6}{:>8}{:>6}{:>14}{:>11}{:>12}{:>10}".format
    lines = [
        line("kind", "cases", "passed", "rate", "95% interval", "tokens in", "tokens out", "median")
    ]
    for kind, row in summary["kinds"].items():
        low, high = row["interval"]
        tokens = (row["mean_prompt_tokens"], row["mean_completion_tokens"])
        lines.append(
            line(
                kind,
                row["cases"],
                f"{row['passed']}/{row['trials']}",
                f"{row['rate']:.0%}",
                f"{low:.0%} to {high:.0%}",
                *("-" if count is None else count for count in tokens),
                f"{row['median_seconds']:.1f} s",
            )
        )
    return "\n".join([*lines, *filter(None, [summary["notice"]])])


def save(summary: Json, folder: Path) -> tuple[Path, Path]:
    """Write the JSON and the chart under the first number that is free, and return their paths."""
    pairs = ((folder / f"report-{n}.json", folder / f"chart-{n}.svg") for n in itertools.count(1))
    report, picture = next(pair for pair in pairs if not any(path.exists() for path in pair))
    storage.write(report, summary)
    storage.write_text(picture, chart.draw(summary))
    return report, picture


def _row(trials: Sequence[Trial]) -> Json:
    by_case: dict[str, list[bool]] = {}
    for trial in trials:
        by_case.setdefault(trial.case, []).append(trial.passed)
    # A model tends to get one question right every time, or wrong every time. So a case counts
    # once, however often it is asked, and repeats never narrow the interval.
    rate = fmean(map(fmean, by_case.values()))
    counted = [trial for trial in trials if trial.prompt_tokens]  # some servers report no usage
    return {
        "cases": len(by_case),
        "trials": len(trials),
        "passed": sum(trial.passed for trial in trials),
        "calls_passed": sum(not trial.call_problems for trial in trials),
        "answers_passed": sum(not trial.answer_problems for trial in trials),
        "rate": round(rate, 4),
        "interval": [round(end, 4) for end in wilson(rate, len(by_case))],
        "mean_prompt_tokens": _mean([trial.prompt_tokens for trial in counted]),
        "mean_completion_tokens": _mean([trial.completion_tokens for trial in counted]),
        "median_seconds": round(median(trial.seconds for trial in trials), 3),
    }


def _mean(counts: list[int]) -> int | None:
    return round(fmean(counts)) if counts else None
