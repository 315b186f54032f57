"""Say whether one run did better than another, case by case."""

import math
from pathlib import Path
from statistics import fmean

from agentlab.errors import AgentlabError
from agentlab.evals import results
from agentlab.evals.results import Json, Results


def earlier(named: Path | None, parent: Path) -> tuple[Path, Results]:
    """Return the run in a folder. With none named, it is the newest finished one in `parent`."""
    if named:
        folder = named.parent if named.is_file() else named
        if found := results.read(folder):
            return folder, found
        raise AgentlabError(f"{folder} has no results.json. Give the folder of an earlier run.")
    for path in sorted(parent.glob("*/results.json"), key=lambda each: -each.stat().st_mtime):
        if (found := results.read(path.parent)) and len(found.trials) == found.planned:
            return path.parent, found
    raise AgentlabError(
        f"{parent} has no finished run to compare with. Run once without --compare."
    )


def compare(before: Results, after: Results) -> Json:
    """Pair the cases by their question. Only those that changed say anything about a change."""
    old, new = _rates(before), _rates(after)
    shared = [question for question in new if question in old]
    better = [question for question in shared if new[question] > old[question]]
    worse = [question for question in shared if new[question] < old[question]]
    return {
        "notice": before.notice or after.notice,
        "cases": len(shared),
        "before": round(fmean(old[each] for each in shared), 4) if shared else None,
        "after": round(fmean(new[each] for each in shared), 4) if shared else None,
        "better": better,
        "worse": worse,
        "chance": _sign_test(len(better), len(worse)),
    }


def in_words(comparison: Json) -> str:
    if not comparison["cases"]:
        return "The two runs have no question in common."
    lines = [
        f"{comparison['before']:.0%} before, {comparison['after']:.0%} now, "
        f"on the {comparison['cases']} cases in both runs."
    ]
    lines += [f"{way}: {question}" for way in ("better", "worse") for question in comparison[way]]
    if not comparison["better"] and not comparison["worse"]:
        lines.append("No case changed.")
    else:
        chance = comparison["chance"]
        verdict = "more than luck" if chance < 0.05 else "too little to tell. Add cases"
        lines.append(f"Luck alone is this uneven {chance:.0%} of the time, so it is {verdict}.")
    return "\n".join([*lines, *filter(None, [comparison["notice"]])])


def _rates(run: Results) -> dict[str, float]:
    passes: dict[str, list[bool]] = {}
    for trial in run.trials:
        passes.setdefault(trial.question, []).append(trial.passed)
    return {question: fmean(each) for question, each in passes.items()}


def _sign_test(better: int, worse: int) -> float:
    """How often would a fair coin, tossed for each changed case, fall at least this unevenly?"""
    tosses = better + worse
    ways = sum(math.comb(tosses, heads) for heads in range(min(better, worse) + 1))
    return min(1.0, float(2 * ways / 2**tosses))
