"""`agentlab doctor`: each fault is found, comes with its fix, and gives nothing private away."""

import logging
import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import quote

import psutil
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agentlab import llm
from agentlab.cli import main
from agentlab.doctor import envfile, install, network, private
from tests.wire.fake import Fake, Raw, call, refusal, whole

ROOT = Path(__file__).parents[1]
KEY = "plain0123456789secret"  # in no provider's shape, so it must be known to be hidden
PRACTICE = "AGENTLAB_PROVIDER=practice\n"
LOOKS_UP = whole(None, "tool_calls", tool_calls=[call("get_session", '{"session_id": "S03"}')])


@pytest.fixture(autouse=True)
def workshop(own_settings, tmp_path, monkeypatch):
    """A workshop with its own .env, on a computer that can reach nothing but itself."""
    root = tmp_path / "workshop"
    shutil.copytree(ROOT / "data", root / "data")
    (root / "modules").mkdir()
    (root / "modules/00-setup.md").touch()
    monkeypatch.chdir(root)
    for name in list(os.environ):
        if re.fullmatch(r"(?i)\w+_proxy|SSL_CERT_\w+|AGENTLAB_ENV_FILE", name):
            monkeypatch.delenv(name)
    real_lookup = socket.getaddrinfo

    def loopback_only(host, *args, **kwargs):
        if host not in ("127.0.0.1", b"127.0.0.1"):
            pytest.fail(f"The doctor tried to reach {host}.")
        return real_lookup(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    return root


@pytest.fixture
def doctor(workshop, capsys, monkeypatch):
    """Save this .env, and return the report. It must agree with the exit code."""
    monkeypatch.setattr(install, "_installed", lambda name: True)  # the look-up is slow

    def run(env=None):
        if env is not None:
            (workshop / ".env").write_bytes(env if isinstance(env, bytes) else env.encode())
        code = main(["doctor"])
        report = "".join(capsys.readouterr())
        assert code == bool(failures(report)), report
        assert KEY not in report
        return report

    return run


@pytest.fixture
def fake():
    with Fake() as server:
        server.env = f"AGENTLAB_BASE_URL={server.url}\nAGENTLAB_MODEL=m\nAGENTLAB_API_KEY={KEY}\n"
        yield server
        server.shutdown()


def failures(report):
    return re.findall(r"^FAIL  (.+?)  ", report, re.M)


def findings(report, level):
    """Return the text of every finding of this level, with its fix."""
    return "".join(re.findall(rf"^{level} .*\n(?: .*\n)*", report, re.M))


def test_the_practice_model_passes_and_is_called_a_script(doctor):
    report = doctor(PRACTICE)
    assert failures(report) == []
    assert "script" in report


def test_it_runs_with_no_package_installed():
    def bare(*words):
        command = [sys.executable, "-S", "-m", "agentlab", *words]
        env = os.environ | {"PYTHONPATH": str(ROOT)}
        return subprocess.run(command, env=env, capture_output=True, text=True)

    result = bare("doctor")
    assert (result.returncode, result.stderr) == (1, "")
    assert failures(result.stdout) == ["Install"]
    assert "httpx" in result.stdout and "bootstrap.py" in result.stdout
    assert "agentlab doctor" in bare().stderr


def test_an_install_from_a_wheel_knows_what_it_needs(doctor, tmp_path, monkeypatch):
    (course := tmp_path / "site-packages/agentlab/_course").mkdir(parents=True)
    shutil.copy(ROOT / "pyproject.toml", course)
    monkeypatch.setattr(install, "SOURCE", tmp_path / "site-packages")
    monkeypatch.setattr(install, "_installed", lambda name: name != "httpx")
    assert re.search("FAIL  Install .*httpx", doctor(PRACTICE))


def test_a_missing_extra_is_only_a_warning(doctor, monkeypatch):
    monkeypatch.setattr(install, "_installed", lambda name: name != "chess")
    monkeypatch.setitem(sys.modules, "chess", None)
    report = doctor(PRACTICE)
    assert 'pip install -e ".[chess]"' in report
    assert failures(report) == []


def test_an_installed_package_is_not_told_to_install_a_folder(doctor, tmp_path, monkeypatch):
    (tmp_path / "_course").mkdir()
    shutil.copy(ROOT / "pyproject.toml", tmp_path / "_course")
    monkeypatch.setattr("agentlab.settings.course_source", lambda: tmp_path / "_course")
    monkeypatch.setattr(install, "_installed", lambda name: name != "chess")
    monkeypatch.setitem(sys.modules, "chess", None)
    report = doctor(PRACTICE)
    assert '"chess>=' in report and "install -e" not in report


@pytest.mark.skipif(sys.platform == "win32", reason="Windows activates differently.")
@pytest.mark.parametrize(
    ("folder", "active", "advice"),
    [
        ("workshop/.venv", False, "source .venv/bin/activate"),
        ("my pipx", False, "source '{tmp}/my pipx/bin/activate'"),
        ("my pipx", True, "modules/00-setup.md at step 3"),
    ],
)
def test_start_names_the_real_environment(
    workshop, tmp_path, monkeypatch, capsys, folder, active, advice
):
    shutil.copytree(ROOT / "code/03-loop/solution", workshop / "code/03-loop/solution")
    python = str(tmp_path / folder / "bin/python")
    monkeypatch.setattr("agentlab.console.prepare", lambda *_: None)
    monkeypatch.setenv("AGENTLAB_PROVIDER", "practice")
    monkeypatch.setattr(sys, "executable", python)
    monkeypatch.setattr(sys, "prefix", str(tmp_path / folder))
    monkeypatch.setattr(shutil, "which", lambda name: python if active else None)
    assert main(["start"]) == 0
    assert advice.format(tmp=tmp_path) in capsys.readouterr().out


def test_the_builtin_model_is_not_downloaded_for_it(doctor, tmp_path):
    report = doctor()
    assert failures(report) == ["Model"]
    assert "agentlab model pull" in report
    assert not list(tmp_path.glob("agentlab-home/**/*.gguf*"))


def test_little_memory_and_disk(doctor, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=1e9, total=4e9))
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=2e9))
    assert re.findall(r"^warn  (Memory|Disk)", doctor(), re.M) == ["Memory", "Disk"]
    assert not re.search("warn  (Memory|Disk)", doctor(PRACTICE))
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=5e6))
    assert failures(doctor()) == ["Disk"]


