"""Whatever a learner's file does, the check ends with a verdict that says why."""

import itertools
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from agentlab.course import endless, modules, processes, runner
from agentlab.errors import AgentlabError

ASK = 'llm.chat([{"role": "user", "content": "Hi"}])'


@pytest.fixture
def module(workshop):
    return modules.find("01")


def only_import(module):
    module.checkpoint.write_text(
        "from agentlab.course.checkpoint import todo\ncheck = todo(1)(lambda agent, model: None)"
    )


def check(module, source, timeout=60, **limits):
    module.starter.write_bytes(source if isinstance(source, bytes) else source.encode())
    return runner.check(module, module.starter, timeout, **limits)


@pytest.mark.parametrize(
    ("source", "hint", "line"),
    [
        ("x = 1\ndef answer(q)\n  pass", "Python cannot read your file", 2),
        ("def answer(q):\n  return 1 / 0", "raised ZeroDivisionError", 2),
        ("def answer(q): return answer(q)", "raised RecursionError", 1),
        ("", "has no `answer`", None),
        ("def answer(): pass", "takes 0 positional arguments", None),
        ("import sys\nsys.exit(0)", "exits the program", 2),
        ("import os\ndef answer(q):\n  os._exit(0)", "ended the program", None),
        ("def answer(q):\n  return input('> ')", "waits for someone to type", 2),
        ("def answer(q):\n  while True: pass", "went round and round", 2),
        (f"from agentlab import llm\n{ASK}", "as soon as it is imported", None),
        ("from agentlab import console\nconsole.run(print)", '__name__ == "__main__"', 2),
        (
            f"from agentlab import llm\ndef answer(q):\n  while True:\n    try: {ASK}\n"
            "    except: pass",
            "sent another request",
            None,
        ),
        ("def answer(q): pass".encode("utf-16"), "not saved as UTF-8", None),
        (b"name = 'Tom\xe1s'", "utf-8", 1),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_broken_file_is_a_clear_not_yet(module, source, hint, line):
    verdicts = check(module, source)
    assert [each.passed for each in verdicts] == [False] * 3
    assert hint in verdicts[0].hint
    assert verdicts[0].line == line


def test_a_bare_except_cannot_keep_a_loop_going(module):
    verdicts = check(module, "while True:\n  try: input()\n  except: pass")
    assert "went round and round" in verdicts[0].hint
    assert "had to be stopped in TODO 1" in verdicts[1].hint


def test_a_long_sleep_is_stopped(module):
    only_import(module)
    try:
        hint = check(module, "import time\ntime.sleep(999)", timeout=2)[0].hint
    except AgentlabError as error:  # a busy machine had not even started the check
        assert "ran out of time" in str(error)
    else:
        assert "still running after 2 seconds" in hint


def test_a_file_saved_on_windows_passes(module):
    source = module.solution.read_text(encoding="utf-8").replace("\n", "\r\n")
    assert all(each.passed for each in check(module, source.encode("utf-8-sig")))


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
        "import time\nfrom agentlab.course.checkpoint import expect, todo\n"
        "@todo(1)\nasync def one(agent, model): expect(await agent.f() == 2, 'Not two.')\n"
        "@todo(2)\ndef two(agent, model): time.sleep(0.1)  # so TODO 3 reuses TODO 1's thread\n"
        "@todo(3)\nasync def three(agent, model): await agent.spin()\n"
    )
    source = (
        "import asyncio\nasync def f(): return 1\n"
        "async def spin():\n  while True:\n    await asyncio.sleep(0)"
    )
    one, two, three = check(module, source)
    assert (one.hint, two.passed, three.line) == ("Not two.", True, 4)
    assert "went round and round" in three.hint


def test_long_files_and_loops_that_end_are_left_alone(module):
    only_import(module)
    source = "x = 0\n" * 6000 + (
        "import enum, pydantic\n"
        "for n in range(20_000):\n  if n % 2: continue\n  x += 1\nelse: x += 1\n"
        "class Model(pydantic.BaseModel):\n  while False: pass\n"
        "class Kind(enum.Enum):\n  A = 1\n  while False: pass\n"
        "assert (x, len(Kind)) == (10_001, 1)"
    )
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
    monkeypatch.setattr(time, "thread_time", itertools.accumulate(turns).__next__)
    stops = []
    loop = endless.Loop(5000, itertools.count(step=int(asks)).__next__, lambda: stops.append(1))
    for _ in turns:
        loop.turn()
    assert bool(stops) == stopped


def test_too_much_memory_is_stopped(module):
    only_import(module)
    source = "import time\nkept = b'x' * 320 * 2**20\ntime.sleep(999)"
    assert "more than 300 MB" in check(module, source, memory_mb=300)[0].hint


@pytest.fixture(params=["forked", "as on Windows"])
def either_way(request, monkeypatch):
    if request.param != "forked":
        monkeypatch.setattr(processes, "CAN_FORK", False)


def is_gone(pid):
    for _ in range(500):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.02)
    return False


def test_what_the_code_started_ends_with_the_check(module, either_way, tmp_path):
    only_import(module)
    source = (
        "import pathlib, subprocess, sys\n"
        "sleep = [sys.executable, '-S', '-c', 'import time; time.sleep(60)']\n"
        "pids = [subprocess.Popen(sleep, start_new_session=apart).pid for apart in (False, True)]\n"
        f"pathlib.Path({str(tmp_path / 'pids')!r}).write_text('%d %d' % tuple(pids))"
    )
    assert check(module, source)[0].passed
    assert [is_gone(int(pid)) for pid in (tmp_path / "pids").read_text().split()] == [True, True]


@pytest.mark.skipif(not processes.CAN_FORK, reason="there, closing the console ends them all")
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


def test_one_check_leaves_nothing_for_the_next(module, either_way, workshop):
    only_import(module)
    source = (
        "import os, random, tempfile\nfrom agentlab import settings, tools\n"
        "assert not hasattr(tools, 'mark') and 'MARK' not in os.environ\n"
        "tools.mark = os.environ['MARK'] = 'set'\n"
        "assert settings.workshop_root().samefile(tempfile.gettempdir())\n"
        "raise ValueError(random.random())"
    )
    hints = {check(module, source)[0].hint for _ in range(3 if processes.CAN_FORK else 1)}
    assert len(hints) == (3 if processes.CAN_FORK else 1)
    assert all("raised ValueError" in hint for hint in hints)


def test_no_key_is_in_the_environment_that_the_process_began_with(module, monkeypatch):
    only_import(module)
    monkeypatch.setenv("ODDLY_NAMED", "secret")
    processes.stop_all()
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
    module.checkpoint.write_text(
        "import sys\nfor name in ('agentlab.chessgame', 'agentlab.mcp'): sys.modules.pop(name, 0)\n"
        f"sys.modules[{package!r}] = None\n{source}"
    )
    with pytest.raises(AgentlabError) as raised:
        runner.check(module, module.solution, timeout=300)
    assert f'pip install -e ".[{extra}]"' in str(raised.value)
    assert "did not start" not in str(raised.value)


def test_a_broken_checkpoint_is_not_blamed_on_the_learner(module):
    module.checkpoint.write_text("import not_installed")
    with pytest.raises(AgentlabError, match=r"(?s)not_installed.*not the cause"):
        runner.check(module, module.solution, timeout=300)


def test_advice_cannot_redraw_the_terminal(module):
    advice = runner.Verdict(1, "raised \x1b[2J", 7).advice(module.starter)
    assert advice == "raised \\x1b[2J\ncode/01-hello/starter/agent.py:7"
