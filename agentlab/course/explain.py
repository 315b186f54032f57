"""Turn an error that no check expected into a failure that a learner can act on."""

import re
from contextlib import suppress
from pathlib import Path

import httpx

from agentlab import extras, pyfile
from agentlab.console import todos
from agentlab.course.verdict import NOT_WRITTEN, NotYet
from agentlab.errors import AgentlabError

MAIN_GUARD = 'Code that starts the program belongs under `if __name__ == "__main__":`.'

# The name of any other package's exception may be the learner's own text.
_PUBLIC = ("builtins", "json", "httpx", "agentlab")


def error(raised: BaseException, todo: int, in_their_code: bool) -> NotYet:
    words = str(raised)[:400]
    if isinstance(raised, NotYet):
        return raised
    if pyfile.is_encoding_fault(raised):
        hint = (
            "Your file, or one that it loads, is not saved as UTF-8.\nSave it with that encoding."
        )
        return NotYet(hint, id="not-utf-8")
    if isinstance(raised, SyntaxError) and not str(raised.filename).startswith("<"):  # not eval's
        hint = "Python cannot read your file: {reason}.\nLook at this line and the one above."
        return NotYet(hint, id="syntax-error", reason=raised.msg.rstrip("?"))
    if isinstance(raised, SystemExit):
        return NotYet(f"Your code exits the program instead of returning.\n{MAIN_GUARD}", "exits")
    if isinstance(raised, NotImplementedError) and (found := re.fullmatch(r"TODO (\d+)", words)):
        return _unwritten(int(found[1]), todo)
    if isinstance(raised, httpx.HTTPStatusError):
        with suppress(httpx.ResponseNotRead, ValueError, LookupError, TypeError):
            return NotYet(
                "The server refused your request with a {status}.\n{reason}",
                id="request-refused",
                status=raised.response.status_code,
                reason=raised.response.json()["error"]["message"],
            )
    if isinstance(raised, AttributeError) and words.startswith("module 'agentlab_file_"):
        hint = "Your file has no `{name}`. The check needs it, under that name."
        return NotYet(hint, id="name-missing", name=raised.name)
    return _by_type(raised, words, in_their_code)


def _unwritten(reached: int, todo: int) -> NotYet:
    if reached > todo:
        return NotYet(
            "Your code ran on into TODO {todo}, which this check should not need.\n"
            "Look for a missing `return`, or a loop that ends too soon.",
            id="ran-into-later-todo",
            todo=reached,
        )
    hint = "TODO {todo} is not written yet.\nReplace its `raise` line with your code."
    return NotYet(hint, NOT_WRITTEN, todo=reached)


def _by_type(raised: BaseException, words: str, in_their_code: bool) -> NotYet:
    kind = next(c.__name__ for c in type(raised).__mro__ if c.__module__.split(".")[0] in _PUBLIC)
    named = type(raised).__name__ + (f": {words}" if words else "")
    if isinstance(raised, AgentlabError):  # worded for the learner already
        failure = NotYet("{error}", f"raised-{kind}", error=words)
    elif in_their_code:
        failure = NotYet("Your code raised {error}", f"raised-{kind}", error=named)
    else:
        hint = "The check could not use what your code defined, sent or returned.\n{error}"
        return NotYet(hint, f"unusable-{kind}", error=named)
    failure.summary = f"Your code raised {kind}."
    return failure


def culprit(raised: BaseException, source: str, line: int) -> int | None:
    """Return the TODO whose code keeps the file from loading, if it is any TODO's."""
    lines = source.split("\n")[:line]
    if not isinstance(raised, SyntaxError):
        return todos.holding(source, line) if lines[-1][:1].isspace() else None
    # Python may notice an unfinished block or bracket only in the next TODO, or further on.
    if opened := re.search(r" on line (\d+)", raised.msg):
        return todos.holding(source, int(opened[1])) or todos.holding(source, line)
    if raised.msg.startswith("expected 'except'"):
        tries = (n for n, text in enumerate(lines, start=1) if text.strip().startswith("try"))
        line = max(tries, default=line)
    return todos.holding(source, line)


def not_started(raised: BaseException, checkpoint: Path) -> str:
    """Say why a checkpoint could not be imported."""
    if isinstance(raised, AgentlabError | SystemExit):  # worded for the user already
        return str(raised)
    if isinstance(raised, ModuleNotFoundError) and raised.name:
        from importlib import metadata

        package = raised.name.partition(".")[0]
        pattern = rf"""{re.escape(package)}(?![\w-]).*extra == ['"](\w+)"""
        try:
            for requirement in metadata.requires("agentlab-workshop") or []:
                if found := re.match(pattern, requirement):
                    extras.require(found[1], package)
        except AgentlabError as missing:
            return str(missing)
        except metadata.PackageNotFoundError:
            pass
    return (
        f"{checkpoint} did not start: {pyfile.describe(raised)}\n"
        "Your own code is not the cause. Run the setup again, or restore that file."
    )