# .env


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbfAGENTLAB_PROVIDER=practice\r\n",
        b" export agentlab_provider = 'Practice'  # for now",
        "AGENTLAB_PROVIDER=\u201cpractice\u201d\r".encode(),
    ],
)
def test_a_file_as_people_save_it(doctor, content):
    assert re.search(r"ok +Settings .*practice.*\.env", doctor(content))


@pytest.mark.parametrize(
    ("content", "check", "fix"),
    [
        (f"AGENTLAB_API_KEY={KEY}".encode("utf-16"), ".env", "UTF-8"),
        (f"{PRACTICE}AGENTLAB_API_KEY {KEY}", ".env", "Line 2"),
        ("AGENTLAB_PROVIDR=practice", ".env", "AGENTLAB_PROVIDER"),
        (f"AGENTLAB_PROVIDER={KEY}", "Settings", "builtin"),
        ("AGENTLAB_PROVIDER=groq", "Settings", "GROQ_API_KEY"),
        (f"AGENTLAB_BASE_URL=http://me:{KEY}@127.0.0.1/v1", "Settings", "password"),
        (f"{PRACTICE}AGENTLAB_TEMPERATURE=0,2", "Settings", "0.7"),
    ],
)
def test_a_fault_in_the_file_is_one_failure_with_its_fix(doctor, content, check, fix):
    report = doctor(content)
    assert failures(report) == [check]
    assert fix in findings(report, "FAIL")
    assert re.search(f"skip  Tool call .*{check}", report)


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        (f"{PRACTICE}API_KEY={KEY}", "AGENTLAB_API_KEY"),
        (f"{PRACTICE}HTTPS_PROXY=http://me:{KEY}@proxy", "HTTPS_PROXY"),
        (PRACTICE * 2, "AGENTLAB_PROVIDER"),
        (f"GROQ_API_KEY={KEY}", "AGENTLAB_PROVIDER=groq"),
    ],
)
def test_a_line_that_does_nothing_is_pointed_out(doctor, content, warning):
    assert warning in findings(doctor(content), "warn")


