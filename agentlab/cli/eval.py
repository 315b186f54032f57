"""`agentlab eval`: measure the finished agent, or your own, on known questions."""

import argparse
import json
import sys
from collections.abc import Collection
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from agentlab import console
from agentlab.cli import Commands
from agentlab.cli._options import add_model_options
from agentlab.errors import AgentlabError

if TYPE_CHECKING:
    from agentlab.evals.cases import Case
    from agentlab.evals.results import Results, Trial
    from agentlab.evals.runner import Agent
    from agentlab.settings import Options

_MAX_REPEATS = 20


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "eval",
        help="measure the agent on questions with known answers",
        description="Measure an agent. To carry on after a stop, run the same command.",
        epilog="Exits with 0 if every trial was graded, whatever the rate.",
    )
    add = parser.add_argument
    add("--agent", type=Path, metavar="FILE", help="your own, with an answer(question) in it")
    add("--cases", type=Path, metavar="FILE", help="your own questions, in TOML")
    add(
        "--compare",
        nargs="?",
        const="",
        metavar="RUN",
        help="compare with the run in this folder, or the last one",
    )
    add("--split", type=str.lower, choices=["tune", "test"], help="one half (default: both)")
    add("--kind", action="append", help="one-step, multi-step, no-tool or unanswerable")
    add("--case", action="append", metavar="IDS", help="such as tune-one-step-1, commas between")
    add(
        "--repeats",
        type=int,
        default=1,
        metavar="N",
        help="ask each case 1 to 20 times (default: 1)",
    )
    add("--vague", action="store_true", help="replace the tools' descriptions with vague ones")
    add_model_options(parser)
    add("--fresh", action="store_true", help="start a new run, even if one is unfinished")
    add("--out", type=Path, metavar="DIR", help="where runs are kept (default: .agentlab/evals)")
    add("--failures", action="store_true", help="show each failed trial, and why it failed")
    add("--json", action="store_true", help="print the report as JSON instead of a table")
    add("--list", action="store_true", help="print the chosen cases, and ask nothing")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from agentlab import conference

    is_own = args.agent and args.cases
    with nullcontext() if is_own else conference.keeping_to_lumen("This eval"):
        return _evaluate(args)


def _evaluate(args: argparse.Namespace) -> int:
    if not 1 <= args.repeats <= _MAX_REPEATS:
        raise AgentlabError(f"--repeats is {args.repeats}. Choose from 1 to {_MAX_REPEATS}.")
    if args.agent and not args.cases:
        raise AgentlabError("--agent needs --cases FILE too. `agentlab new DIR` writes an example.")
    chosen = _chosen(args)
    skipped = {case.id: case.expected.unfit for case in chosen if case.expected.unfit}
    for id, why in skipped.items():
        _say(args, "skipped", f"{id}: {why}.")
    if not (cases := [case for case in chosen if case.id not in skipped]):
        raise AgentlabError("None of these cases fits data/. Choose others, or undo that edit.")
    if args.list:
        print(console.safe("\n".join(f"{case.id:<20} {case.question}" for case in cases)))
        return 0
    with _agent(args) as agent:
        _chosen(args, agent.tools)  # now that they are known, refuse a misspelt tool's name
        return _measure(args, agent, cases, skipped)


def _agent(args: argparse.Namespace) -> AbstractContextManager["Agent"]:
    from agentlab import tools
    from agentlab.evals import own_agent, runner

    if args.agent:
        chosen = {"provider": args.provider, "model": args.model, "thinking": args.thinking}
        return own_agent.load(args.agent.expanduser().resolve(), chosen, args.vague)
    box = runner.vague(tools.TOOLBOX) if args.vague else tools.TOOLBOX
    options: Options = {"provider": args.provider, "model": args.model}
    return nullcontext(runner.finished(box, options, args.thinking))


