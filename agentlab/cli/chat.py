"""`agentlab chat`: talk with the finished agent, and keep the conversation."""

import argparse
from contextlib import ExitStack, suppress
from pathlib import Path

from agentlab import console
from agentlab.cli import Commands
from agentlab.cli._conversation import BUDGET, Conversation, add_options
from agentlab.errors import AgentlabError


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "chat",
        help="talk with the finished agent",
        description='Talk with the finished agent. Ctrl+C stops an answer, and "exit" ends it.',
    )
    add_options(parser)
    parser.add_argument("--name", help="save the conversation under this name, or resume it")
    parser.add_argument(
        "--budget",
        type=int,
        default=BUDGET,
        metavar="CHARACTERS",
        help="how much of the conversation is sent with a question (default: %(default)s)",
    )
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from agentlab import memory

    if args.budget < 1:
        raise AgentlabError(f"--budget is {args.budget}. Give a number above 0, such as {BUDGET}.")
    with ExitStack() as held:
        path, saved = None, []
        if args.name is not None:
            path = memory.path_for(args.name)
            _claim(path, held)
            saved = memory.load(path)
        conversation = Conversation(args, saved, args.budget)
        if not conversation.connect():
            return 1
        if saved:
            console.note(f"Resuming {args.name}, which has {len(saved)} messages.")
        elif path:
            console.note(f"Starting {args.name}. It is saved after each question.")
        return _talk(conversation, path)


def _claim(path: Path, held: ExitStack) -> None:
    """Two chats under one name would each save over the other."""
    from filelock import FileLock, Timeout

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        held.enter_context(FileLock(path.with_suffix(".lock"), timeout=0))
    except Timeout:
        raise AgentlabError(
            f"{path.stem} is open in another terminal. Leave it there, or choose another name."
        ) from None
    except OSError as error:
        raise AgentlabError(
            f"Cannot save in {path.parent}: {error.strerror}. Check that folder, or drop --name."
        ) from None


def _talk(conversation: Conversation, path: Path | None) -> int:
    with suppress(ImportError):  # Windows has none, and edits lines without it
        import readline  # noqa: F401 (importing it gives input() arrow keys and long lines)

    print('Type a question, or "exit".')
    saved = True
    try:
        while (question := input("\n> ").strip()).lower() not in ("exit", "quit"):
            if not question:
                continue
            try:
                conversation.ask(question)
            except KeyboardInterrupt:
                print()
                console.note('Stopped that answer. Ask again, or type "exit".')
            saved = _save(conversation, path)
    except EOFError:
        print()
    except KeyboardInterrupt:
        print()
        _save(conversation, path)  # it may have come in the middle of a save
        raise
    return 0 if saved or _save(conversation, path) else 1


def _save(conversation: Conversation, path: Path | None) -> bool:
    from agentlab import memory

    try:
        if path:
            memory.save(path, conversation.messages)
    except AgentlabError as fault:  # the conversation is still in memory, so a later save may work
        console.error(str(fault))
        return False
    return True
