"""A check in the browser gives what it gives in a terminal, and so does a run."""

import os
import runpy
import subprocess
import sys
from contextlib import contextmanager

import pytest

from agentlab.course import starters
from tests.browser.lab import Lab, hosting
from tests.course.test_every_module import ANSWERS, MODULES, ROOT, edited

pytestmark = [pytest.mark.live, pytest.mark.browser]

runpy.run_path(str(ROOT / "site" / "conf.py"))  # which puts the site's own package on the path
from course_site.lab import lacks  # noqa: E402

AFRESH = "python.runPython(AFRESH);"  # in worker.js, after each job
THERE = [module for module in MODULES if not lacks(module)]
every_module = pytest.mark.parametrize("module", THERE, ids=lambda module: module.slug)


@contextmanager
def opened(browser, site, worker=None):
    with hosting(site) as address, browser.new_context() as context:
        if worker:
            script = {"body": worker, "content_type": "text/javascript"}
            context.route("**/worker.js*", lambda route: route.fulfill(**script))
        lab = Lab(context.new_page())
        lab.page.goto(f"{address}modules/01-hello-browser.html")
        lab.wait()
        yield lab


@pytest.fixture(scope="module")
def lab(browser, site):
    with opened(browser, site) as lab:
        yield lab


@pytest.fixture(scope="module")
def warm_lab(browser, site):
    """A page that does not import the package afresh after each check, which takes most time."""
    worker = (site / "_static/lab/worker.js").read_text("utf-8")
    assert worker.count(AFRESH) == 1
    with opened(browser, site, worker.replace(AFRESH, "")) as lab:
        yield lab


def files_with(module, source):
    folder = module.solution.parent
    beside = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*.py")}
    return {name: path.read_text("utf-8") for name, path in beside.items()} | {"agent.py": source}


def run_script(module, path):
    return subprocess.run(
        [sys.executable, path, ANSWERS[module.slug]["question"]],
        env=os.environ | {"AGENTLAB_PROVIDER": "practice", "PYTHONUTF8": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        cwd=ROOT / "code",
    )


def cases(kind):
    return [
        pytest.param(module, case, id=f"{module.slug}-{name}")
        for module in THERE
        for name, case in ANSWERS[module.slug][kind].items()
        if "needs" not in case
    ]


def test_the_core_is_there():
    assert [module.number for module in THERE][:7] == [f"0{n}" for n in range(1, 8)]


@every_module
def test_the_starter_fails_and_the_solution_passes(lab, module):
    verdicts = lab.check(module.slug, {"agent.py": starters.generate(module)})
    assert verdicts[0]["id"] and all(each["hint"] for each in verdicts)
    verdicts = lab.check(module.slug, files_with(module, module.solution.read_text("utf-8")))
    assert [each["hint"] for each in verdicts] == [None] * len(starters.answers(module))


@pytest.mark.parametrize(("module", "case"), cases("wrong"))
def test_a_wrong_answer_gets_its_id(warm_lab, module, case):
    verdicts = warm_lab.check(module.slug, files_with(module, edited(module, case)))
    failed = next(each for each in verdicts if each["id"] not in (None, "not-checked"))
    assert (failed["todo"], failed["id"]) == (case["todo"], case["id"]), failed["hint"]


@pytest.mark.parametrize(("module", "case"), cases("right"))
def test_another_right_answer_passes(warm_lab, module, case):
    verdicts = warm_lab.check(module.slug, files_with(module, edited(module, case)))
    assert [each["hint"] for each in verdicts if each["hint"]] == []


@every_module
def test_a_run_prints_what_a_terminal_does(lab, module):
    question = ANSWERS[module.slug]["question"]
    printed = lab.run(f'python code/{module.slug}/solution/agent.py "{question}"')
    if lab.page.is_visible("#prompt.waiting"):
        printed = lab.run("n")
    in_terminal = run_script(module, module.solution).stdout.replace("[y/N] ", "[y/N] n\n")
    assert [line for line in in_terminal.splitlines() if line not in printed] == []
    assert "[scripted]" in printed
