"""A lesson's command line: take questions, and explain whatever stops an answer."""

import argparse
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from agentlab.console import screen, todos
from agentlab.errors import AgentlabError


def run(answer: Callable[[str], Any]) -> None:
    """Answer the question on the command line, or else keep asking for questions."""
    parser = argparse.ArgumentParser(description="Ask the agent a question.")
    parser.add_argument("question", nargs="*", help="leave it out to be asked for questions")
    parser.add_argument("--wire", action="store_true", help="print each request and reply")
    args = parser.parse_intermixed_args()
    screen.prepare(args.wire)
    _mention_protocol(Path(sys.argv[0]))
    exit_code = converse(answer, " ".join(args.question))
    # A question may never reach the missing code, and the starter would then seem finished.
    _point_at_todo(Path(sys.argv[0]).resolve())
    sys.exit(exit_code)


def converse(answer: Callable[[str], Any], question: str = "") -> int:
    """Do what `run` does once the command line is read, and return the exit code."""
    from agentlab import llm

    try:
        screen.say("using", llm.connect().label)
        if question.strip():
            return 0 if _ask(answer, question) else 1
        print('Type a question, or "exit".')
        while (question := input("\n> ").strip()).lower() not in ("exit", "quit"):
            if question:
                _ask(answer, question)
    except AgentlabError as fault:
        screen.error(str(fault))
        return 1
    except EOFError:
        print()
    except KeyboardInterrupt:
        print("\nStopped.")
        return 130
    return 0


def _ask(answer: Callable[[str], Any], question: str) -> bool:
    import httpx

    from agentlab import llm
    from agentlab.schema.running import await_if_needed
    from agentlab.wire import faults

    screen.new_question()
    try:
        reply = await_if_needed(answer(question))
    except NotImplementedError as fault:
        frame = traceback.extract_tb(fault.__traceback__)[-1]
        _point_at_todo(Path(frame.filename), str(fault) or "This part", frame.lineno)
        sys.exit(1)
    except httpx.HTTPError as fault:  # from a request that the lesson made by hand
        server = replace(llm.connect(), protocol="chat")
        wanted = server.url
        if isinstance(fault, httpx.HTTPStatusError) and fault.request.url != wanted:
            screen.error(f"Your request went to {fault.request.url}. It should go to {wanted}.")
        else:
            screen.error(str(faults.from_httpx(fault, server)))
    except AgentlabError as fault:
        screen.error(str(fault))
    except Exception as fault:
        _show_traceback(fault)
        sys.exit(1)
    else:
        if reply is None:
            screen.error("Your function returned None. Is a `return` missing?")
            return False
        screen.answer(str(reply))
        return True
    return False


def _mention_protocol(path: Path) -> None:
    from agentlab import settings

    with suppress(AgentlabError, OSError):  # a fault in .env is reported a moment later
        protocol = settings.load().protocol
        if protocol != "chat" and b"/chat/completions" in path.read_bytes():
            screen.say(
                "note",
                f"AGENTLAB_PROTOCOL={protocol} does not apply to this file, which writes a Chat "
                "Completions request by hand.\nIf that is refused, choose a server that speaks "
                "Chat Completions, such as AGENTLAB_PROVIDER=practice.",
            )


def _show_traceback(fault: Exception) -> None:
    """Begin at the learner's own code. How we came to call it would only be noise."""
    start = fault.__traceback__
    while start and start.tb_frame.f_globals.get("__name__") != "__main__":
        start = start.tb_next
    lines = traceback.format_exception(type(fault), fault, start or fault.__traceback__)
    print(screen.safe("".join(lines)), end="", file=sys.stderr)


def _point_at_todo(path: Path, reached: str = "", line: int | None = None) -> None:
    """Name the first TODO that is left, as a check does, even if the run stopped at a later one."""
    source = path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
    todo, advice = reached, "Replace that `raise` line with your code."
    first = todos.first_unwritten(path, source)
    if first and (not reached or reached.startswith("TODO")):
        todo, line = f"TODO {first.number}", first.line
        advice = advice if first.raises else "Write your code under that comment."
    if not todo:
        return
    shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    lines = [f"{todo} is not written yet: {shown.as_posix()}:{line}", advice]
    if reached not in ("", todo):
        lines.append(f"This run stopped at {reached}, which needs writing too.")
    if len(places := sorted(todos.comments(source).items())) > 1:
        lines.append(f"In this file: {', '.join(f'TODO {n} at line {at}' for n, at in places)}.")
    screen.say("todo", "\n".join(lines))
