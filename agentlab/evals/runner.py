"""Put each case to the agent, and grade what comes back."""

import copy
import hashlib
import json
import re
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from agentlab import conference, keys, llm, settings, testing
from agentlab.errors import LLMError
from agentlab.evals.cases import Case
from agentlab.evals.expected import Lookup
from agentlab.evals.graders import grade_answer, grade_calls
from agentlab.evals.results import Json, Results, Trial
from agentlab.loop import Run, act
from agentlab.prompts import WITH_TOOLS
from agentlab.registry import Toolbox, tool
from agentlab.servers.practice import MODEL as PRACTICE_MODEL

_FAULTS_IN_A_ROW = 3  # then the provider is down, and more questions would not help
# The server did its job, but the model wrote nothing usable. To leave these out would flatter it.
_MODELS_OWN = ("no_answer", "token_limit", "bad_call", "invalid_output")
# llama.cpp's words for the same.
_UNPARSED = re.compile("Failed to parse (input|tool call)|model produced output")
# Each of our own providers, with its folder in servers/.
_OWN_SERVERS = {"builtin": "builtin", "practice": "practice", "transformers": "huggingface"}
_CODE = ["tools.py", "conference/*", "loop.py", "registry.py", "schema/*", "wire/**/*", "evals/*"]


@dataclass(frozen=True)
class Agent:
    """What is being measured."""

    ask: Callable[[str], Run]
    about: Json  # whatever tells it from another agent
    summit: conference.Conference = field(default_factory=lambda: conference.Conference([], [], {}))
    options: settings.Options = field(default_factory=lambda: settings.Options())
    thinking: settings.Thinking | None = None
    tools: Sequence[str] = ()  # their names, if it says


def finished(
    tools: Toolbox, options: settings.Options, thinking: settings.Thinking | None = None
) -> Agent:
    """Return the course's own agent."""

    def ask(question: str) -> Run:
        messages = [
            {"role": "system", "content": WITH_TOOLS},
            {"role": "user", "content": question},
        ]
        return act(messages, tools, thinking=thinking, **options)

    about = {"system": WITH_TOOLS, "tools": tools.schemas}
    return Agent(ask, about, conference.load(), options, thinking)


def vague(tools: Toolbox) -> Toolbox:
    """Return the same tools under the same names, with descriptions that say nothing."""
    blurred = []
    for each in tools:
        schema = copy.deepcopy(each.schema)
        schema["function"]["description"] = "Gets some data."
        for parameter in schema["function"]["parameters"]["properties"].values():
            parameter.pop("description", None)
        blurred.append(tool(schema)(each))
    return Toolbox(blurred)


def describe(agent: Agent, cases: Sequence[Case], repeats: int) -> Json:
    """Connect, and return all that could change a result. It holds no key."""
    server, config = llm.connect(**agent.options), settings.load(agent.thinking, **agent.options)
    sampling = ("temperature", "top_p", "max_tokens", "tool_choice", "thinking", "protocol")
    setup = {
        "label": server.label,
        "provider": server.provider,
        "model": server.model,
        "scripted": server.model in (PRACTICE_MODEL, testing.MODEL),
        # Our own servers get a new port at each start.
        "address": None if server.provider in _OWN_SERVERS else server.base_url,
        "weights": _weights(config),
        "settings": {name: getattr(config, name) for name in sampling},
        **agent.about,
        "cases": [case.id for case in cases],
        "repeats": repeats,
        "content": digest([asdict(agent.summit), *map(asdict, cases)]),
        "code": digest(_sources(server.provider)),
    }
    return _without_keys({**setup, "fingerprint": digest(setup)})


def run(agent: Agent, cases: Sequence[Case], results: Results, folder: Path) -> Iterator[Trial]:
    """Run the trials that `results` lacks, saving each before it is yielded."""
    done = {(trial.case, trial.repeat) for trial in results.trials}
    data, in_a_row = Lookup(agent.summit), 0
    for repeat in range(1, results.setup["repeats"] + 1):
        for case in (case for case in cases if (case.id, repeat) not in done):
            try:
                trial = _attempt(agent, case, repeat, data)
            except LLMError as fault:
                error = keys.hide(str(fault))
                results.add({"case": case.id, "repeat": repeat, "error": error}, folder)
                if (in_a_row := in_a_row + 1) == _FAULTS_IN_A_ROW:
                    return
                continue
            in_a_row = 0
            results.add(trial, folder)
            yield trial


def _attempt(agent: Agent, case: Case, repeat: int, data: Lookup) -> Trial:
    started = time.perf_counter()
    try:
        run = agent.ask(case.question)
        problems = None
    except LLMError as error:
        run = getattr(error, "run", Run([]))
        overfilled = run.calls and error.cause == "too_long"
        if not (overfilled or error.cause in _MODELS_OWN or _UNPARSED.search(str(error))):
            raise
        problems = [f"is missing: {error}"]
    seconds = round(time.perf_counter() - started, 3)
    trial = Trial(
        case=case.id,
        kind=case.kind,
        repeat=repeat,
        question=case.question,
        answer=run.answer,
        calls=[asdict(call) for call in run.calls],
        stop_reason=run.stop_reason,
        call_problems=grade_calls(case, run.calls),
        answer_problems=problems or grade_answer(case, run.answer, run.calls, data),
        prompt_tokens=run.usage["prompt_tokens"],
        completion_tokens=run.usage["completion_tokens"],
        seconds=seconds,
    )
    return Trial(**_without_keys(asdict(trial)))


def _without_keys(record: Json) -> Json:
    """Results get passed around, and a server or a tool can quote a key anywhere."""
    return dict(json.loads(keys.hide(json.dumps(record, ensure_ascii=False))))


def _weights(config: settings.Settings) -> str | None:
    """Tell apart two files that go by one model's name."""
    if config.provider != "builtin":
        return None
    from agentlab.servers.builtin import models

    model = models.find(config.model)
    stat = model.path.stat()
    weights = f"{model.path.name}, {stat.st_size} bytes, changed at {stat.st_mtime:.0f}"
    if model.adapter_path:
        weights += f", adapter {hashlib.sha256(model.adapter_path.read_bytes()).hexdigest()[:10]}"
    return weights


def _sources(provider: str) -> list[str]:
    """Read the code between question and grade, with the chat template if it is ours."""
    package = Path(__file__).parents[1]
    own = [f"servers/{_OWN_SERVERS[provider]}/**/*"] if provider in _OWN_SERVERS else []
    paths = sorted(path for pattern in _CODE + own for path in package.glob(pattern))
    return [path.read_text("utf-8") for path in paths if path.suffix in (".py", ".jinja")]


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:10]
