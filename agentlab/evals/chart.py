"""Draw a report as an SVG: a bar for each pass rate, with its interval."""

import html
import textwrap
from collections.abc import Sequence

from agentlab.evals.results import Json

_WIDTH, _LEFT, _SPAN, _TOP, _ROW = 860, 130, 400, 116, 42
_INK, _GREY, _BAR, _WARNING = "#1c2430", "#5b6572", "#8fbce6", "#b3261e"


def draw(summary: Json) -> str:
    rows, notice = summary["kinds"], summary["notice"]
    bottom = _TOP + _ROW * len(rows)
    label = "".join(filter(str.isprintable, summary["setup"]["label"]))
    title = f"Pass rate: {textwrap.shorten(label, 75)}"
    count = f"{summary['setup']['about']}: {summary['graded']} of {summary['planned']} trials."
    parts = [
        f"<title>{html.escape(title)}</title>",
        '<rect width="100%" height="100%" fill="white"/>',
        _text(20, 32, title, 'font-size="17" font-weight="bold"'),
        _text(20, 56, f"{count} Lines are 95% Wilson intervals over cases.", colour=_GREY),
        _text(20, 80, notice or "", 'font-weight="bold"', _WARNING),
        *_columns(_TOP - 8, ["rate", "cases", "tokens", "median"], _GREY),
    ]
    for percent in range(0, 101, 25):
        x = _x(percent / 100)
        parts.append(f'<path d="M{x} {_TOP}V{bottom}" stroke="#dde1e6"/>')
        parts.append(_text(x, bottom + 20, f"{percent}%", 'text-anchor="middle"', _GREY))
    for index, (kind, row) in enumerate(rows.items()):
        parts += _bar(_TOP + _ROW * index + _ROW // 2, kind, row)
    size = f'width="{_WIDTH}" height="{bottom + 40}" viewBox="0 0 {_WIDTH} {bottom + 40}"'
    style = 'role="img" font-family="sans-serif" font-size="14"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>', *parts, "</svg>"])


def _bar(y: int, kind: str, row: Json) -> list[str]:
    low, high = map(_x, row["interval"])
    tokens = (row["mean_prompt_tokens"] or 0) + (row["mean_completion_tokens"] or 0)
    cells = [f"{row['rate']:.0%}", row["cases"], tokens or "-", f"{row['median_seconds']:.1f} s"]
    return [
        _text(_LEFT - 12, y + 5, kind, 'text-anchor="end"'),
        f'<path d="M{_LEFT} {y}H{_x(row["rate"])}" stroke="{_BAR}" stroke-width="24"/>',
        f'<path d="M{low} {y - 6}v12m0 -6H{high}m0 -6v12" stroke="{_INK}" fill="none"/>',
        *_columns(y + 5, cells, _INK),
    ]


def _columns(y: int, cells: Sequence[object], colour: str) -> list[str]:
    return [
        _text(_LEFT + _SPAN + 76 * number, y, str(cell), 'text-anchor="end"', colour)
        for number, cell in enumerate(cells, 1)
    ]


def _x(rate: float) -> int:
    return _LEFT + round(_SPAN * rate)


def _text(x: int, y: int, words: str, style: str = "", colour: str = _INK) -> str:
    return f'<text x="{x}" y="{y}" fill="{colour}" {style}>{html.escape(words)}</text>'
