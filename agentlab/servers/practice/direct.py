"""`call NAME {json}`: the learner chooses the tool and its arguments."""

import json
import re

from agentlab.servers.chat import Json
from agentlab.servers.practice.script import Play, Script, Slots, Turn

FORM = 'call NAME {"argument": "value"}'

_QUOTES = "\"'`\u2018\u2019\u201c\u201d"
_COMMAND = re.compile(
    rf"[\s{_QUOTES}]*call(?![^\s:])[\s:{_QUOTES}]*(?P<name>[\w-]*)(?P<arguments>.*)",
    re.IGNORECASE | re.DOTALL,
)
# Strings are matched whole, so that nothing inside one is taken for something to mend.
_PIECE = re.compile(
    r"""
      "(?:\\.|[^"\\])*(?:"|\Z)
    | ' (?P<single>(?:\\.|[^\\])*?) (?:'(?=\s*[:,}\]])|\Z)
    | [\u2018\u2019] (?P<curly_single>(?:\\.|[^\\])*?) (?:[\u2018\u2019](?=\s*[:,}\]])|\Z)
    | [\u201c\u201d] (?P<curly_double>(?:\\.|[^\\])*?) (?:[\u201c\u201d](?=\s*[:,}\]])|\Z)
    | True | False | None | ,(?=\s*[}\]])
    """,
    re.VERBOSE | re.DOTALL,
)
_AS_JSON = {"True": "true", "False": "false", "None": "null", ",": ""}
_ESCAPES = {'"': '\\"', "\\'": "'"}


def match(typed: str) -> Slots | None:
    found = _COMMAND.fullmatch(typed)
    return found.groupdict() if found else None


def parse(typed: str) -> Json:
    """Return the arguments that were typed after a tool's name, or raise ValueError."""
    text = typed.strip(f" \t\r\n\u00a0():.?!{_QUOTES}")  # none of these can be inside the braces
    if not text:
        return {}
    if not (text.startswith("{") and text.endswith("}")):
        raise ValueError("The arguments are not in braces.")
    if re.match(r'\{\s*\\"', text):  # escaped for a shell that then left the backslashes in
        text = re.sub(r'\\(["\\])', r"\1", text)
    arguments: Json = json.loads(_PIECE.sub(_mended, text), strict=False)
    json.dumps(arguments, allow_nan=False, ensure_ascii=False).encode()  # can it be sent?
    return arguments


def _mended(piece: re.Match[str]) -> str:
    if piece.lastgroup is None:
        return _AS_JSON.get(piece[0], piece[0])
    inside = re.sub(r'\\.|"', lambda each: _ESCAPES.get(each[0], each[0]), piece[piece.lastgroup])
    return f'"{inside}"'


def _call(turn: Turn) -> Play:
    typed, tools = turn.slots["name"], sorted(turn.tools)
    name = typed if typed in tools else {each.lower(): each for each in tools}.get(typed.lower())
    if not tools:
        return "I was offered no tools, so I cannot call one. Send some with the request."
    if name is None:
        problem = f"No tool named {typed} is on offer." if typed else f"Type: {FORM}"
        return f"{problem}\nThe tools on offer: {', '.join(tools)}."
    try:
        arguments = parse(turn.slots["arguments"])
    except (ValueError, RecursionError):
        return (
            f"I cannot read that JSON. Type: {FORM.replace('NAME', name)}\n"
            "Windows shells eat double quotes, so type it at the > prompt instead."
        )
    [result] = yield [(name, arguments)]
    shown = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
    return f"{name} returned: {shown}"


SCRIPT = Script([FORM], match, _call)
