"""All that the release documents is still there. surface.toml lists it."""

import importlib
import inspect
import json
import re
import shlex
import subprocess
import sys
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from inspect import Parameter
from pathlib import Path
from pkgutil import resolve_name

import pytest
from fastapi.testclient import TestClient

from agentlab import catalog, github, llm, loop, templates, tools
from agentlab.app import api
from agentlab.chessgame import choose_move
from agentlab.errors import AgentlabError

ROOT = Path(__file__).parents[2]
SURFACE = tomllib.loads(Path(__file__).with_name("surface.toml").read_text(encoding="utf-8"))
NAMES = {
    f"{module}:{name}": promised
    for module, names in SURFACE["names"].items()
    for name, promised in names.items()
}
POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
NAMED = (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
STARRED = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
HELLO = [{"role": "user", "content": "Hello!"}]


def signature(text):
    defaults = {"AgentlabError": AgentlabError, "choose_move": choose_move}
    return inspect.signature(eval(f"lambda {text[1:-1]}: None", defaults))


def breaks(old, new):
    """Yield each way in which a call that fitted the old signature could fail, or change."""
    then, now = list(old.parameters.values()), list(new.parameters.values())
    kept = set()
    for position, before in enumerate(then):
        if before.kind in STARRED:
            same = [each for each in now if each.kind == before.kind]
        elif before.kind == Parameter.POSITIONAL_ONLY:
            same = [each for each in now[position : position + 1] if each.kind in POSITIONAL]
        else:
            same = [each for each in now if each.name == before.name and each.kind in NAMED]
        if not same:
            yield f"{before} is gone"
            continue
        [after] = same
        kept.add(after.name)
        if before.kind in (*POSITIONAL, Parameter.VAR_POSITIONAL) and (
            now.index(after) != position or after.kind == Parameter.KEYWORD_ONLY
        ):
            yield f"{before} has moved"
        if before.default is not Parameter.empty and after.default != before.default:
            yield f"{before} has another default"

    # With **values, any name is the caller's own: a template's variable, or a tool's argument.
    takes_any_name = old.parameters.keys() & {"values", "arguments"} and then[-1].kind in STARRED
    names_before = {each.name for each in then if each.kind in NAMED}
    for each in now:
        if each.name not in kept and each.default is Parameter.empty and each.kind not in STARRED:
            yield f"{each} is new, and required"
        if takes_any_name and each.kind in NAMED and each.name not in names_before:
            yield f"{each} takes a name that was the caller's"


@pytest.mark.parametrize(
    ("old", "new", "fits"),
    [
        ("(a, b=1)", "(a, b=1, c=2, *, d=3)", True),
        ("(a, /, *, b)", "(x, b=1)", True),
        ("(**options)", "(*, model=None, **options)", True),
        ("(a, b=1)", "(a)", False),
        ("(a, b=1)", "(a, c=1)", False),
        ("(a, b=1)", "(a, b=2)", False),
        ("(a, b=1)", "(a, b)", False),
        ("(a, b=1)", "(a, c=2, b=1)", False),
        ("(a, b=1)", "(a, *, b=1)", False),
        ("(a)", "(a, /)", False),
        ("(a)", "(a, *, b)", False),
        ("(*names)", "(first=None, *names)", False),
        ("(a, **options)", "(a)", False),
        ("(self, /, **values)", "(self, **values)", False),
    ],
)
def test_signatures_are_compared_as_a_caller_would_notice(old, new, fits):
    assert (list(breaks(signature(old), signature(new))) == []) is fits


@pytest.mark.parametrize("name", NAMES)
def test_a_name_is_there_and_takes_the_same_calls(name):
    found, promised = resolve_name(name), NAMES[name]
    if promised == "exception":
        assert issubclass(found, BaseException)
    elif promised != "value":
        assert inspect.iscoroutinefunction(found) == promised.startswith("async ")
        old = signature(promised.removeprefix("async "))
        assert list(breaks(old, inspect.signature(found))) == []


@pytest.mark.parametrize(("expression", "names"), SURFACE["attributes"].items())
def test_a_result_has_its_attributes(expression, names, workshop):
    for module in SURFACE["names"]:
        importlib.import_module(module)
    result = eval(expression, dict(vars(sys.modules["agentlab"])))
    assert [name for name in names if not hasattr(result, name)] == []


@pytest.mark.parametrize(("name", "fields"), SURFACE["fields"].items())
def test_a_class_has_its_fields(name, fields):
    found = resolve_name(name)
    assert set(fields) <= {*dir(found), *inspect.signature(found).parameters}


def test_errors_are_caught_by_the_same_except():
    assert llm.LLMError is resolve_name("agentlab.errors:LLMError")
    assert issubclass(llm.LLMError, AgentlabError)
    assert issubclass(github.ReplyLost, resolve_name("agentlab.registry:ToolError"))


def test_the_sets_of_tools_are_there(workshop):
    assert catalog.sets().keys() >= set(SURFACE["tool_sets"])


@pytest.mark.parametrize("line", SURFACE["commands"])
def test_a_command_takes_its_flags(line, agentlab):
    words = shlex.split(line)
    shown = set(re.findall(r"--[a-z-]+", agentlab(words[0], "--help")))
    assert {word for word in words if word.startswith("--")} <= shown
    # One flag that nobody has keeps the command from running. It must be the only complaint.
    assert agentlab(*words, "--never-a-flag", exits=2).rstrip().endswith(": --never-a-flag")


@pytest.mark.parametrize(("script", "flags"), SURFACE["scripts"].items())
def test_a_script_takes_its_flags(script, flags):
    shown = subprocess.check_output([sys.executable, script, "--help"], cwd=ROOT, text=True)
    assert set(flags) <= set(re.findall(r"--[a-z-]+", shown))


@pytest.mark.parametrize("path", SURFACE["paths"])
def test_a_path_is_there(path):
    assert (ROOT / path).exists()


def test_the_make_targets_and_extras_are_there():
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(encoding="utf-8"), re.M)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert set(SURFACE["make"]) <= set(targets)
    assert set(SURFACE["extras"]) <= project["optional-dependencies"].keys()


