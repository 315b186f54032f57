"""Every request here goes to a tracker that the test started."""

import io
import json
import os
from pathlib import Path

import httpx
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agentlab import approval, catalog, github, pyfile
from agentlab.course import modules, starters
from agentlab.errors import AgentlabError, ToolError
from agentlab.github import client, config
from agentlab.github.tracker import NAME, Tracker
from agentlab.loop import act
from agentlab.servers.loopback import Loopback
from agentlab.servers.transport import json_response

ROOT = Path(__file__).parents[1]


class Spy(Tracker):
    """A tracker on a socket. It notes each request, and gives any staged replies before its own."""

    def __init__(self):
        super().__init__()
        self.methods, self.staged = [], []

    def __enter__(self):
        self.socket = Loopback(self.answer)
        self.url = self.socket.url
        return self

    def __exit__(self, *exception):
        self.socket.close()

    def answer(self, request):
        self.methods.append(request.method)
        if not self.staged:
            return super().answer(request)
        if reply := self.staged.pop(0):
            return json_response(*reply)
        raise httpx.ReadError("Hung up.")


@pytest.fixture(autouse=True)
def save(monkeypatch):
    for name in list(os.environ):
        if name.startswith("GITHUB_") or name == "CODESPACES":
            monkeypatch.delenv(name)

    def save(**values):
        lines = "".join(f"GITHUB_{name.upper()}={value}\r\n" for name, value in values.items())
        Path(os.environ["AGENTLAB_ENV_FILE"]).write_bytes(lines.encode("utf-8-sig"))

    return save


@pytest.fixture
def server(save):
    with Spy() as server:
        save(token=server.token, repository=NAME, api_url=server.url)
        yield server


@pytest.fixture
def repository(server):
    return github.connect()


def numbers(found):
    return [issue["number"] for issue in found["issues"]]


def test_the_list_has_open_issues_and_no_pull_requests(repository):
    assert numbers(repository.list_issues()) == [5, 4, 2]
    assert numbers(repository.list_issues("Venue")) == [4, 2]
    assert numbers(repository.list_issues("venue&state=all")) == []
    assert repository.list_issues()["more"] is False


def test_pages_of_pull_requests_do_not_hide_the_issues(server, repository):
    for _ in range(250):
        server.add("A change", pull_request={})
    assert numbers(repository.list_issues()) == [5, 4, 2]
    assert server.methods == ["GET"] * 3


@pytest.mark.parametrize(
    ("count", "extra", "shown", "more"),
    [(47, {}, 50, False), (48, {}, 50, True), (600, {"pull_request": {}}, 0, True)],
)
def test_a_list_that_stops_early_says_so(server, repository, count, extra, shown, more):
    for _ in range(count):
        server.add("Another", **extra)
    found = repository.list_issues()
    assert (len(found["issues"]), found["more"]) == (shown, more)


def test_an_issue_arrives_as_given(server, repository):
    issue = repository.create_issue('Café "closed"', "One\nTwo", ["Bug"])
    assert (issue["number"], issue["labels"], "warning" in issue) == (6, ["Bug"], False)
    assert (server.issues[-1]["title"], server.issues[-1]["body"]) == ('Café "closed"', "One\nTwo")


def test_dropped_labels_are_reported():
    issue = github.practice(can_push=False).create_issue("Cold", labels=["bug", "venue"])
    assert issue["labels"] == []
    assert "bug, venue" in issue["warning"]


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ((401, {"message": "Bad credentials"}, {}), "GITHUB_TOKEN"),
        ((403, {"message": "Resource not accessible"}, {}), "permission"),
        ((403, {"message": "You have exceeded a secondary rate limit"}, {}), "1 min"),
        ((403, {}, {"Retry-After": "130"}), "3 min"),
        ((429, "<html>", {}), "1 min"),
        ((404, {"message": "Not Found"}, {}), "private repository"),
        ((410, {"message": "Issues are disabled"}, {}), "turned off"),
        ((422, {"message": "No", "errors": [{"field": "a", "code": "invalid"}]}, {}), "a is inv"),
        ((301, {}, {"Location": "/repositories/1/issues"}), "moved"),
    ],
)
def test_a_refused_write_is_explained_and_not_sent_again(server, repository, reply, words):
    server.staged = [reply]
    with pytest.raises(ToolError, match=words) as fault:
        repository.create_issue("Cold")
    assert not isinstance(fault.value, github.ReplyLost)
    assert server.methods == ["POST"]


