"""Read a learner's own cases from TOML. site/your-own-agent.md gives the format."""

import ast
import re
import tomllib
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, Literal, NoReturn

from pydantic import BaseModel, BeforeValidator, StringConstraints, ValidationError

from agentlab import storage
from agentlab.errors import AgentlabError
from agentlab.evals.cases import Case
from agentlab.evals.expected import Expected, Fact
from agentlab.evals.text import phrase, with_decimals

_MAX_BYTES = 1_000_000
_HEADER = re.compile(r"""\s*\[\[\s*["']?cases?["']?\s*\]\]""", re.IGNORECASE)


def _as_list(value: Any) -> Any:
    """One value needs no brackets, and a number needs no quotes."""
    items = value if isinstance(value, list) else [value]
    return [str(item) if type(item) in (int, float) else item for item in items]


def _folded(value: Any) -> Any:
    return re.sub("[ _]", "-", value.strip().lower()) if isinstance(value, str) else value


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Texts = Annotated[list[Text], BeforeValidator(_as_list)]


class _Entry(BaseModel, extra="forbid"):
    question: Text
    says: Texts = []
    never_says: Texts = []
    may_say: Texts = []
    calls: Texts = []
    asks_for: Texts = []
    never_calls: Texts = []
    kind: Annotated[
        Literal["one-step", "multi-step", "no-tool", "unanswerable"], BeforeValidator(_folded)
    ] = "one-step"
    split: Annotated[Literal["tune", "test"], BeforeValidator(_folded)] = "tune"
    id: Annotated[Text | None, BeforeValidator(_folded)] = None


class _Mistake(Exception):
    """Its arguments are the field, and what is wrong with it."""


def load(path: Path, tools: Collection[str] = ()) -> list[Case]:
    """If the names of the agent's `tools` are known, a case may name no other."""
    lines = _lines(path)

    def refuse(line: int, problem: str) -> NoReturn:
        raise AgentlabError(f"{path}, line {line}: {problem}.") from None

    for number, line in enumerate(lines, 1):
        if _HEADER.match(f"[{line.partition('#')[0].strip()}]"):
            refuse(number, "write [[case]], with two brackets on each side")
    try:
        document = tomllib.loads("\n".join(lines))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        problem = str(error).partition(" (at ")[0]
        advice = "Check its quotes and brackets, and that each case starts with [[case]]"
        refuse(int(place[1]) if place else len(lines), f"{problem}. {advice}")
    if document.pop("version", 1) not in (1, "1"):
        refuse(_line_of("version", lines), "this agentlab reads version 1. Update it, or the file")
    names = [name for name in document if name.lower() in ("case", "cases")]
    entries = document.pop(names[0]) if names else None
    starts = [number for number, line in enumerate(lines, 1) if _HEADER.match(line)]
    if document or not isinstance(entries, list) or not starts or len(entries) != len(starts):
        stray = next(iter(document), "case")
        refuse(_line_of(stray, lines), "start each case with a line that says [[case]]")

    cases: dict[str, Case] = {}
    counts: Counter[str] = Counter()
    for entry, start, end in zip(entries, starts, [*starts[1:], len(lines)], strict=True):
        try:
            case = _case(entry, counts, tools)
            if cases.setdefault(case.id, case) is not case:
                raise _Mistake("id", f"an earlier case has the id {case.id} too")
        except _Mistake as mistake:
            field, problem = mistake.args
            refuse(start - 1 + _line_of(field, lines[start - 1 : end]), problem)
    return list(cases.values())


def _lines(path: Path) -> list[str]:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise AgentlabError(f"{path} is over {_MAX_BYTES:,} bytes. Split it.")
        text = storage.read_text(path)
    except OSError as error:
        raise AgentlabError(f"Cannot read {path}: {error.strerror}. Check --cases.") from None
    return (_cases_in(text, path) if path.suffix.lower() == ".py" else text).split("\n")


def _cases_in(source: str, path: Path) -> str:
    """Return the text of a Python file's CASES, moved down so that each line keeps its number."""
    try:
        statements = ast.parse(source).body
    except (SyntaxError, ValueError) as error:
        raise AgentlabError(f"Python cannot read {path}: {error}. Fix that first.") from None
    for statement in reversed(statements):
        match statement:
            case ast.Assign([ast.Name("CASES")], ast.Constant(str(text))):
                return "\n" * (statement.value.lineno - 1) + text
    raise AgentlabError(
        f'{path} has no CASES = """...""". Put the TOML between the quotes, and nothing after them.'
    )


def _line_of(name: str, lines: list[str]) -> int:
    """Return the number of the line that sets a name, or else 1. TOML's reader keeps none."""
    sets_it = re.compile(rf"""(?i)[\s\["']*{re.escape(name)}["']?\s*[=\].]""")
    return next((number for number, line in enumerate(lines, 1) if sets_it.match(line)), 1)


def _case(written: dict[str, Any], counts: Counter[str], tools: Collection[str]) -> Case:
    try:
        entry = _Entry.model_validate({name.lower(): value for name, value in written.items()})
    except ValidationError as error:
        first = min(error.errors(), key=lambda each: each["type"] == "missing")  # a typo is both
        field = str(first["loc"][0])
        if first["type"] == "extra_forbidden":
            fields = ", ".join(_Entry.model_fields)
            raise _Mistake(field, f"there is no field {field}. The fields are {fields}") from None
        raise _Mistake(field, f"{field}: {first['msg']}") from None
    if not phrase(entry.question):
        raise _Mistake("question", "the question needs a letter or a digit")
    named = {"calls": entry.calls, "asks_for": entry.asks_for, "never_calls": entry.never_calls}
    for field, names in named.items():
        if unknown := [name for name in names if tools and name not in tools]:
            raise _Mistake(field, f"TOOLS has no {unknown[0]}. It has {', '.join(tools)}")
    expects = entry.says or entry.never_says or any(named.values())
    if entry.kind.endswith("step") and not expects:
        raise _Mistake("question", "nothing is expected of this case. Add says or calls")
    if entry.kind == "no-tool" and (entry.calls or entry.asks_for):
        raise _Mistake("calls", "a no-tool case cannot expect calls")
    expected = Expected(
        _facts("says", entry.says),
        is_own=True,
        banned=_facts("never_says", entry.never_says),
        known=" | ".join([*entry.says, *entry.may_say]),
        tools=tuple(entry.calls),
        asked_tools=tuple(entry.asks_for),
        banned_tools=tuple(entry.never_calls),
    )
    counts[group := f"{entry.split}-{entry.kind}"] += 1
    id = entry.id or f"{group}-{counts[group]}"
    return Case(id, entry.kind, entry.split, entry.question, expected)


def _facts(field: str, values: list[str]) -> tuple[Fact, ...]:
    forms = [[form.strip() for form in value.split("|")] for value in values]
    if not all(phrase(form) for each in forms for form in each):
        raise _Mistake(field, f"each part of {field} needs a letter or a digit")
    return tuple(
        Fact("text", each[0], tuple(phrase(with_decimals(f)) for f in each)) for each in forms
    )
