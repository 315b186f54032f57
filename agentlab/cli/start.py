"""`agentlab start`: fetch the model, show a finished agent at work, and name the first lesson."""

import argparse

from agentlab import conference, console, pyfile, settings
from agentlab.cli import Commands
from agentlab.console import dialogue
from agentlab.errors import AgentlabError

_QUESTION = "Which company is the speaker of the talk on LoRA from?"  # it takes two rounds


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "start",
        help="fetch the model and watch an agent answer",
        description="Download the built-in model if you use it, and watch an agent answer.",
    )
    parser.set_defaults(run=_run)


@conference.keeping_to_lumen("This demonstration")
def _run(args: argparse.Namespace) -> int:
    root = settings.workshop_root()
    solution = root / "code" / "03-loop" / "solution" / "agent.py"
    if not (solution.is_file() or settings.is_workshop(root)):
        raise AgentlabError("The course is not in this folder. Go to your copy of it first.")
    config = settings.load()
    if config.provider == "builtin" and not config.base_url:
        from agentlab.servers import builtin

        builtin.prepare(config.model)

    print("\nThis is the agent that you will have built by the end of module 03.\n")
    console.say("you", _QUESTION)
    answer = pyfile.require(solution).answer if solution.is_file() else _answer
    if failed := dialogue.converse(answer, _QUESTION):
        return failed

    from agentlab.course import modules
    from agentlab.doctor.install import activation

    first = next((each.number for each in modules.all_modules(root)), "01")
    if command := activation():
        print(f"\nNext, run:  {command}")
        print(f"Then open:  modules/00-setup.md, which leads on to module {first}")
    else:
        print(f"\nNext, open modules/00-setup.md at step 3. It leads on to module {first}.")
    return 0


def _answer(question: str) -> str:
    """Stand in for module 03's solution, in a copy of the course that lacks it."""
    from functools import partial

    from agentlab import llm, prompts, tools
    from agentlab.course import helpers

    messages = [helpers.message("system", prompts.WITH_TOOLS), helpers.message("user", question)]
    ask = partial(llm.chat, tools=tools.SCHEMAS)
    return helpers.loop(messages, ask, helpers.run_call, max_rounds=5)