@pytest.fixture
def app(workshop):
    with TestClient(api.create(tools.TOOLBOX), base_url="http://127.0.0.1") as client:
        yield client


@pytest.mark.parametrize(("route", "fields"), SURFACE["app"]["gets"].items())
def test_the_app_answers_a_get(route, fields, app):
    assert app.get(route).raise_for_status().json().keys() >= set(fields)


@pytest.mark.parametrize("route", SURFACE["app"]["posts"])
def test_the_app_answers_a_post_whole_and_streamed(route, app):
    body = {"message": "Who speaks in S03?", "messages": [{"role": "system", "content": "Hi."}]}
    body |= {"provider": "practice", "temperature": 0, "top_p": 1, "max_tokens": 500}
    reply = app.post(route, json=body).raise_for_status().json()
    assert reply.keys() >= set(SURFACE["app"]["reply"])

    lines = app.post(route, json=body | {"stream": True}).raise_for_status().text.splitlines()
    events = {
        (event := json.loads(line[5:]))["type"]: event for line in lines if line[:5] == "data:"
    }
    assert events["text"]["text"]
    assert events["done"]["answer"] == reply["answer"]
    if route == "/api/tool_call":
        assert events["call"].keys() >= {"id", "round", "name", "arguments"}
        assert events["result"].keys() >= {"id", "round", "name", "result"}


