import runpy
import signal
import socket
import sys

import httpx
import psutil
import pytest

from agentlab import cli, extras, pyfile
from agentlab.app import serve
from agentlab.errors import AgentlabError
from tests.app.running import ROOT, free_ports, furnish, running


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(furnish(tmp_path))
    monkeypatch.setattr("agentlab.console.prepare", lambda: None)  # it changes logging for good
    return tmp_path


def last_words(app):
    """The output ends only when the launcher and both of its children are gone."""
    return app.process.communicate(timeout=120)[0]


def test_it_serves_on_loopback_until_another_terminal_stops_it(folder, capsys):
    with running(folder) as app:
        for url in (f"http://127.0.0.1:{app.api}/api/health", f"http://127.0.0.1:{app.ui}"):
            assert httpx.get(url, trust_env=False, timeout=120).status_code == 200
        upgrade = {
            "Connection": "Upgrade",
            "Upgrade": "websocket",
            "Sec-WebSocket-Version": "13",
            "Sec-WebSocket-Key": "A" * 22 + "==",
        }
        for host, status in (("localhost", 101), ("other.invalid", 403)):
            headers = upgrade | {"Host": host}
            with httpx.stream(
                "GET", f"{url}/_stcore/stream", headers=headers, trust_env=False, timeout=120
            ) as response:
                assert response.status_code == status
        sockets = [each for child in app.children for each in child.net_connections()]
        listening = {tuple(each.laddr) for each in sockets if each.status == psutil.CONN_LISTEN}
        assert {("127.0.0.1", app.api), ("127.0.0.1", app.ui)} <= listening
        assert {address for address, _ in listening} == {"127.0.0.1"}
        assert cli.main(["app", "stop"]) == 0
        assert (last_words(app).split()[-1], app.process.returncode) == ("Stopped.", 0)
    assert cli.main(["app", "stop"]) == 0
    assert capsys.readouterr().out.count("not running") == 1


@pytest.mark.parametrize("part", [0, 1])
@pytest.mark.skipif(sys.platform == "win32", reason="a venv adds processes in between")
def test_if_one_part_dies_so_does_the_other(folder, part):
    with running(folder, until="Starting") as app:
        sorted(app.children, key=lambda child: "ui" in child.cmdline())[part].kill()
        assert "code -9" in last_words(app)
        assert app.process.returncode == 2


def test_a_killed_launcher_leaves_nothing_running(folder, capsys):
    with running(folder, until="Starting") as app:
        app.process.kill()
        assert "Traceback" not in last_words(app)
    cli.main(["app", "stop"])
    assert "not running" in capsys.readouterr().out


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl+C cannot be sent to one process")
def test_ctrl_c_is_a_quiet_end(folder):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a child inherits "ignore"
    try:
        with running(folder, until="Starting") as app:
            app.process.send_signal(signal.SIGINT)
            assert last_words(app).endswith("Stopped.\n")
            assert app.process.returncode == 0
    finally:
        signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize(("flag", "other"), [("api", "ui"), ("ui", "api")])
def test_a_taken_port_is_named(folder, capsys, flag, other):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert cli.main(["app", f"--{flag}-port={port}", f"--{other}-port={free_ports()[0]}"]) == 2
    said = capsys.readouterr().err
    assert f"Port {port}" in said
    assert f"--{flag}-port" in said


@pytest.mark.parametrize(
    ("option", "words"), [("--ui-port=8765", "share"), ("--tools=nope", "nope")]
)
def test_a_mistake_starts_nothing(folder, capsys, option, words):
    assert cli.main(["app", option]) == 2
    assert words in capsys.readouterr().err
    assert not (folder / ".agentlab").exists()


def test_streamlit_is_kept_off_the_internet(monkeypatch):
    from streamlit import net_util
    from streamlit.web.server import server_util

    for name in ("get_external_ip", "get_internal_ip"):
        monkeypatch.setattr(net_util, name, lambda: pytest.fail("It looked up an address."))
    flags = []
    monkeypatch.setattr("streamlit.web.cli.main", flags.extend)
    serve._ui(1, 2)
    assert "--browser.gatherUsageStats=false" in flags
    assert not server_util.is_url_from_allowed_origins("http://other.invalid")


def test_a_missing_extra_is_a_message(folder, monkeypatch, capsys):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert cli.main(["app"]) == 2
    assert 'pip install -e ".[app]"' in capsys.readouterr().err
    solution = ROOT / "code/14-app/solution/agent.py"
    with pytest.raises(SystemExit, match="pip install"):
        runpy.run_path(str(solution), run_name="__main__")
    with pytest.raises(AgentlabError, match="pip install"):  # which a check shows as its hint
        pyfile.load(solution)