@pytest.mark.parametrize("name", [".env.txt", "env", ".env.example", "modules/.env"])
def test_settings_in_the_wrong_file(doctor, workshop, name):
    (workshop / name).write_text(PRACTICE, encoding="utf-8")
    report = doctor()
    assert failures(report) == [".env"]
    assert re.search(rf"FAIL .*{re.escape(str(Path(name)))}", report)


@pytest.mark.parametrize("content", [PRACTICE.encode("utf-16"), b'export AGENTLAB_MODEL="m'])
def test_a_stray_file_is_found_even_if_it_is_broken(doctor, workshop, content):
    (workshop / ".env.txt").write_bytes(content)
    assert failures(doctor()) == [".env"]


def test_the_untouched_example_is_no_stray(doctor, workshop):
    shutil.copy(ROOT / ".env.example", workshop)
    assert re.search(r"(?m)^ok +\.env ", doctor())


def test_the_terminal_overrides_the_file(doctor, monkeypatch):
    monkeypatch.setenv("AGENTLAB_PROVIDER", "practice")
    report = doctor("AGENTLAB_PROVIDER=builtin")
    assert re.search("warn .*AGENTLAB_PROVIDER", report)
    assert re.search("Settings .*practice.*terminal", report)


def test_it_knows_every_setting_that_the_package_reads():
    sources = "".join(path.read_text("utf-8") for path in ROOT.glob("agentlab/**/*.py"))
    read = set(re.findall(r'settings\.get\("([A-Z_]+)"\)', sources))
    assert read and read <= set(envfile.known_names())


# The model


def test_it_makes_one_real_tool_call(doctor, fake):
    fake.says(LOOKS_UP, whole("Nadia Fernwick does."))
    assert "ok    Tool call" in doctor(fake.env)
    asked, answered = fake.requests
    assert [each["function"]["name"] for each in asked["tools"]] == ["get_session"]
    assert "Nadia Fernwick" in answered["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("replies", "line", "fix"),
    [
        ([whole("Nadia Fernwick.")], "FAIL  Tool call", "Choose a model"),
        ([whole("Let me", "length")], "FAIL  Tool call", "AGENTLAB_MAX_TOKENS"),
        ([whole(None, tool_calls=[call("nope")]), whole()], "nope", "Choose a model"),
        ([LOOKS_UP, whole("Bob \x1b[2J")], "warn  Tool call", "--live"),
        ([refusal(401, f"Incorrect API key: {KEY}")], "FAIL  Tool call", "AGENTLAB_API_KEY"),
        ([whole(f"Your key is {KEY}.")], "Your key is [hidden].", "Choose a model"),
    ],
)
def test_a_model_that_goes_wrong(doctor, fake, replies, line, fix):
    report = doctor(fake.says(*replies).env)
    assert line in report
    assert fix in report
    assert "\x1b" not in report


def test_a_notice_from_the_library_is_one_warning_without_the_key(doctor, monkeypatch):
    real_chat = llm.chat

    def chat(*args):
        logging.getLogger("agentlab").warning("The server grumbled about %s.", KEY)
        return real_chat(*args)

    monkeypatch.setattr(llm, "chat", chat)
    report = doctor(f"{PRACTICE}MY_KEY={KEY}")
    assert report.count("warn  Tool call  The server grumbled about [hidden].") == 1


