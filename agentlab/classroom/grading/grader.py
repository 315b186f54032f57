"""Run the instructor's checkpoints on every learner's work, several at a time."""

import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

from agentlab.classroom.grading.submissions import Submission
from agentlab.classroom.grading.work import AGENT, Exercise, Work
from agentlab.course import processes, runner
from agentlab.course.modules import shown
from agentlab.course.verdict import Verdict, first_failure
from agentlab.errors import AgentlabError


@dataclass(frozen=True)
class Limits:
    seconds: float = runner.SECONDS
    memory_mb: int = runner.MEMORY_MB
    at_once: int = runner.AT_ONCE


@dataclass(frozen=True)
class Mark:
    """How one learner did in one module. With no verdicts and no problem, it is not started."""

    exercise: Exercise
    verdicts: list[Verdict] = field(default_factory=list)
    problem: str | None = None  # why there is no mark. That is not the same as a mark of 0.

    @property
    def passed(self) -> int | None:
        return None if self.problem else sum(each.passed for each in self.verdicts)

    @property
    def out_of(self) -> float:
        return len(self.exercise.todos) if self.exercise.worth is None else self.exercise.worth

    @property
    def points(self) -> float | None:
        """Each TODO earns an equal share."""
        return None if self.passed is None else self.out_of * self.passed / len(self.exercise.todos)

    @property
    def by_todo(self) -> dict[int, Verdict | None]:
        return dict.fromkeys(self.exercise.todos) | {each.todo: each for each in self.verdicts}

    @property
    def first_failure(self) -> Verdict | None:
        return first_failure(self.verdicts)


@dataclass(frozen=True)
class Row:
    submission: Submission
    marks: list[Mark]

    @property
    def passed(self) -> int | None:
        """The number of TODOs passed, or None if any module could not be graded."""
        counts = [each.passed for each in self.marks]
        return None if None in counts else sum(filter(None, counts))

    @property
    def possible(self) -> int:
        return sum(len(each.exercise.todos) for each in self.marks)

    @property
    def points(self) -> float | None:
        return None if self.passed is None else sum(each.points or 0 for each in self.marks)

    @property
    def out_of(self) -> float:
        return sum(each.out_of for each in self.marks)

    @property
    def has_points(self) -> bool:
        """Say whether the instructor chose what the modules are worth."""
        return any(each.exercise.worth is not None for each in self.marks)

    @property
    def notes(self) -> list[str]:
        if self.submission.problem:
            return [f"Not graded. {self.submission.problem}", *self.submission.notes]
        notes, missing = list(self.submission.notes), []
        for mark in self.marks:
            slug = mark.exercise.module.slug
            if mark.problem:
                notes.append(f"{slug}: Not graded. {mark.problem}")
            elif work := self.submission.work.get(slug):
                notes += [f"{slug}: {note}" for note in work.notes]
            else:
                missing.append(slug)
        if missing and not self.submission.is_from_submit:
            notes.append(f"No file for {', '.join(missing)}.")
        return notes


def require_solutions_pass(course: Sequence[Exercise], limits: Limits) -> None:
    """Stop now if this computer or these limits would fail even a right answer."""
    for module in (each.module for each in course):
        if module.is_homework:
            raise AgentlabError("This is a homework copy. Grade from a copy of the full course.")
        try:
            verdicts = runner.check(
                module, module.solution, limits.seconds, memory_mb=limits.memory_mb
            )
        except AgentlabError as error:
            raise AgentlabError(
                f"Nobody was graded, as {module.slug} cannot be checked here.\n{error}\n"
                "To grade without it, name the others with --modules."
            ) from None
        if hint := next((each.hint for each in verdicts if each.hint), None):
            raise AgentlabError(
                f"Nobody was graded, as even {shown(module.solution)} fails here:\n{hint}\n"
                "Raise --timeout or --memory if that is the cause, or else restore the file."
            )


def grade_one(submission: Submission, course: Sequence[Exercise], limits: Limits) -> Row:
    [row] = grade_each([submission], lambda _: course, limits)
    return row


def grade_each(
    submissions: Sequence[Submission],
    exercises_for: Callable[[Submission], Sequence[Exercise]],
    limits: Limits,
    on_row: Callable[[], object] = lambda: None,
) -> list[Row]:
    """Return a row for each submission, in order. Each learner may have their own variants."""
    rows = []
    with ThreadPoolExecutor(limits.at_once) as pool:  # each thread only waits for a process
        try:
            jobs = [
                [pool.submit(_mark, s, each, limits) for each in exercises_for(s)]
                for s in submissions
            ]
            for submission, marks in zip(submissions, jobs, strict=True):
                rows.append(Row(submission, [each.result() for each in marks]))
                on_row()
        except BaseException:  # Ctrl+C must not wait for a learner's code that hangs
            pool.shutdown(wait=False, cancel_futures=True)
            processes.stop_all()
            raise
    return rows


def _mark(submission: Submission, exercise: Exercise, limits: Limits) -> Mark:
    work = submission.work.get(exercise.module.slug, Work())
    if not work.files:
        return Mark(exercise, problem=submission.problem or work.problem)
    try:
        return Mark(exercise, _check(work, exercise, limits))
    except Exception as error:  # whatever one learner's files do, the others get their marks
        said = str(error) if isinstance(error, AgentlabError) else repr(error)
        first = said.partition("\n")[0].rstrip(".")
        return Mark(
            exercise, problem=f"The check broke down: {first}. Try `agentlab check --file`."
        )


def _check(work: Work, exercise: Exercise, limits: Limits) -> list[Verdict]:
    """Check a copy, so that what the code writes beside itself never changes a submission."""
    with tempfile.TemporaryDirectory(prefix="agentlab-", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        for file, content in work.files.items():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).write_bytes(content)
        verdicts = runner.check(
            exercise.module, folder / AGENT, limits.seconds, memory_mb=limits.memory_mb
        )
    return [replace(v, hint=v.hint and v.hint.replace(str(folder), ".")) for v in verdicts]
