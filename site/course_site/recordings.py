"""Read what scripts/record_runs.py wrote, and work out what there is to show at each request."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

from agentlab import storage

FOLDER = Path(__file__).resolve().parent.parent / "recordings"
Message = dict[str, Any]


class Request(BaseModel):
    messages: list[Message]
    tools: list[str]
    reply: Message


class Run(BaseModel):
    model: str
    scripted: bool
    date: str
    question: str
    requests: list[Request] = Field(min_length=1)
    answer: str
    printed: str


@dataclass(frozen=True)
class Frame:
    """One request, and its reply."""

    request: Request
    old: int  # how many of its messages were in the request before
    outcome: Literal["answer", "run", "skip", "stop"]  # what our code does about the reply


def load(slug: str, folder: Path = FOLDER) -> list[Run]:
    """Return a module's real run. The scripted one follows it only if it has more to show."""
    runs: list[Run] = []
    for name in (f"{slug}.json", f"{slug}.scripted.json"):
        if data := storage.read(folder / name, version=1, check=Run.model_validate):
            run = Run.model_validate(data)
            if not runs or len(run.requests) > len(runs[0].requests):
                runs.append(run)
    return runs


def frames(run: Run) -> list[Frame]:
    found = []
    for index, request in enumerate(run.requests):
        old = len(run.requests[index - 1].messages) if index else 0
        if not request.reply.get("tool_calls"):
            found.append(Frame(request, old, "answer"))
        elif request is run.requests[-1]:
            found.append(Frame(request, old, "stop"))
        else:
            grew = len(run.requests[index + 1].messages) > len(request.messages)
            found.append(Frame(request, old, "run" if grew else "skip"))
    return found
