"""A helper or a solution that does the exercise is noticed by what runs, however it was reached."""

import sys
import threading

import pytest

from agentlab.course import modules, runner
from agentlab.course.judge import judge

MESSAGES = '[{"role": "system", "content": "Hi"}, {"role": "user", "content": q}]'
SOLUTION = "__import__('pathlib').Path(__file__).parent / '..' / 'solution' / 'agent.py'"


@pytest.fixture
def module(workshop):
    return modules.find("01")


def ids(module, source, check=judge):
    module.starter.write_text(source, encoding="utf-8")
    return {each.id for each in check(module, module.starter)}


@pytest.mark.parametrize(
    ("imports", "reply"),
    [
        ("from agentlab.llm import chat as mine", "mine(M)"),
        ("import agentlab.llm", "getattr(agentlab.llm, 'ch' + 'at')(M)"),
        ("import importlib", "importlib.import_module('agentlab.llm').chat(M)"),
        ("from agentlab import llm; kept = [llm.chat]", "kept[0](M)"),
        ("import runpy, agentlab.llm as l", "runpy.run_path(l.__file__)['chat'](M)"),
        ("import beside", "beside.ask(M)"),
        ("from agentlab.loop import act", "act(M, []).messages[-1]"),
        ("import asyncio, agentlab.loop as l", "asyncio.run(l.aact(M, [])).messages[-1]"),
        (
            "from concurrent.futures import ThreadPoolExecutor as Pool; from agentlab import llm",
            "Pool().submit(llm.chat, M).result()",
        ),
    ],
)
def test_a_helper_is_noticed(module, imports, reply):
    module.starter.with_name("beside.py").write_text("from agentlab.llm import chat as ask")
    source = f"{imports}\ndef answer(q):\n  M = {MESSAGES}\n  return {reply}['content']"
    assert ids(module, source) == {"helper-used"}


def test_the_verdict_points_at_the_use_even_if_it_failed(module):
    source = "from agentlab import llm\ndef answer(q):\n  try: llm.chat(0)\n  except: pass"
    module.starter.write_text(source)
    first = runner.check(module, module.starter)[0]
    assert (first.id, first.line) == ("helper-used", 3)
    assert first.values == {"helper": "agentlab.llm.chat"}


@pytest.mark.parametrize(
    "source",
    [
        f"import runpy\nanswer = runpy.run_path(str({SOLUTION}))['answer']",
        f"import runpy\nrunpy.run_path(str({SOLUTION}), run_name='__main__')",
        f"exec(({SOLUTION}).read_text())",
        f"import sys\nsys.path.insert(0, str(({SOLUTION}).parent))\nfrom agent import *",
        f"import subprocess, sys\ndef answer(q): subprocess.run([sys.executable, {SOLUTION}, q])",
        "from pathlib import Path\n"
        "exec((Path(__file__).parents[2] / '02-tools/solution/agent.py').read_bytes())",
    ],
)
def test_a_solution_is_noticed(module, source):
    assert ids(module, source, runner.check) == {"solution-used"}


def test_an_earlier_modules_solution_may_be_used(workshop):
    earlier, module = modules.all_modules()
    extra = f"import runpy\nrunpy.run_path({str(earlier.solution)!r})\n"
    assert ids(module, extra + module.solution.read_text(encoding="utf-8")) == {None}


def test_a_mention_or_an_import_is_no_use(workshop):
    """Importing agentlab.catalog's tools derives their schemas, which is module 02's TODO 1."""
    module = modules.find("02")
    extra = (
        "from agentlab.loop import act  # act(messages, tools)\nimport agentlab.catalog.agenda\n"
    )
    assert ids(module, extra + module.solution.read_text(encoding="utf-8"), runner.check) == {None}


def test_an_answer_may_be_split_over_files(module):
    module.starter.with_name("mine.py").write_bytes(module.solution.read_bytes())
    assert ids(module, "from mine import *") == {None}


def test_a_debuggers_trace_function_is_put_back(module):
    def debugger(*event):
        return None

    before = sys.gettrace(), threading.gettrace()
    sys.settrace(debugger)
    try:
        ids(module, "raise SystemExit")
        assert (sys.gettrace(), threading.gettrace()) == (debugger, before[1])
    finally:
        sys.settrace(before[0])