class StandIn(BaseHTTPRequestHandler):
    """Any service that a setting can name. It keeps each request, and answers the known ones."""

    def do_GET(self):
        self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
        self.server.requests.append(self)
        message = {"role": "assistant", "content": "Hi"}
        reply = {
            "completions": {"choices": [{"message": message, "finish_reason": "stop"}]},
            "models": {"data": [{"id": "mine"}]},
            "issues": [],
            "api": {"features": [{"geometry": {"coordinates": [1, 2]}, "properties": {}}]},
        }.get(self.path.partition("?")[0].rpartition("/")[2])
        data = json.dumps(reply).encode()
        self.send_response(404 if reply is None else 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    do_POST = do_HEAD = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(workshop, monkeypatch):
    """A stand-in, and `.set(...)`, which writes the workshop's .env as Notepad would."""

    def write(**settings):
        lines = [f"{name}={value}" for name, value in settings.items()]
        (workshop / ".env").write_text("\n".join(["# Zoë's", *lines]), "utf-8-sig", newline="\r\n")
        for name in settings:
            monkeypatch.delenv(name, raising=False)

    monkeypatch.delenv("AGENTLAB_ENV_FILE")
    monkeypatch.delenv("AGENTLAB_PROVIDER")
    with ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.url, server.requests, server.set = (
            f"http://127.0.0.1:{server.server_port}",
            [],
            write,
        )
        # Were a setting ignored, its request would otherwise go to the real service.
        monkeypatch.setenv("https_proxy", server.url)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("given_as", ["settings", "arguments of chat", "arguments of act"])
def test_each_option_reaches_the_server(server, given_as):
    options = {"provider": "vllm", "base_url": server.url, "model": "mine", "api_key": "made-up"}
    options |= {"temperature": 0.5, "top_p": 0.25, "max_tokens": 77, "tool_choice": "required"}
    options |= {"thinking": "low", "timeout": 30}
    if given_as == "settings":
        server.set(**{f"AGENTLAB_{name.upper()}": value for name, value in options.items()})
        llm.chat(HELLO, tools.SCHEMAS)
    else:
        server.set(AGENTLAB_PROVIDER="practice")
        if given_as == "arguments of chat":
            llm.chat(HELLO, tools.SCHEMAS, **options)
        else:
            loop.act(HELLO, tools, **options)

    sent = server.requests[-1]
    assert sent.headers["Authorization"] == "Bearer made-up"
    for name in ("model", "temperature", "top_p", "max_tokens", "tool_choice"):
        assert sent.body[name] == options[name]
    assert sent.body["chat_template_kwargs"] == {"enable_thinking": True, "low_effort": True}


def test_the_timeout_is_still_read(server):
    server.set(AGENTLAB_PROVIDER="practice", AGENTLAB_TIMEOUT="soon")
    with pytest.raises(llm.LLMError, match="AGENTLAB_TIMEOUT"):
        llm.chat(HELLO)


def test_another_file_of_settings_can_be_named(server, workshop, monkeypatch):
    server.set(AGENTLAB_BASE_URL=server.url, AGENTLAB_MODEL="mine")
    monkeypatch.setenv("AGENTLAB_ENV_FILE", str((workshop / ".env").rename(workshop / "other")))
    server.set(AGENTLAB_PROVIDER="practice")
    assert llm.connect().model == "mine"


@pytest.mark.parametrize("provider", ["ollama", "llamacpp", "lmstudio", "vllm", "custom"])
def test_a_local_provider_is_known(server, provider):
    assert llm.chat(HELLO, provider=provider, base_url=server.url)["content"] == "Hi"


@pytest.mark.parametrize(("provider", "variable"), SURFACE["keys"].items())
def test_a_hosted_provider_gets_its_key(server, provider, variable):
    server.set(**{variable: "made-up"}, ANTHROPIC_WORKSPACE_ID="my-workspace")
    llm.chat(HELLO, provider=provider, base_url=server.url, model="mine")
    headers = " ".join(server.requests[-1].headers.values())
    assert "made-up" in headers
    assert ("my-workspace" in headers) == (provider == "anthropic")


def test_githubs_settings_name_the_repository(server):
    server.set(GITHUB_API_URL=server.url, GITHUB_TOKEN="made-up", GITHUB_REPOSITORY="zoe/desk")
    assert github.connect().list_issues().keys() >= {"in", "issues", "more"}
    assert server.requests[0].path.startswith("/repos/zoe/desk/issues")
    assert "made-up" in server.requests[0].headers["Authorization"]


def test_the_hubs_settings_name_a_mirror(server):
    server.set(HF_ENDPOINT=server.url, HF_TOKEN="made-up")
    with pytest.raises(AgentlabError):  # the stand-in has no models
        templates.load("zoe/model").render(HELLO)
    assert "zoe/model" in server.requests[0].path
    assert "made-up" in server.requests[0].headers["Authorization"]


def test_the_place_and_weather_services_can_be_named(server):
    server.set(AGENTLAB_GEOCODER_URL=f"{server.url}/a", AGENTLAB_WEATHER_URL=f"{server.url}/b")
    catalog.load("weather").execute("get_weather", {"place": "Lisbon"})
    assert [request.path[:3] for request in server.requests] == ["/a/", "/b/"]


def test_the_app_offers_the_providers_that_are_named(app, monkeypatch):
    monkeypatch.setenv("AGENTLAB_APP_PROVIDERS", "ollama,lmstudio")
    assert {"ollama", "lmstudio"} <= set(app.get("/api/health").json()["providers"])