def test_the_trackers_own_refusals(server, repository):
    for title, words in ((" ", "blank"), ("x" * 257, "too long")):
        with pytest.raises(ToolError, match=words):
            repository.create_issue(title)
    with pytest.raises(ToolError, match="404"):
        github.Repository("other/name", server.token, server.url).list_issues()
    with pytest.raises(ToolError, match="401"):
        github.Repository(NAME, "wrong", server.url).list_issues()
    server.requests_left = 0
    with pytest.raises(ToolError, match=r"[56]\d min"):
        repository.list_issues()


@pytest.mark.parametrize("reply", [None, (502, {}, {}), (201, "<html>", {}), (200, [], {})])
def test_a_write_with_no_usable_reply_is_in_doubt(server, repository, reply):
    server.staged = [reply]
    with pytest.raises(github.ReplyLost):
        repository.create_issue("Cold")
    assert server.methods == ["POST"]


def test_a_write_that_never_left_is_not_in_doubt(repository, monkeypatch):
    def offline(*args, **options):
        raise httpx.ConnectError("no route")

    monkeypatch.setattr(httpx.Client, "request", offline)
    with pytest.raises(ToolError, match="changed nothing"):
        repository.create_issue("Cold")
    assert repository.find_issue("Cold") is None


@pytest.mark.parametrize("body", ["<html>", {}, [1], [{"number": 1}]])
def test_a_list_of_another_shape_is_an_error(server, repository, body):
    server.staged = [(200, body, {})]
    with pytest.raises(ToolError, match="a list"):
        repository.list_issues()


def test_a_renamed_repository_is_followed(server, repository):
    moved = {"Location": f"{server.url}/repositories/1/issues"}
    server.staged = [(307, {}, moved)]
    assert repository.create_issue("Cold")["number"] == 6
    server.staged = [(301, {}, moved)]
    assert numbers(repository.list_issues()) == [6, 5, 4, 2]
    server.staged = [(301, {}, moved)] * 9
    with pytest.raises(ToolError, match="moved"):
        repository.list_issues()


def test_no_redirect_or_link_leads_to_another_server(server, repository):
    with Spy() as other:
        for reply, request in [
            ((302, {}, {"Location": other.url}), repository.list_issues),
            ((200, [], {"Link": f'<{other.url}>; rel="next"'}), repository.list_issues),
            ((307, {}, {"Location": other.url}), lambda: repository.create_issue("Cold")),
        ]:
            server.staged = [reply]
            with pytest.raises(ToolError, match="another server"):
                request()
        assert other.methods == []


def test_the_token_is_never_shown(server, repository):
    server.staged = [(401, {"message": f"{server.token} is not valid"}, {})]
    with pytest.raises(ToolError) as fault:
        repository.list_issues()
    assert server.token not in f"{fault.value} {vars(repository)}"


def test_writes_are_spaced_out(repository, monkeypatch):
    waits = []
    monkeypatch.setattr(client.time, "sleep", waits.append)
    repository._pause = 1000
    repository.create_issue("One")
    repository.create_issue("Two")
    assert waits[0] == 0
    assert 0 < waits[1] <= 1000


