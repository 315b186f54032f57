"""Whatever a learner's file does, the check ends with a verdict that says why."""

import itertools
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import dotenv
import httpx
import psutil
import pytest

from agentlab.course import endless, modules, runner
from agentlab.course.judge import judge
from agentlab.course.verdict import first_failure
from agentlab.errors import AgentlabError

IMPORTS = "import httpx; from agentlab import llm"
BODY = {"model": "any", "messages": [{"role": "user", "content": "Hi"}]}
ASK = f"httpx.post(llm.connect().base_url + '/chat/completions', json={BODY})"
KEEPS_ASKING = f"{IMPORTS}\ndef answer(q):\n  while 1:\n    try: {ASK}\n    except: pass"
DEPENDS_ON_THE_PROCESS = {"raised-RecursionError", "exits", "waits-for-input", "asks-on-import"}


@pytest.fixture
def module(workshop, monkeypatch):
    monkeypatch.setattr(endless, "_QUICK_LOOP_SECONDS", 0.05)  # in this process only
    return modules.find("01")


def only_import(module):
    module.checkpoint.write_text(
        "from agentlab.course.checkpoint import todo\ncheck = todo(1)(lambda agent, model: None)"
    )


def check(module, source, timeout=60, **limits):
    module.starter.write_bytes(source if isinstance(source, bytes) else source.encode())
    return runner.check(module, module.starter, timeout, **limits)


def judged(module, source):
    module.starter.write_bytes(source if isinstance(source, bytes) else source.encode())
    return judge(module, module.starter)


@pytest.fixture(params=[check, judged])
def either_way(request):
    return request.param


