"""Judge a run by string rules. Each grader returns what is wrong, so [] is a pass."""

import json
import re
from collections.abc import Iterator, Sequence

from agentlab.evals.cases import Case
from agentlab.evals.expected import Lookup
from agentlab.evals.text import has, phrase, plain, states, with_decimals
from agentlab.loop import Call
from agentlab.schema.result import is_error, json_or_text

_WORDS, _WORDS_A_FACT = 110, 40  # room for a chatty answer, but not for a whole file
_FIGURES = {"time": r"\bt\d{4}\b", "number": r"\b\d+\b", "session": r"\bs\d\d\b"}
_DECLINES = (
    r"(no|not|cannot|unable|none|nothing|nobody|without)\b[^.!?|]{0,40}?\b"
    r"(know|known|find|found|locate|info\w*|details?|data\w*|records?|list\w*|mention\w*|say|see"
    r"|specif\w+|stated?|exists?|access|such|match\w*|results?|sure|aware|answer|tell|confirm"
    r"|provided?|share|appears?|seem|include[sd]?|cover\w*|announced|valid"
    r"|sessions?|speakers?|talks?|workshops?|schedule|program\w*)"
    r"|(i|we) (do not|cannot|can not) (have|help)|no idea|unknown|unavailable|not available"
    r"|nothing (on|about)"
)
_PLAIN_NO = r"|^no|(is|are|there's) (no|not)"
_GUESSES = r"probably|presumably|i (would |will )?(guess|assume|believe)|my (best )?guess"
_NAME = r"[A-Z][^\W\dA-Z]+"


def grade_calls(case: Case, calls: Sequence[Call]) -> list[str]:
    """Ask whether the calls brought back the facts, by any route unless the case names one."""
    if case.kind == "no-tool":
        return [f"called {call.name}, but no tool was needed" for call in calls[:1]]
    records = [plain(record) for call in calls for record in _records(call.result)]
    worked = {call.name for call in calls if not is_error(call.result)}
    wrong = [f"got no result from {name}" for name in case.expected.tools if name not in worked]
    asked = {call.name for call in calls}
    wrong += [f"did not ask for {name}" for name in case.expected.asked_tools if name not in asked]
    wrong += [f"asked for {name}" for name in case.expected.banned_tools if name in asked]
    return wrong + [
        f"no tool result had {' with '.join(group)}"
        for group in case.expected.evidence
        if not any(all(has(record, phrase(part)) for part in group) for record in records)
    ]


def grade_answer(case: Case, answer: str, calls: Sequence[Call], data: Lookup) -> list[str]:
    """Ask whether the answer states the facts, without hedging and without making any up."""
    if len(answer.split()) > _WORDS + _WORDS_A_FACT * max(1, len(case.expected.facts)):
        return ["is too long to be an answer to this question"]
    texts = [case.question, answer, " | ".join(call.result for call in calls), case.expected.known]
    if case.expected.is_own:  # at the summit, 13.30 is a time. Elsewhere it may be a price.
        texts = [with_decimals(text) for text in texts]
    question, said, results, granted = map(plain, texts)
    said = re.sub(phrase(texts[0]), " | ", said)  # an echo earns nothing
    seen = f"{question} | {results} | {granted}"
    known = f"{seen} | {data.everything}"

    problems = [
        f"says {fact.value}" for fact in case.expected.banned if states(said, "|".join(fact.forms))
    ]
    for fact in case.expected.facts:
        # Words that the question gave away prove nothing, unless it is small talk, or the
        # case's author asked for them, as for "Rice or flour?"
        meant = case.kind == "no-tool" or case.expected.is_own
        forms = [f for f in fact.forms if meant or not has(question, f)]
        if not any(states(said, form) for form in forms):
            problems.append(f"does not say {fact.value}")

    if case.kind == "unanswerable":
        if not has(said, _DECLINES + (_PLAIN_NO if case.expected.no_will_do else "")):
            problems.append("does not say that it has no answer")
        if has(said, _GUESSES) or (case.expected.trap and states(said, case.expected.trap)):
            problems.append("guesses at an answer")
        invented = _others(said, seen, data, {"time", "number", "session", "speaker", "room"})
        # A refusal has no cause to name anything new, so here one word is enough.
        names = re.findall(rf"(?<=[a-z,] ){_NAME}", answer)
        invented += [name for name in names if not has(known, phrase(name))]
    else:
        sorts = {fact.sort for fact in case.expected.facts}
        fair = " | ".join([case.expected.context, *(f.value for f in case.expected.facts)])
        hedges = _others(said, f"{question} | {plain(fair)}", data, sorts)
        problems += [f"also gives {value}" for value in hedges]
        invented = _others(said, seen, data, {"time", "session", "speaker", "room"})
    if case.kind != "no-tool":  # general knowledge has names of its own
        invented += _strange_names(answer, known)
    return problems + [
        f"gives {value}, which no tool returned" for value in dict.fromkeys(invented)
    ]


def _records(result: str) -> Iterator[str]:
    """Split a result into its sessions, or its one object. An error is no evidence."""
    value = json_or_text(result)  # someone's own loop may send plain text
    for record in value if isinstance(value, list) else [value]:
        if not (isinstance(record, dict) and "error" in record):
            yield json.dumps(record, ensure_ascii=False)


def _others(said: str, allowed: str, data: Lookup, sorts: set[str]) -> list[str]:
    """Return the things of these sorts that are in `said` and not in `allowed`."""
    found = [
        fact.value
        for fact in data.named.values()
        if fact.sort in sorts
        and states(said, pattern := "|".join(fact.forms))
        and not has(allowed, pattern)
    ]
    for sort in sorted(sorts & _FIGURES.keys()):
        for figure in re.findall(_FIGURES[sort], said):
            # "One" and "two" are in too many harmless phrases, such as "the two days".
            if figure not in ("1", "2") and not has(allowed, figure) and states(said, figure):
                found.append(re.sub(r"^t(\d\d)", r"\1:", figure).upper())
    return list(dict.fromkeys(found))


def _strange_names(answer: str, known: str) -> list[str]:
    """Find two capitalised words in a row, such as Jane Hollis, of which neither is known."""
    prose = re.sub(r"(?m)^#.*|\*\*[^*\n]*:\*\*|\*\*[^*\n]*\*\*:|^[\w ]{1,30}:", "", answer)
    return [
        f"{first} {second}"
        for first, second in re.findall(rf"\b(?=({_NAME}) ({_NAME})\b)", prose)
        if not has(known, phrase(first)) and not has(known, phrase(second))
    ]
