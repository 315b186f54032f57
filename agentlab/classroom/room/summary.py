"""Turn the learners' results into what the projector shows."""

from collections import Counter
from collections.abc import Mapping, Sequence

from agentlab.classroom.room.protocol import Json, Result
from agentlab.classroom.room.state import Learner


def summarise(learners: Sequence[Learner], titles: Mapping[str, str], now: float) -> Json:
    """A learner is in the module that they checked last, on its first TODO that did not pass."""
    latest = [each.results[-1] for each in learners if each.results]
    finished = Counter(r["module"] for each in learners for r in each.results if all(r["passed"]))
    return {
        "learners": len(learners),
        "unchecked": len(learners) - len(latest),
        "modules": [
            _module(slug, latest) | {"title": titles.get(slug, slug[3:]), "passed": finished[slug]}
            for slug in sorted({each["module"] for each in latest})
        ],
        "failure": _commonest_failure(latest),
        "hands": _hands(learners, now),
    }


def _todo(result: Result) -> int | None:
    return None if all(result["passed"]) else result["passed"].index(False) + 1


def _module(slug: str, latest: list[Result]) -> Json:
    here = [each for each in latest if each["module"] == slug]
    counts = Counter(map(_todo, here))
    length = max(len(each["passed"]) for each in here)
    todos = [counts[number] for number in range(1, length + 1)]
    return {"slug": slug, "todos": todos, "done": counts[None]}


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


def _hands(learners: Sequence[Learner], now: float) -> list[Json]:
    waiting = [(each.hand_up_since, each) for each in learners if each.hand_up_since]
    return [
        {
            "id": each.id,
            "name": each.name,
            "number": each.number,
            "module": each.results[-1]["module"] if each.results else None,
            "todo": _todo(each.results[-1]) if each.results else None,
            "minutes": max(0, int((now - since) / 60)),
        }
        for since, each in sorted(waiting, key=lambda pair: pair[0])
    ]
