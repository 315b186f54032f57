"""What each of the page's buttons does."""

import base64
import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from agentlab.browser import disk, program
from agentlab.browser.terminal import Json, Paused, Terminal
from agentlab.classroom.grading import archive, submissions
from agentlab.classroom.grading.work import exercises
from agentlab.classroom.room import failures
from agentlab.course import judge, modules, verdict
from agentlab.course.verdict import Verdict
from agentlab.errors import AgentlabError


def run(job: Json, terminal: Terminal) -> Json:
    module = modules.find(job["slug"])
    with terminal.attached(), suppress(Paused):
        program.run(job["typed"], module.starter, job["settings"], job["seed"])
    saved = disk.saved(job["work"])
    if terminal.question:
        return {"disk": saved, "question": terminal.question, "shown": terminal.written}
    # A traceback, a missing TODO and a tool's bug each end with the place to look at.
    places = re.findall(rf'{module.slug}/starter/(\S+\.py)(?:", line |:)(\d+)', terminal.tail)
    return {"disk": saved, "place": places[-1] if places else None}


def check(job: Json, terminal: Terminal) -> Json:
    def report(verdicts: list[Verdict]) -> None:
        """Tell the page what to show if it has to end this check."""
        ended = verdict.cut_short(verdicts, verdict.out_of_time(job["seconds"]))
        terminal.page.report(json.dumps(_outcome(ended)))

    module = modules.find(job["slug"])
    return _outcome(judge.judge(module, module.starter, report=report))


def _outcome(verdicts: Sequence[Verdict]) -> Json:
    failed = verdict.first_failure(verdicts)
    return {
        "verdicts": [asdict(each) for each in verdicts],
        "failed": failed and asdict(failed) | {"unreadable": failed.id in verdict.UNREADABLE},
        "for_room": failures.for_room(failed) if failed and failed.is_mistake else {},
    }


def pack(job: Json, terminal: Terminal) -> Json:
    if not (started := archive.gather(exercises())):
        raise AgentlabError("You have changed no starter yet, so there is nothing to download.")
    name = archive.checked_name(job["name"])
    path = disk.ROOT / archive.file_for(name)
    archive.write(path, name, started)
    notes = [note for each in started.values() for note in each.notes]
    return {"file": path.name, "zip": base64.b64encode(path.read_bytes()).decode(), "notes": notes}


def unpack(job: Json, terminal: Terminal) -> Json:
    path = Path("work.zip")
    path.write_bytes(base64.b64decode(job["zip"]))
    work = {}
    for slug, files in submissions.to_carry_on(path, exercises()).items():
        try:
            work[slug] = {name: content.decode("utf-8-sig") for name, content in files.items()}
        except UnicodeDecodeError:
            raise AgentlabError(f"A file of {slug} is not UTF-8, so nothing was loaded.") from None
    return {"work": work}


BY_NAME: dict[str, Callable[[Json, Terminal], Json]] = {
    each.__name__: each for each in (run, check, pack, unpack)
}
