"""Draw spans as a waterfall: a row for each, with a bar that shows when it ran."""

import sys
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import accumulate

from opentelemetry.sdk.trace import ReadableSpan

from agentlab import console
from agentlab.tracing.private import cleaned

_WIDTH, _NAME, _BAR = 71, 30, 18  # with its label, a line is under 80 columns
_TOKENS = ("gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens")
_CONTENT = ("gen_ai.tool.call.arguments", "gen_ai.tool.call.result")


def show(spans: Iterable[ReadableSpan], *, error_texts: bool = False) -> None:
    """Print finished spans, each under its parent."""
    ordered = sorted((cleaned(each, error_texts) for each in spans), key=_times)
    if not ordered:
        console.say("trace", "No spans were recorded.")
        return
    first, last = _times(ordered[0])[0], max(_times(each)[1] for each in ordered)
    lines = [_row("span", "when", "seconds", "in", "out")]
    for depth, span in _as_a_tree(ordered):
        indent = "  " * min(depth, 5)
        start, end = _times(span)
        bar = _bar(start - first, end - first, max(last - first, 1))
        name = indent + _fit(span.name, _NAME - len(indent))
        lines.append(_row(name, bar, f"{(end - start) / 1e9:.2f}", *_tokens(span)))
        lines += [f"{indent}  {_fit(each, _WIDTH - len(indent) - 2)}" for each in _details(span)]
    console.say("trace", "\n".join(line.rstrip() for line in lines))


def _times(span: ReadableSpan) -> tuple[int, int]:
    return span.start_time or 0, span.end_time or 0


def _as_a_tree(spans: list[ReadableSpan]) -> Iterator[tuple[int, ReadableSpan]]:
    """Yield each span with its depth. One whose parent is not here stands at the top."""
    children: dict[int | None, list[ReadableSpan]] = {each.context.span_id: [] for each in spans}
    for span in spans:
        parent = span.parent.span_id if span.parent else None
        children.setdefault(parent if parent in children else None, []).append(span)
    waiting = [(0, each) for each in reversed(children[None])]
    while waiting:
        depth, span = waiting.pop()
        yield depth, span
        waiting += [(depth + 1, each) for each in reversed(children[span.context.span_id])]


def _bar(start: int, end: int, whole: int) -> str:
    """However short a span was, it gets one mark."""
    left = min(_BAR * start // whole, _BAR - 1)
    marks = max(round(_BAR * end / whole) - left, 1)
    return ("." * left + "#" * marks).ljust(_BAR, ".")


def _tokens(span: ReadableSpan) -> list[str]:
    attributes = span.attributes or {}
    unknown = "?" if attributes.get("gen_ai.operation.name") == "chat" else ""
    counts = (attributes.get(name) for name in _TOKENS)
    return [_fit(str(count), 7) if isinstance(count, int) else unknown for count in counts]


def _details(span: ReadableSpan) -> Iterator[str]:
    attributes = span.attributes or {}
    if not span.status.is_ok:
        yield f"ERROR {span.status.description or attributes.get('error.type', '')!s}"
    for name in _CONTENT:
        if name in attributes:
            text = str(attributes[name])
            yield f"{name.rpartition('.')[2]} ({len(text):,} characters): {text}"


def _row(name: str, bar: str, seconds: str, tokens_in: str = "", tokens_out: str = "") -> str:
    padding = " " * (_NAME - sum(map(_columns, name)))
    return f"{name}{padding} {bar:{_BAR}} {seconds:>7} {tokens_in:>7} {tokens_out:>5}"


def _fit(text: str, width: int) -> str:
    """Return one line that this terminal can print as it is, in at most `width` columns."""
    encoding = sys.stdout.encoding or "utf-8"
    text = console.safe(" ".join(text.split()))
    text = text.encode(encoding, "backslashreplace").decode(encoding)
    ends = list(accumulate(map(_columns, text[: width + 1])))
    if not ends or ends[-1] <= width:
        return text
    return text[: sum(end <= width - 3 for end in ends)] + "..."


def _columns(character: str) -> int:
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
