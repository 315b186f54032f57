"""What a learner and the room say to each other, and the limits that both sides keep to."""

import re
import secrets
import unicodedata
from typing import Any, NotRequired, TypedDict

from agentlab.errors import AgentlabError

Json = dict[str, Any]

VERSION = 1
PORT = 8770

MAX_LEARNERS = 500
MAX_NAME = 40
MAX_MODULES = 40
MAX_TODOS = 12
MAX_FAILURE = 160
MAX_BYTES = 65_536

_CODE_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"  # no vowels, so no words, and nothing that looks like 0 or 1
_SLUG = re.compile(r"[0-9]{2}-[\w-]{1,40}")
_JOINERS = "\u200c\u200d"  # invisible, but part of the spelling of Persian and Indian names


class Refusal(AgentlabError):
    """The room will not do this. The status is that of its HTTP reply."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


class Result(TypedDict):
    """The last check of one module."""

    module: str
    passed: list[bool]  # one for each TODO, in order
    failure: str | None  # the mistake in the first TODO that did not pass
    failure_id: NotRequired[str]  # an earlier release sends only the text
    caught_up: NotRequired[bool]  # `catch-up` gave them some of it, or all


def new_code() -> str:
    return code("".join(secrets.choice(_CODE_LETTERS) for _ in range(8)))


def code(typed: object) -> str:
    """Return a join code as the projector shows it, however it was typed."""
    letters = re.sub(r"[\W_]", "", typed).upper() if isinstance(typed, str) else ""
    if not re.fullmatch("[A-Z]{8}", letters):
        raise Refusal("A join code has 8 letters, such as BCDF-GHJK. It is on the projector.")
    return f"{letters[:4]}-{letters[4:]}"


def name(typed: object) -> str:
    """Return a name without stray spaces, or refuse one that cannot be shown."""
    text = unicodedata.normalize("NFC", " ".join(typed.split())) if isinstance(typed, str) else ""
    if len(text) > MAX_NAME:
        raise Refusal(f"A name can have up to {MAX_NAME} characters. Give a shorter one.")
    if not _printable(text):
        raise Refusal("That name has a control character in it. Type it again.")
    if not any(map(str.isalnum, text)):
        raise Refusal("A name needs a letter or a digit. Give one that the instructor will know.")
    return text


def results(sent: object) -> list[Result]:
    """Return one learner's results, with the latest last and no field that we do not know."""
    if not isinstance(sent, list) or len(sent) > MAX_MODULES:
        raise Refusal(f'"results" must be a list of up to {MAX_MODULES} modules.')
    checked = [_result(each) for each in sent]
    if len({each["module"] for each in checked}) < len(checked):
        raise Refusal('"results" must have each module only once.')
    return checked


def _result(sent: object) -> Result:
    fields = sent if isinstance(sent, dict) else {}
    module, passed = fields.get("module"), fields.get("passed")
    if not isinstance(module, str) or not _SLUG.fullmatch(module):
        raise Refusal('Each result needs a "module", such as "02-tools".')
    if not (
        isinstance(passed, list)
        and 1 <= len(passed) <= MAX_TODOS
        and all(isinstance(each, bool) for each in passed)
    ):
        raise Refusal(f'"passed" must have true or false for each of 1 to {MAX_TODOS} TODOs.')
    result: Result = {"module": module, "passed": passed, "failure": None}
    if fields.get("caught_up") is True:
        result["caught_up"] = True
    failure, id = _line(fields, "failure"), _line(fields, "failure_id")
    if failure and not all(passed):
        result["failure"] = failure
        if id:
            result["failure_id"] = id
    return result


def _line(fields: Json, name: str) -> str | None:
    text = fields.get(name)
    if text is None or (isinstance(text, str) and len(text) <= MAX_FAILURE and _printable(text)):
        return text
    raise Refusal(f'"{name}" must be null, or one line of up to {MAX_FAILURE} characters.')


def _printable(text: str) -> bool:
    return all(each.isprintable() or each in _JOINERS for each in text)
