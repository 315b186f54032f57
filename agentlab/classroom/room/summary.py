"""Turn the learners' results into what the projector shows."""

from collections import Counter
from collections.abc import Mapping, Sequence

from agentlab.classroom.room.protocol import Json, Result
from agentlab.classroom.room.state import Learner

UNDO_SECONDS = 20  # for which a cleared hand keeps its place on the page


def summarise(learners: Sequence[Learner], titles: Mapping[str, str], now: float) -> Json:
    """A learner is in the module of their latest result, on its first TODO that did not pass."""
    latest = [each.results[-1] for each in learners if each.results]
    every = [result for each in learners for result in each.results]
    return {
        "learners": len(learners),
        "unchecked": len(learners) - len(latest),
        "modules": [
            _module(slug, every, latest) | {"title": titles.get(slug, slug[3:])}
            for slug in sorted({each["module"] for each in every})
        ],
        "failure": _commonest_failure(latest),
        "hands": sorted(
            (_hand(each, each.hand_up_since, now) for each in learners if each.hand_up_since),
            key=lambda hand: hand["since"],
        ),
        "cleared": [
            _hand(each, each.cleared[0], now)
            for each in learners
            if each.cleared and 0 <= now - each.cleared[1] < UNDO_SECONDS
        ],
        "roster": {each.id: each.label for each in learners},
    }


def _todo(result: Result) -> int | None:
    return None if all(result["passed"]) else result["passed"].index(False) + 1


def _module(slug: str, every: list[Result], latest: list[Result]) -> Json:
    checks = [each for each in every if each["module"] == slug]
    through = [each for each in checks if all(each["passed"])]
    caught_up = sum(each.get("caught_up", False) for each in through)
    here = Counter(_todo(each) for each in latest if each["module"] == slug)
    length = max(len(each["passed"]) for each in checks)
    return {
        "slug": slug,
        "passed": len(through) - caught_up,
        "caught_up": caught_up,
        "todos": [here[number] for number in range(1, length + 1)],
        "done": here[None],  # and not yet in another module
    }


def _commonest_failure(latest: list[Result]) -> Json | None:
    # A learner on an earlier release sends no id, and counts with those who sent the same text.
    ids = {each["failure"]: each["failure_id"] for each in latest if "failure_id" in each}
    texts: dict[tuple[str, int | None, str], list[str]] = {}
    for each in latest:
        if text := each["failure"]:
            key = (each["module"], _todo(each), each.get("failure_id") or ids.get(text, text))
            texts.setdefault(key, []).append(text)
    if not texts:
        return None
    # Of equals the earliest in the course, so that the page does not flit between them.
    (module, todo, _), said = min(texts.items(), key=lambda pair: (-len(pair[1]), pair[0]))
    return {"module": module, "todo": todo, "text": min(said), "count": len(said)}


def _hand(learner: Learner, since: float, now: float) -> Json:
    return {
        "id": learner.id,
        "since": since,
        "name": learner.name,
        "number": learner.number,
        "module": learner.results[-1]["module"] if learner.results else None,
        "todo": _todo(learner.results[-1]) if learner.results else None,
        "minutes": max(0, int((now - since) / 60)),
    }
