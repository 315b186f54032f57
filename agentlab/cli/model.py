"""`agentlab model`: download, choose, start, stop and inspect the built-in model."""

import argparse

from agentlab import settings
from agentlab.cli import Commands
from agentlab.errors import AgentlabError, LLMError

_STATES = {
    "ready": "{label} is ready at {base_url}.",
    "loading": "{label} is loading.",
    "stopped": "{label} is downloaded and stopped. It starts when it is needed.",
    "not downloaded": "{label} is not downloaded. Run `agentlab model pull{name}`.",
}


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "model",
        help="download, choose, start or stop the built-in model",
        description="Manage the built-in model. `pull` downloads it, and tests it with one tool "
        "call. `use` also makes it the one that answers. A lesson starts it by itself.",
    )
    parser.add_argument(
        "action",
        nargs="?",
        default="status",
        choices=["pull", "use", "start", "stop", "status"],
        help="what to do (default: status)",
    )
    parser.add_argument(
        "model",
        nargs="?",
        metavar="NAME_OR_FILE",
        help="smollm2, smollm3, granite or a GGUF file (default: the one that answers now); "
        "pull also takes minilm, the embedding model",
    )
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from agentlab.servers import builtin
    from agentlab.servers.builtin import models

    if (args.model or "").strip().lower() == models.EMBEDDER.name:
        return _pull_embedder(args.action)

    if args.action == "stop":
        if args.model and (status := builtin.status(args.model)).state not in ("ready", "loading"):
            print(f"{status.label} is not running.")
        else:
            label = builtin.stop()
            print(f"Stopped {label}." if label else "The built-in model is not running.")
        return 0

    model = args.model or _model_in_settings()
    if args.action == "use" and not args.model:
        raise AgentlabError(f"Name one of {', '.join(models.MODELS)}, or a GGUF file.")
    if args.action in ("pull", "use"):
        print(f"{builtin.prepare(model)} is downloaded.")
        if args.action == "use":
            models.choose(models.find(model))
            print("It is now the built-in model on this computer.")
    else:
        if args.action == "start":
            builtin.ensure_running(model)
        status = builtin.status(model)
        print(_STATES[status.state].format(**vars(status), name=f" {model}" if model else ""))
    if args.model and args.action != "status":
        _say_how_to_choose(args.model)
    return 0


def _pull_embedder(action: str) -> int:
    from agentlab.servers.builtin import fetch

    if action != "pull":
        raise AgentlabError("minilm makes embeddings and cannot chat. It can only be pulled.")
    print(f"{fetch.pull_embedder().label} is downloaded.")
    return 0


def _model_in_settings() -> str | None:
    """AGENTLAB_MODEL names one of ours only while the provider is the built-in one."""
    current = settings.load()
    return current.model if current.provider == "builtin" else None


def _say_how_to_choose(model: str) -> None:
    from agentlab.servers.builtin.models import find

    try:
        named, is_ours = _model_in_settings(), settings.load().provider == "builtin"
        if is_ours and find(named) == find(model):
            return
    except LLMError:  # what was asked for is done, whatever is wrong with the settings
        named, is_ours = None, False
    if is_ours and not named:
        print(f'For the lessons to use it, run: agentlab model use "{model}"')
    else:
        print("For the lessons to use it, put these lines in .env:")
        print(f"AGENTLAB_PROVIDER=builtin\nAGENTLAB_MODEL={model}")