def _measure(
    args: argparse.Namespace, agent: "Agent", cases: list["Case"], skipped: dict[str, str]
) -> int:
    from tqdm import tqdm

    from agentlab import storage
    from agentlab.evals import compare, results, runner

    own = args.agent and args.agent.expanduser().resolve().parent / ".agentlab"
    parent = args.out.expanduser() if args.out else (own or storage.folder()) / "evals"
    before = None
    if args.compare is not None:
        named = Path(args.compare).expanduser() if args.compare else None
        place, before = compare.earlier(named, parent)
        _say(args, "code", f"Comparing with {place}")
    setup = runner.describe(agent, cases, args.repeats)
    half = f"The {args.split} half" if args.split else "All cases" if args.cases else "Both halves"
    setup["about"] = half + (", vague descriptions" if args.vague else "")
    setup["skipped"] = skipped
    _say(args, "using", setup["label"])
    if args.cases and not args.agent:
        _say(args, "code", "This measures the summit's assistant. For your own, add --agent FILE.")
    if before and before.setup.get("agent") != setup.get("agent"):
        _say(args, "code", "That run was of another agent.")
    with results.claim(parent, setup, args.fresh) as (folder, saved):
        if done := len(saved.trials):
            _say(args, "code", f"Carrying on: {done} of {saved.planned} trials are done.")
        trials = runner.run(agent, cases, saved, folder)
        try:
            for _ in tqdm(trials, total=saved.planned, initial=done, unit="trial", disable=None):
                pass
        except KeyboardInterrupt:
            _report(args, saved, folder, before)
            raise
        _report(args, saved, folder, before)
    if len(saved.trials) < saved.planned:
        console.error(f"The provider's last fault: {saved.faults[-1]['error']}")
        return 1
    return 0


def _chosen(args: argparse.Namespace, tools: Collection[str] = ()) -> list["Case"]:
    from agentlab.evals import cases, own_cases

    every = own_cases.load(args.cases.expanduser(), tools) if args.cases else cases.load()
    kinds, ids = _names(args.kind), _names(args.case)
    if unknown := kinds - set(cases.KINDS):
        raise AgentlabError(f"There is no kind {min(unknown)!r}. Use {', '.join(cases.KINDS)}.")
    if unknown := ids - {case.id for case in every}:
        raise AgentlabError(f"There is no case {min(unknown)!r}. See `agentlab eval --list`.")
    chosen = [
        case
        for case in every
        if args.split in (None, case.split)
        and (not kinds or case.kind in kinds)
        and (not ids or case.id in ids)
    ]
    if not chosen:
        raise AgentlabError("No case fits all of --split, --kind and --case. Leave one out.")
    return chosen


def _names(given: list[str] | None) -> set[str]:
    return {name.strip().lower() for each in given or [] for name in each.split(",")}


def _report(
    args: argparse.Namespace, saved: "Results", folder: Path, before: "Results | None"
) -> None:
    from agentlab.evals import compare, report

    summary = report.summarise(saved)
    if before:
        summary["comparison"] = compare.compare(before, saved)
    for trial in saved.trials:
        if args.failures and not trial.passed:
            _say(args, "failed", _failure(trial))
    if args.json:
        print(json.dumps({"version": 1, **summary}, indent=2))
    elif saved.trials:
        print(report.table(summary))
        if before:
            console.say("change", compare.in_words(summary["comparison"]))
        if skipped := saved.setup["skipped"]:
            console.note(f"Skipped, and in no figure above: {', '.join(skipped)}.")
    if saved.trials:
        _say(args, "saved", "\n".join(map(str, report.save(summary, folder))))
    if left := saved.planned - len(saved.trials):
        _say(
            args, "code", f"Not graded yet: {left} of {saved.planned}. Run the same command again."
        )


def _failure(trial: "Trial") -> str:
    lines = [f"{trial.case}: {trial.question}"]
    lines += [f"call: {call['name']} {json.dumps(call['arguments'])}" for call in trial.calls]
    lines.append(f"answer: {' '.join(trial.answer.split())[:300]}")
    lines += [f"- {problem}" for problem in trial.call_problems]
    lines += [f"- the answer {problem}" for problem in trial.answer_problems]
    return "\n".join(lines)


def _say(args: argparse.Namespace, label: str, text: str) -> None:
    console.say(label, text, sys.stderr if args.json else sys.stdout)  # JSON must stand alone
