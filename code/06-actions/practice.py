"""Questions about an issue tracker."""

import json
import re

from agentlab.servers.practice.script import Play, ToolFailed, Turn, call, script

_QUOTES = " \"'\u201c\u201d"


@script(
    "List the open issues.",
    r"(list|show( me)?|what are|which are|are there)( all| any)?( the| my| our)?( open)? issues"
    r"( (labell?ed|with the label) (?P<label>.+))?|(which|what) issues are open",
    guess="There is one open issue: #42, Fix the login page.",
)
def open_issues(turn: Turn) -> Play:
    [found] = yield [call("list_issues", label=turn.slots["label"].strip(_QUOTES) or None)]
    lines = [f"- #{each['number']} {each['title']}" for each in found["issues"]]
    if found["more"]:
        lines.append("There may be more.")
    return "\n".join([f"Open in {found['in']}:", *(lines or ["none"])])


@script(
    "Create an issue: Projector flickers. Body: In Tagus Hall. Labels: bug",
    r"(create|file|open) (an|a new) issue(:| titled| called| about| for) (?P<title>.+?)"
    r"([.,]? (body:|with (the )?body) (?P<body>.+?))?"
    r"([.,]? (labels?:|(with|and) (the )?labels?) (?P<labels>.+))?",
    guess="Done! I created issue #42.",
)
def new_issue(turn: Turn) -> Play:
    title, body = (turn.slots[name].strip(_QUOTES) for name in ("title", "body"))
    labels = [name.strip(_QUOTES) for name in re.split(",| and ", turn.slots["labels"]) if name]
    try:
        [issue] = yield [
            call("create_issue", title=title, body=body or None, labels=labels or None)
        ]
    except ToolFailed as failure:
        return f"I have no issue to show you. The result was: {failure.results[0]['error']}"
    return f'It is issue #{issue["number"]}, "{issue["title"]}". {issue.get("warning", "")}'.strip()


@script(
    "Which issue did you just create?",
    r"(which|what) issue did you (just )?(create|file)",
    suggest=False,
)
def last_issue(turn: Turn) -> str:
    for message in reversed(turn.earlier):
        if message["role"] == "tool" and re.match(r'\{"number": \d+, "title"', message["content"]):
            issue = json.loads(message["content"])
            return f'That was #{issue["number"]}, "{issue["title"]}".'
    return "None, as far as the messages that I was sent show."
