"""Record the runs that the site steps through, on the model that `.env` chooses.

    python scripts/record_runs.py        # every run
    python scripts/record_runs.py 03     # one module's

Each comes from the module's real solution. The practice model's run is recorded again too, so
that both show the same code. site/limits.md describes the files.
"""

import argparse
import contextlib
import copy
import datetime
import io
import sys
from pathlib import Path
from typing import Any
from unittest.mock import patch

from agentlab import console, llm, pyfile, storage
from agentlab.course import modules
from agentlab.errors import AgentlabError
from agentlab.wire import providers

ROOT = Path(__file__).resolve().parent.parent
QUESTIONS = {
    "02-tools": "Who speaks in S03?",
    "03-loop": "Tell me more about the advanced sessions on Day 2.",
}


def record(module: modules.Module, question: str) -> dict[str, Any]:
    """Run the solution, and keep every request that it makes and every line that it prints."""
    server = llm.connect()
    requests: list[dict[str, Any]] = []
    chat = llm.chat

    def listen(messages: list[Any], tools: list[Any] | None = None, **options: Any) -> llm.Reply:
        reply = chat(messages, tools, **options)
        names = [schema["function"]["name"] for schema in tools or []]
        request = {"messages": messages, "tools": names, "reply": dict(reply)}
        requests.append(copy.deepcopy(request))  # the solution goes on to change its list
        return reply

    printed = io.StringIO()
    with (
        patch.object(llm, "chat", listen),
        patch.dict("os.environ", NO_COLOR="1", FORCE_COLOR=""),
        contextlib.redirect_stdout(printed),
    ):
        answer = pyfile.load(module.solution).answer(question)
        console.say("model", answer)
    return {
        # Not the server's own label, which can hold an address that should not be published.
        "model": server.description
        or f"{server.model} on {providers.PROVIDERS[server.provider].title}",
        "scripted": server.provider == "practice",
        "date": datetime.date.today().isoformat(),
        "question": question,
        "requests": requests,
        "answer": answer,
        "printed": printed.getvalue().rstrip(),
    }


def save(module: modules.Module, folder: Path) -> dict[str, Any]:
    run = record(module, QUESTIONS[module.slug])
    # Two names, so that a scripted run can never replace a real one.
    path = folder / f"{module.slug}{'.scripted' if run['scripted'] else ''}.json"
    storage.write(path, run, version=1)
    print(run["printed"])
    print(f"Wrote {modules.shown(path)}: {len(run['requests'])} requests, {run['model']}\n")
    return run


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description="Record the runs that the site steps through.")
    parser.add_argument("modules", nargs="*", metavar="NN", help="default: 02 and 03")
    parser.add_argument("--out", type=Path, default=ROOT / "site" / "recordings", metavar="DIR")
    args = parser.parse_args(argv)
    try:
        chosen = [modules.find(name, ROOT) for name in args.modules or QUESTIONS]
        if other := [module.slug for module in chosen if module.slug not in QUESTIONS]:
            raise AgentlabError(f"{other[0]} has no question. Add one to QUESTIONS in this script.")
        for module in chosen:
            if not save(module, args.out)["scripted"]:
                with patch.dict("os.environ", AGENTLAB_PROVIDER="practice"):
                    save(module, args.out)
    except AgentlabError as error:
        console.error(error)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