@pytest.mark.parametrize(
    ("source", "id", "line"),
    [
        ("x = 1\ndef answer(q)\n  pass", "syntax-error", 2),
        ("def answer(q):\n  return eval('1 +')", "raised-SyntaxError", 2),
        ("def answer(q):\n  return 1 / 0", "raised-ZeroDivisionError", 2),
        ("class Mine(KeyError): pass\nraise Mine", "raised-KeyError", 2),
        ("def answer(q): return answer(q)", "raised-RecursionError", 1),
        ("", "name-missing", None),
        ("def answer(): pass", "unusable-TypeError", None),
        ("import sys\nsys.exit(0)", "exits", 2),
        ("def answer(q):\n  return input('> ')", "waits-for-input", 2),
        ("def answer(q):\n  while True: pass", "endless-loop", 2),
        (f"{IMPORTS}\n{ASK}", "asks-on-import", None),
        ("from agentlab import console\nconsole.run(print)", "waits-for-input", 2),
        (KEEPS_ASKING, "request-after-answer", None),
        ("def answer(q): pass".encode("utf-16"), "not-utf-8", None),
        (b"name = 'Tom\xe1s'", "not-utf-8", 1),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_broken_file_is_a_clear_not_yet(module, source, id, line):
    verdicts = judged(module, source)
    assert [each.passed for each in verdicts] == [False] * 3
    assert (verdicts[0].id, verdicts[0].line) == (id, line)
    if id in DEPENDS_ON_THE_PROCESS:
        assert [each.id for each in check(module, source)] == [each.id for each in verdicts]


def test_code_that_ends_the_process_is_told_so(module):
    assert check(module, "import os\nos._exit(0)")[0].id == "ended-the-process"


def test_a_bare_except_cannot_keep_a_loop_going(module, either_way):
    source = "while True:\n  try:\n    while True: pass\n  except: pass"
    verdicts = either_way(module, source)
    assert [each.id for each in verdicts] == ["endless-loop", "not-checked", "not-checked"]
    assert [each.is_mistake for each in verdicts] == [True, False, False]


def test_endless_requests_from_another_file_are_stopped(module, either_way):
    module.starter.with_name("helper.py").write_text(
        KEEPS_ASKING.replace("except", "except Exception")
    )
    assert either_way(module, "from helper import answer")[0].id == "request-after-answer"


def test_the_judge_leaves_the_process_as_it_was(module, workshop, monkeypatch, capfd):
    def state():
        streams = (sys.stdin, sys.stdout, sys.stderr)
        patched = (dotenv.load_dotenv, httpx.HTTPTransport.handle_request, tempfile.gettempdir())
        return dict(os.environ), Path.cwd(), [*sys.path], [*sys.argv], streams, patched

    monkeypatch.setenv("AGENTLAB_PROVIDER", "builtin")
    prelude = (
        "import io, os, sys, tempfile, helper\nprint('noise')\nopen('saved.txt', 'w').close()\n"
        "os.environ['MARK'] = 'set'; sys.stdin = io.StringIO(); os.chdir(tempfile.mkdtemp())\n"
    )
    source, before = prelude + module.solution.read_text(encoding="utf-8"), state()
    for helper, id in (("", None), ("1 / 0", "raised-ZeroDivisionError")):
        module.starter.with_name("helper.py").write_text(helper)
        assert [each.id for each in judged(module, source)] == [id] * 3
        assert state() == before
    assert capfd.readouterr() == ("", "") and not (workshop / "saved.txt").exists()


def test_a_failure_has_values_and_a_summary_without_them(module):
    module.checkpoint.write_text(
        "from agentlab.course.checkpoint import NotYet, expect, todo\n"
        "one = todo(1)(lambda agent, _: expect(0, 'Got {x} in {y}.\\nMore.', 'odd', x=agent.x))\n"
        "two = todo(2)(lambda agent, _: expect(0, f'Got {agent.x}.'))\n"
        "@todo(3)\ndef three(agent, model): raise NotYet('No.')"
    )
    one, two, three = check(module, "x = '{x}'")
    assert (one.id, one.hint, one.values) == ("odd", "Got {x} in {y}.\nMore.", {"x": "{x}"})
    assert one.summary == "Got ... in {y}."
    assert (two.id, two.hint, two.summary) == ("checkpoint-line-3", "Got {x}.", None)
    assert (three.id, three.hint) == ("checkpoint-line-5", "No.")


def test_a_long_sleep_is_stopped(module):
    only_import(module)
    try:
        verdict = check(module, "import time\ntime.sleep(999)", timeout=2)[0]
    except AgentlabError as error:  # a busy machine had not even started the check
        assert "of time" in str(error)
    else:
        assert (verdict.id, verdict.values) == ("out-of-time", {"seconds": "2"})


def test_a_file_saved_on_windows_passes(module):
    source = module.solution.read_text(encoding="utf-8").replace("\n", "\r\n")
    assert all(each.passed for each in judged(module, source.encode("utf-8-sig")))


def test_keys_output_and_files_stay_apart(module, workshop, monkeypatch, capfd):
    monkeypatch.setenv("OPENAI_API_KEY", "secret")
    monkeypatch.setenv("ODDLY_NAMED", "secret")
    monkeypatch.delenv("AGENTLAB_ENV_FILE")
    (workshop / ".env").write_text("AGENTLAB_API_KEY=secret\nGITHUB_TOKEN=secret\n")
    prelude = (
        "import os, sys, dotenv\nfrom agentlab import settings\n"
        "dotenv.load_dotenv(override=True)\n"
        "assert 'secret' not in [*os.environ.values(), *dotenv.dotenv_values().values()]\n"
        "assert settings.get('GITHUB_TOKEN') is None\n"
        "print('noise'); print('noise', file=sys.stderr)\n"
        "(settings.workshop_root() / 'saved.txt').touch()\n"
    )
    verdicts = check(module, prelude + module.solution.read_text(encoding="utf-8"))
    assert [each.hint for each in verdicts] == [None] * 3
    assert capfd.readouterr() == ("", "")
    assert not (workshop / "saved.txt").exists()


def test_an_async_check_sees_hints_and_endless_loops(module):
    module.checkpoint.write_text(
        "from agentlab.course.checkpoint import expect, todo\n"
        "@todo(1)\nasync def one(agent, model): expect(await agent.f() == 2, 'Not two.')\n"
        "@todo(2)\ndef two(agent, model): pass\n"
        "@todo(3)\nasync def three(agent, model): await agent.spin()\n"
    )
    source = (
        "import asyncio\nasync def f(): return 1\n"
        "async def spin():\n  while True:\n    await asyncio.sleep(0)"
    )
    one, two, three = judged(module, source)
    assert (one.hint, two.passed, three.line) == ("Not two.", True, 4)
    assert three.id == "endless-loop"


def test_long_files_and_loops_that_end_are_left_alone(module):
    only_import(module)
    source = (
        "import enum, pydantic\nx = 0\n"
        "for n in range(20_000):\n  if n % 2: continue\n  x += 1\nelse: x += 1\n"
        "class Model(pydantic.BaseModel):\n  while False: pass\n"
        "class Kind(enum.Enum):\n  A = 1\n  while False: pass\n"
        "assert (x, len(Kind)) == (10_001, 1)\n"
    )
    source += "x = 0\n" * 6000  # last: under a trace, Python 3.13 reads past these at each jump
    assert check(module, source)[0].hint is None


@pytest.mark.parametrize(
    ("turns", "asks", "stopped"),
    [
        ([0.00001] * 50_000, False, False),
        ([0.00001] * 150_000, False, True),
        ([0.00001] * 6000 + [60, 0.00001], False, False),  # one turn imports something huge
        ([0.02] * 100, False, False),
        ([0.02] * 200, False, True),
        ([0.02] * 200, True, False),
    ],
    ids=["long", "endless", "one slow turn", "slow", "slow and endless", "asks the model"],
)
def test_when_a_loop_counts_as_endless(turns, asks, stopped, monkeypatch):
    monkeypatch.setattr(endless, "_clock", itertools.accumulate(turns).__next__)
    stops = []
    loop = endless.Loop(5000, itertools.count(step=int(asks)).__next__, lambda: stops.append(1))
    for _ in turns:
        loop.turn()
    assert bool(stops) == stopped


def test_too_much_memory_is_stopped(module):
    only_import(module)
    source = "import time\nkept = b'x' * 320 * 2**20\ntime.sleep(999)"
    assert check(module, source, memory_mb=300)[0].id == "out-of-memory"


def is_gone(pid):
    for _ in range(500):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.02)
    return False


def test_what_the_code_started_ends_with_the_check(module, tmp_path):
    only_import(module)
    source = (
        "import pathlib, subprocess, sys\n"
        "sleep = [sys.executable, '-S', '-c', 'import time; time.sleep(60)']\n"
        "pids = [subprocess.Popen(sleep, start_new_session=apart).pid for apart in (False, True)]\n"
        f"pathlib.Path({str(tmp_path / 'pids')!r}).write_text('%d %d' % tuple(pids))"
    )
    assert check(module, source)[0].passed
    assert [is_gone(int(pid)) for pid in (tmp_path / "pids").read_text().split()] == [True, True]


@pytest.mark.skipif(os.name == "nt", reason="there, closing the console ends them all")
def test_a_check_does_not_outlive_a_killed_parent(module, tmp_path):
    only_import(module)
    note = tmp_path / "pid"
    module.starter.write_text(
        f"import os, pathlib, time\npathlib.Path({str(note)!r}).write_text(str(os.getpid()))\n"
        "time.sleep(60)"
    )
    program = (
        "import sys, tempfile\nfrom agentlab.course import modules, runner\n"
        "tempfile.tempdir = sys.argv[1]\nrunner.check(one := modules.find('01'), one.starter, 300)"
    )
    with subprocess.Popen([sys.executable, "-c", program, tmp_path]) as parent:
        while not (note.exists() and note.read_text()):
            assert parent.poll() is None
            with suppress(subprocess.TimeoutExpired):
                parent.wait(0.05)
        parent.kill()
    assert is_gone(int(note.read_text()))


def test_no_key_is_in_the_environment_that_the_process_began_with(module, monkeypatch):
    only_import(module)
    monkeypatch.setenv("ODDLY_NAMED", "secret")
    source = "import psutil\nassert 'ODDLY_NAMED' not in psutil.Process().environ()"
    assert check(module, source)[0].hint is None


@pytest.mark.parametrize(
    ("extra", "package", "source"),
    [
        ("chess", "chess", "import agentlab.chessgame"),
        ("mcp", "mcp", "import agentlab.mcp"),
        ("app", "fastapi", "import fastapi"),
    ],
)
def test_a_missing_extra_shows_its_install_command(module, extra, package, source):
    module.checkpoint.write_text(f"import sys\nsys.modules[{package!r}] = None\n{source}")
    with pytest.raises(AgentlabError) as raised:
        runner.check(module, module.solution, timeout=300)
    assert f'pip install -e ".[{extra}]"' in str(raised.value)
    assert module.checkpoint.name not in str(raised.value)


def test_a_broken_checkpoint_is_not_blamed_on_the_learner(module):
    module.checkpoint.write_text("import not_installed")
    with pytest.raises(AgentlabError, match=r"test_checkpoint\.py.*not_installed"):
        runner.check(module, module.solution, timeout=300)


def test_advice_cannot_redraw_the_terminal(module):
    advice = runner.Verdict(1, "raised \x1b[2J", 7).advice(module.starter)
    assert advice == "raised \\x1b[2J\ncode/01-hello/starter/agent.py:7"


def test_the_other_todos_are_not_blamed_for_a_file_that_does_not_load(module):
    source = module.solution.read_text(encoding="utf-8").replace("return text", "return text)")
    verdicts = judged(module, source)
    assert [each.id for each in verdicts] == ["not-checked", "syntax-error", "not-checked"]
    assert first_failure(verdicts).todo == 2
