"""Grade each learner on their own variant, which the roster decides and never their files."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from agentlab.classroom.grading import contents
from agentlab.classroom.grading.roster import Entry
from agentlab.classroom.grading.submissions import Submission
from agentlab.classroom.grading.work import AGENT, Exercise, Work
from agentlab.course import files
from agentlab.course.modules import Module
from agentlab.course.variants import recipe, rewrite, seeds
from agentlab.errors import AgentlabError


class Variants:
    """Each learner's own exercises. They are written in `folder`, which must outlast the report."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._own: dict[tuple[str, str], Exercise] = {}  # by the learner's id and the slug

    def assign(self, submissions: Sequence[Submission], course: Sequence[Exercise]) -> None:
        """Make the variant of each module that has work. Until then, all share the public one."""
        if not any(_has_variants(each.module) for each in course):
            raise AgentlabError(
                "No module here has variants. Grade from the full course that they were made from."
            )
        for submission in submissions:
            if not submission.learner:
                why = "Without a match in the roster, its variant is not known."
                submission.work, submission.problem = {}, submission.problem or why
                continue
            id = submission.learner.id
            for exercise in course:
                slug = exercise.module.slug
                if not (handed_in := submission.work.get(slug, Work()).files):
                    continue
                module = module_for(exercise.module, id, self._folder / seeds.tag_of(id))
                self._own[id, slug] = own = replace(exercise, module=module)
                if own.is_untouched(handed_in[AGENT]):
                    submission.work[slug] = Work()

    def exercises(self, submission: Submission, course: Sequence[Exercise]) -> list[Exercise]:
        id = submission.learner.id if submission.learner else ""
        return [self._own.get((id, each.module.slug), each) for each in course]

    def sample(self, exercise: Exercise) -> Exercise:
        """Return the exercise as one of the learners has it."""
        wanted = exercise.module.slug
        return next((own for (_, slug), own in self._own.items() if slug == wanted), exercise)


def module_for(module: Module, id: str, folder: Path) -> Module:
    """Return the module as this learner got it. If it has variants, it is written in `folder`."""
    if not _has_variants(module):
        return module
    public = contents.for_checks(module.root, f"code/{module.slug}")
    files.lay_out(rewrite.vary(public, id), folder)
    return Module(folder, module.slug)


def _has_variants(module: Module) -> bool:
    return (module.folder / recipe.FILE).is_file()


def note_whose(submissions: Sequence[Submission], roster: Iterable[Entry]) -> None:
    """Name the classmate whose variant a file has. Two learners may just have swapped zips."""
    owners = {seeds.tag_of(each.id).encode(): each for each in roster}
    for submission in submissions:
        for work in submission.work.values():
            code = work.files.get(AGENT, b"").lower()
            work.notes += [
                f"It has names from the variant of {owner.title}."
                for tag, owner in owners.items()
                if owner != submission.learner and tag in code
            ]


def note_if_forgotten(submissions: Sequence[Submission]) -> None:
    """Without the flag, right answers to a variant fail, so say what the cause may be."""
    for submission in submissions:
        tag = submission.learner and seeds.tag_of(submission.learner.id).encode()
        if tag and any(tag in w.files.get(AGENT, b"").lower() for w in submission.work.values()):
            submission.notes.append("This was written for a variant. Grade it with --variants.")
