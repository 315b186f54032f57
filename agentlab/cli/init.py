"""`agentlab init`: lay out a working copy of the course."""

import argparse
from pathlib import Path

from agentlab import console, settings
from agentlab.cli import Commands
from agentlab.errors import AgentlabError

_MOST_NAMED = 10


def add_to(commands: Commands) -> None:
    parser = commands.add_parser(
        "init",
        help="lay out a fresh copy of the course in a folder",
        description="Write the course's files into DIR. A file that is there already is kept.",
    )
    parser.add_argument("folder", type=Path, metavar="DIR", help="made if it does not exist")
    parser.add_argument("--modules", nargs="+", metavar="LIST", help="only these, such as 1-3,6")
    parser.add_argument("--homework", action="store_true", help="leave out every answer")
    parser.add_argument(
        "--variants",
        action="store_true",
        help="write a zip with its own exercises for each learner",
    )
    parser.add_argument("--roster", type=Path, metavar="FILE", help="the class, for --variants")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from agentlab.course import editions, files, modules

    if args.variants != bool(args.roster):
        raise AgentlabError("--variants and --roster go together: an id chooses each variant.")
    folder = files.destination(args.folder)
    source, whole = settings.course_source(), files.fresh()
    if args.modules or args.homework or args.variants:
        _note_if_edits_stay_behind(source, folder)
    course = _edition(whole, args)
    if args.variants:
        written, different = _write_variants(whole, course, folder, args)
    else:
        editions.refuse_to_mix(course, folder)
        written, different = files.lay_out(course, folder)
    shown = console.safe(str(folder))
    what = f"{len(written)} of the course's files"
    if args.variants:
        what = f"a zip for {sum(name.endswith('.zip') for name in written)} of the learners"
    print(f"Wrote {what} in {shown}." if written else "Nothing new.")
    if different:
        print("These differ from the course's, and were left as they are:")
        print(*(f"  {name}" for name in different[:_MOST_NAMED]), sep="\n")
        if len(different) > _MOST_NAMED:
            print(f"  and {len(different) - _MOST_NAMED} more")
    if args.homework:
        console.paragraph(
            "The homework has no solutions, but the public course still has the answers. "
            "The library in agentlab/, which is the lessons' finished form, is in it too."
        )
        for quote in editions.quotes(course, modules.all_modules(source)):
            console.paragraph(f"Before you hand it out: {quote}")
    if args.variants:
        if not args.homework:
            print("Each zip holds its own solutions. To leave them out, add --homework.")
        print("Give each learner their zip, and everyone tuned.gguf. See site/grading.md.")
        print("Keep the roster, to grade with: agentlab grade DIR --variants --roster FILE")
        return 0
    go = "" if folder.samefile(".") else f"go to {shown} and "
    print(f"Next, {go}run `agentlab start`. Then read modules/00-setup.md, from step 3.")
    return 0


def _note_if_edits_stay_behind(source: Path, folder: Path) -> None:
    """An instructor may have edited a copy that `init` made, and still be running the package."""
    here = settings.workshop_root()
    if settings.is_workshop(here) and here.resolve() not in (source.resolve(), folder.resolve()):
        console.paragraph(
            f"This uses the course that agentlab was installed with, not the one in {here}. "
            "To hand out your edits or your own modules, run `make start` there, "
            "and use the agentlab in its .venv."
        )


def _edition(course: dict[str, bytes], args: argparse.Namespace) -> dict[str, bytes]:
    from agentlab.course import editions, modules

    if args.modules:
        course = editions.subset(course, modules.choose(args.modules, settings.course_source()))
    return editions.homework(course) if args.homework else course


def _write_variants(
    whole: dict[str, bytes], edition: dict[str, bytes], folder: Path, args: argparse.Namespace
) -> tuple[list[str], list[str]]:
    from tqdm import tqdm

    from agentlab.classroom.grading import roster
    from agentlab.course import files
    from agentlab.course.variants import copies, rewrite, seeds

    learners = roster.read(args.roster.expanduser())
    seeds.require_distinct(each.id for each in learners)
    if not any(f"modules/{plan.slug}.md" in edition for plan in rewrite.recipes(whole)):
        raise AgentlabError("None of these modules has variants. Add one of 01 to 07.")
    written, different = [], []
    for learner in tqdm(learners, unit=" learners", leave=False, disable=None):
        own = _edition(rewrite.vary(whole, learner.id), args)
        new, kept = files.lay_out(copies.to_hand_out(own, learner.id, learner.name), folder)
        written += new
        different += kept
    new, kept = files.lay_out({Path(copies.SHARED).name: whole[copies.SHARED]}, folder)
    return written + new, different + kept