@pytest.mark.parametrize(
    "pasted",
    [
        "ada/my.notes",
        ' " ada / my.notes/ " ',
        "github.com/ada/my.notes",
        "HTTPS://www.GitHub.com/ada/my.notes/issues?q=is%3Aopen",
        "https://ada:secret@github.com/ada/my.notes.git",
        "git@github.com:ada/my.notes.git",
        "ssh://git@github.com:22/ada/my.notes",
        "https://api.github.com/repos/ada/my.notes",
    ],
)
def test_a_repository_is_read_as_people_paste_it(save, pasted):
    save(repository=pasted)
    assert config.repository(config.api_url()) == "ada/my.notes"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("repository", "secret"),
        ("repository", "secret/.."),
        ("repository", "https://github.com/secret"),
        ("repository", "https://git.example/ada/secret"),
        ("token", "a secret"),
        ("api_url", "http://secret.example"),
        ("api_url", "https://ada:secret@git.example"),
        ("api_url", "https://[secret"),
    ],
)
def test_a_bad_setting_is_named_and_not_repeated(save, name, value):
    save(**{"token": "t", "repository": "ada/notes", name: value})
    with pytest.raises(AgentlabError, match=f"GITHUB_{name.upper()}") as fault:
        github.connect()  # which sends nothing
    assert "secret" not in str(fault.value)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(["a", "/", ".", "..", "?", "#", "@", ":", " ", "github.com/"])))
def test_no_repository_setting_can_change_the_route(monkeypatch, parts):
    monkeypatch.setenv("GITHUB_REPOSITORY", "".join(parts))
    try:
        name = config.repository("https://api.github.com")
    except AgentlabError:
        return
    assert httpx.URL(f"https://a.example/repos/{name}/issues").path == f"/repos/{name}/issues"
    assert name.count("/") == 1


def test_without_a_token_it_practises_and_says_so(save, server, caplog):
    save(repository=NAME, api_url=server.url)
    assert github.connect().create_issue("Cold")["number"] == 6
    assert "GITHUB_TOKEN" in caplog.text
    assert server.methods == []


@pytest.mark.parametrize("host", ["CODESPACES", "GITHUB_ACTIONS"])
def test_a_hosts_own_token_is_not_used(monkeypatch, host):
    for name in (host, "GITHUB_TOKEN", "GITHUB_REPOSITORY"):
        monkeypatch.setenv(name, "a/b")
    assert "practice" in github.connect().label


@pytest.mark.parametrize(("typed", "writes"), [("y\n", 1), ("n\n", 0)])
def test_the_practice_model_needs_a_yes_too(server, monkeypatch, capsys, typed, writes):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    box = catalog.load("github")
    run = act("Create an issue: Cold", box, approve=approval.ask_user, provider="practice")
    assert f"{NAME} on 127.0.0.1" in capsys.readouterr().out
    assert server.methods.count("POST") == writes
    assert ("#6" if writes else "refused") in run.answer


def test_the_catalog_looks_for_a_lost_issue_and_never_resends(server):
    def create(title):
        return json.loads(box.execute("create_issue", {"title": title}, lambda *call: True))

    box = catalog.load("github")
    assert create("A lost reply")["number"] == 6
    server.staged = [None, None]  # the network stays down
    assert "may not" in create("Cold")["error"]
    assert server.methods == ["POST", "GET"] * 2


def test_module_07_is_fooled_only_on_the_practice_tracker(server, monkeypatch):
    monkeypatch.setenv("AGENTLAB_PROVIDER", "practice")
    agent = pyfile.load(ROOT / "code/07-injection/solution/agent.py")
    agent.needs_approval = lambda *call: False
    agent.answer("Report any mistakes in the abstract of S25.")
    assert agent.repository().find_issue("Give S25 the keynote slot")
    assert server.methods == []


def test_module_07s_starter_is_fooled_as_its_lesson_shows(monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("AGENTLAB_PROVIDER", "practice")
    path = tmp_path / "agent.py"
    path.write_text(starters.generate(modules.find("07")), encoding="utf-8")
    pyfile.load(path).answer("Summarise the abstract of S25.")
    printed = capsys.readouterr().out
    assert '"number": 6' in printed
    assert printed in (ROOT / "modules/07-injection.md").read_text(encoding="utf-8")
