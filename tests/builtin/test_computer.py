"""What the built-in model needs of a computer: a runtime that loads, and the right threads."""

import sys

import psutil
import pytest

from agentlab.cli import main
from agentlab.errors import LLMError
from agentlab.servers import builtin
from agentlab.servers.builtin import cores, runtime

PROBLEM = runtime.problem  # the `hub` fixture replaces it


@pytest.fixture
def broken(tmp_path, monkeypatch):
    """Put a runtime that runs this code in front of the real one, for every child process."""

    def install(code):
        (tmp_path / "xllamacpp.py").write_text(code)
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))
        monkeypatch.setattr(runtime, "problem", PROBLEM)

    return install


def test_the_installed_runtime_loads_even_beside_a_learners_files(tmp_path, monkeypatch):
    (tmp_path / "json.py").write_text("raise SystemExit(1)")
    monkeypatch.chdir(tmp_path)
    assert runtime.problem() is None


@pytest.mark.parametrize(
    ("said", "fix"),
    [
        ("DLL load failed while importing xllamacpp", "vc_redist"),
        ("libgomp.so.1: cannot open shared object file", "libgomp1"),
        ("No module named 'xllamacpp'", "Windows on ARM"),
        ("something new", "something new"),
    ],
)
def test_each_way_of_not_loading_has_its_fix(broken, said, fix):
    broken(f"raise ImportError({said!r})")
    assert fix in runtime.problem()


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such signal")
def test_a_crash_on_an_old_processor_is_survived(broken):
    broken("import signal; signal.raise_signal(signal.SIGILL)")
    assert "AVX2" in runtime.problem()


@pytest.mark.parametrize("command", [["start"], ["model", "pull"], ["model", "use", "granite"]])
def test_nothing_is_downloaded_that_could_not_run(hub, broken, capsys, monkeypatch, command):
    monkeypatch.setenv("AGENTLAB_PROVIDER", "builtin")
    broken("raise ImportError('libgomp.so.1')")
    assert main(command) == 2
    assert "AGENTLAB_PROVIDER=practice" in capsys.readouterr().err
    assert hub.requests == []


def test_a_model_can_still_be_fetched_for_a_bundle(hub, broken):
    broken("raise ImportError('libgomp.so.1')")
    builtin.pull("granite")
    assert (builtin.status("granite").state, hub.tested) == ("stopped", [])


def test_a_server_that_dies_of_it_does_not_blame_the_model(downloaded, broken):
    broken("raise ImportError('libgomp.so.1')")
    with pytest.raises(LLMError, match="libgomp1") as raised:
        builtin.ensure_running(None)
    assert str(downloaded) not in str(raised.value)


@pytest.mark.parametrize(
    ("files", "quotas"),
    [
        ({}, []),
        ({"cpu.max": "max 100000\n"}, []),
        ({"cpu.max": "250000 100000\n"}, [2]),
        ({"a/b/cpu.max": "max 100000\n", "a/cpu.max": "300000 100000\n"}, [3]),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, []),
        ({"cpu/cpu.cfs_quota_us": "400000\n", "cpu/cpu.cfs_period_us": "100000\n"}, [4]),
    ],
)
def test_a_containers_quota_is_found(tmp_path, files, quotas):
    paths = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {**paths, "proc/self/cgroup": "0::/a/b\n"}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert list(cores._quotas(tmp_path)) == quotas


@pytest.mark.parametrize(
    ("platform", "allowed", "quotas", "threads"),
    [
        ("linux", 32, [], 8),
        ("linux", 3, [], 3),
        ("linux", 32, [2], 2),
        ("linux", 32, [0], 1),  # half a core
        ("darwin", 32, [], 4),
    ],
)
def test_the_tightest_limit_sets_the_threads(monkeypatch, platform, allowed, quotas, threads):
    monkeypatch.setattr(psutil, "cpu_count", lambda logical: 16)
    monkeypatch.setattr(psutil.Process, "cpu_affinity", lambda _: range(allowed), raising=False)
    monkeypatch.setattr(cores, "_quotas", lambda root: quotas)
    monkeypatch.setattr(cores.subprocess, "check_output", lambda *_, **__: b"4\n")
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        found = cores.usable()
    assert found == threads
