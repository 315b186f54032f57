"""Read a module's questions from its `live.py`. site/writing-a-module.md says how to write one."""

from collections.abc import Callable
from dataclasses import dataclass, field

from agentlab import conference, pyfile, settings
from agentlab.course.live import judges
from agentlab.course.live.asking import Heard, crash
from agentlab.course.live.judges import Judge
from agentlab.course.modules import Module
from agentlab.errors import AgentlabError
from agentlab.evals.expected import Expected, Lookup


@dataclass(frozen=True)
class Question:
    text: str
    judge: Judge
    follows: bool = False  # it continues the conversation of the question before
    approve: bool = False  # the reply to "Go ahead?"
    agenda: tuple[str, ...] = ()  # what is on the agenda when the conversation starts
    breaks: bool = False  # the lesson promises a failure, and the judge passes that failure
    scripted_wrong: bool = False  # the practice model is wrong on purpose. A real one must not be.
    remark: Callable[[Heard], str] | None = None  # worth knowing, though it is no fault
    needs: Expected = field(default_factory=Expected)  # it is skipped if data/ makes this unfit


@dataclass(frozen=True)
class Plan:
    questions: list[Question] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # the lesson's others, each with why
    not_judged: str = ""
    skipped: list[tuple[str, str]] = field(default_factory=list)  # unfit questions, each with why


def fact(data: Lookup, text: str, expected: Expected, follows: bool = False) -> Question:
    """Return a question whose answer must be looked up, and must reach the user."""
    return Question(text, judges.graded(data, expected), follows, needs=expected)


def load(module: Module) -> Plan:
    """Return the module's questions, with expected facts from the data as it is now."""
    path = settings.course_file(f"code/{module.slug}/live.py")
    if not path.is_file():
        return Plan()
    data = Lookup(conference.load())
    try:
        file = pyfile.load(path)
        left_out, not_judged = getattr(file, "LEFT_OUT", {}), getattr(file, "NOT_JUDGED", "")
        plan, unfit = Plan([], left_out, not_judged), ""
        for question in file.questions(data):
            unfit = question.needs.unfit or (unfit if question.follows else "")
            if unfit:
                plan.skipped.append((question.text, unfit))
            else:
                plan.questions.append(question)
        return plan
    except (LookupError, ValueError) as error:
        advice = "If you edited data/, it no longer fits the questions. Undo that, or change them."
        raise AgentlabError(f"{crash(error, path)}\n{advice}") from None
    except Exception as error:
        raise AgentlabError(f"{crash(error, path)}\nFix that file, or move it away.") from None
