"""Grade one submission on Gradescope. The scripts from `gradescope.py` run this."""

import argparse
import json
import sys
from pathlib import Path

from agentlab import storage
from agentlab.classroom.grading import feedback, grader, gradescope, submissions, work
from agentlab.classroom.grading.grader import Mark, Row
from agentlab.errors import AgentlabError
from agentlab.storage import Json


def main(root: Path, try_solutions: bool) -> None:
    assignment = storage.read(root / "source" / gradescope.ASSIGNMENT, gradescope.VERSION)
    limits = grader.Limits(assignment["seconds"], assignment["memory_mb"], at_once=1)
    worth = assignment["points"]
    course = work.exercises(worth, root / "source")
    graded = [each for each in course if each.module.slug in worth]
    if try_solutions:
        grader.require_solutions_pass(graded, limits)
        return
    row = grader.grade_one(submissions.read(root / "submission", course), graded, limits)
    storage.replace(root / "results" / "results.json", json.dumps(results(row)).encode())


def results(row: Row) -> Json:
    """A fault in the upload scores 0 and says why, at once. A fault of ours gives no score."""
    for mark in row.marks:
        answer = row.submission.work.get(mark.exercise.module.slug)
        if mark.problem and answer and answer.files:
            raise AgentlabError(mark.problem)
    problems = dict.fromkeys(mark.problem for mark in row.marks if mark.problem)
    return {
        "score": round(sum(mark.points or 0 for mark in row.marks), 2),
        "output": "\n".join(f"Not graded, so upload it again. {each}" for each in problems),
        "output_format": "text",
        "test_output_format": "text",
        "tests": [test for mark in row.marks for test in _tests(mark)],
    }


def _tests(mark: Mark) -> list[Json]:
    share = round(mark.out_of / len(mark.by_todo), 4)
    return [
        {
            "name": f"{mark.exercise.module.slug} TODO {todo}",
            "score": share if verdict and verdict.passed else 0,
            "max_score": share,
            "status": "passed" if verdict and verdict.passed else "failed",
            "output": "Not graded." if mark.problem else feedback.outcome(verdict),
        }
        for todo, verdict in mark.by_todo.items()
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path)
    parser.add_argument("--try-solutions", action="store_true")
    try:
        main(**vars(parser.parse_args()))
    except AgentlabError as error:
        sys.exit(str(error))