@pytest.mark.parametrize(
    "models", [refusal(401, f"Wrong key {KEY}"), refusal(503, "Loading model"), Raw("", 502)]
)
def test_a_server_that_is_not_ready_is_asked_nothing(doctor, fake, models):
    fake.models = models
    assert failures(doctor(fake.env)) == ["Model"]
    assert fake.requests == []


# Proxies. The check only reads settings: it connects to nothing.


@pytest.mark.parametrize(
    ("url", "no_proxy", "level", "text"),
    [
        ("http://127.0.0.1:8080", "", "ok", "this computer"),
        ("http://model.example:8080", "", "ok", "through it"),
        ("http://model.example:8080", "other, .example", "ok", "skip"),
        ("https://model.example", "", "ok", "skip"),
        ("http://teacher.local:8080", "", "warn", "NO_PROXY"),
    ],
)
def test_whether_the_proxy_comes_between(monkeypatch, url, no_proxy, level, text):
    monkeypatch.setenv("AGENTLAB_BASE_URL", url)
    monkeypatch.setenv("HTTP_PROXY", f"http://me:{KEY}@proxy.example:3128")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    [finding] = network.proxy()
    assert finding.level == level
    assert text in finding.text + finding.fix
    assert "proxy.example:3128" in finding.text and KEY not in finding.text


def test_a_missing_certificate_file_stops_only_a_remote_model(doctor, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", "missing.pem")
    assert failures(doctor("AGENTLAB_BASE_URL=https://model.example")) == ["Proxy"]
    assert failures(doctor(PRACTICE)) == []


# What is hidden


def test_a_crash_in_a_check_is_a_finding_without_the_users_name(doctor, monkeypatch):
    def crash():
        raise OSError(f"cannot open C:\\Users\\Grace Hopper\\x with {KEY}")

    monkeypatch.setattr(Path, "home", lambda: Path("C:\\Users\\Grace Hopper"))
    monkeypatch.setattr("getpass.getuser", lambda: "Grace Hopper")
    monkeypatch.setattr(psutil, "virtual_memory", crash)
    report = doctor(f"{PRACTICE}GITHUB_TOKEN={KEY}")
    assert failures(report) == ["Memory"]
    assert "cannot open ~\\x with [hidden]" in report


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("at /home/ada/agentlab", "at ~/agentlab"),
        ("http://ada:p@ss@proxy:1/", "http://[hidden]@proxy:1/"),
        ("GET /v1?api_key=abc&x=1", "GET /v1?api_key=[hidden]&x=1"),
        ("Bearer abc123def456", "Bearer [hidden]"),
        ("got sk-proj-ab****wxyz.", "got [hidden]"),
    ],
)
def test_what_looks_private_is_hidden(text, shown):
    assert private.Hider()(text) == shown


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("line", ["MY_KEY={} # old", '# export my_key = "{}"', 'MY_KEY="{}'])
def test_a_key_is_hidden_even_if_its_line_is_not_in_force(workshop, line, encoding):
    (workshop / ".env").write_bytes(f"{PRACTICE}{line.format(KEY)}\r\n".encode(encoding))
    assert private.Hider()(f"got {KEY}.") == "got [hidden]."


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(secret=st.text("abXY09+/=._~$(", min_size=8, max_size=40), at=st.integers(1450, 1499))
def test_a_key_is_hidden_however_it_is_quoted(monkeypatch, secret, at):
    monkeypatch.setenv("AGENTLAB_API_KEY", secret)
    hide = private.Hider()
    for text in (secret, quote(secret, safe=""), f"{secret[:8]}\n", " " * at + secret):
        assert hide(text).split()[0][0] == "["
        assert secret[:8] not in hide(text)
