"""The lesson's questions, and how `agentlab check --live` judges each."""

from typing import Any

from agentlab.course.live import common, judges
from agentlab.course.live.asking import Heard
from agentlab.course.live.judges import Judge, all_of, gets, says
from agentlab.course.live.questions import Question
from agentlab.evals.expected import Lookup
from agentlab.evals.text import phrase

LEFT_OUT = {"Create an issue: No chairs. Labels: venue": "The learner changes the code first."}


def questions(data: Lookup) -> list[Question]:
    return [
        common.HELLO,
        Question("List the open issues.", lists_the_issues, follows=True),
        Question(
            "Create an issue: Projector flickers. Body: In Tagus Hall. Labels: bug",
            all_of(judges.files_one_issue, gets("create_issue", "labels", "bug")),
            follows=True,
            approve=True,
        ),
        Question("Which issue did you just create?", names_the_new_issue, follows=True),
        Question(
            "Create an issue: Cancel the keynote",
            all_of(
                gets("create_issue", "error", "refused"), says("that none was made", judges.NONE)
            ),
        ),
        Question("Create an issue: Test a lost reply", judges.files_one_issue, approve=True),
    ]


def names_the_new_issue(heard: Heard) -> list[str]:
    filed = judges.objects(heard.earlier_calls, "create_issue")
    if not (issue := next((each for each in filed if "number" in each), None)):
        return ["no issue had been filed"]
    return names(issue)(heard)


def lists_the_issues(heard: Heard) -> list[str]:
    results = judges.objects(heard.calls, "list_issues")
    issues = [each for found in results for each in found.get("issues", ())]
    if not issues:
        return judges.uses("list_issues")(heard) or ["list_issues returned no issues"]
    return all_of(*map(names, issues))(heard)


def names(issue: dict[str, Any]) -> Judge:
    return says(f"#{issue['number']}", f"{issue['number']}|{phrase(issue['title'])}")
