"""Partials and callable objects are tools, and the keys that a tool holds stay hidden."""

import asyncio
import functools
import json
import traceback
from dataclasses import dataclass
from functools import partial
from urllib.parse import urlencode

import pytest
from pydantic import BaseModel

from agentlab.errors import AgentlabError
from agentlab.registry import Toolbox, ToolError, discover, tool

KEY = "made-up/key"


def tide(account: str, port: str, days: int = 1):
    """Tell the tide.

    Args:
        account: Who pays.
        port: Where.
    """
    return [account == KEY, port, days]


async def later(account: "NeverImported", port: str, days: int = 1):  # noqa: F821
    """Tell the tide."""
    return tide(account, port, days)


class Harbour:
    def tide(self, account: str, port: str, days: int = 1):
        """Tell the tide."""
        return tide(account, port, days)


@dataclass
class Tide:
    api_key: str = KEY

    def __call__(self, port: str, days: int = 1):
        """Tell the tide."""
        return tide(self.api_key, port, days)


class Described:
    """Tell the tide."""

    async def __call__(self, account, /, port: str, days: int = 1):
        return tide(account, port, days)


def logged(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        return function(*args, **kwargs)

    return wrapper


def by_hand():
    """Return `tide` with a schema that lists the argument to be bound."""
    return tool(json.loads(json.dumps(tool(tide).schema)))(tide)


def only(function, arguments, **options):
    box = Toolbox([function])
    return json.loads(box.execute(box.schemas[0]["function"]["name"], arguments, **options))


@pytest.mark.parametrize(
    "function",
    [
        partial(tide, KEY),
        partial(tide, account=KEY),
        partial(functools.update_wrapper(partial(tide, KEY), tide)),
        functools.update_wrapper(partial(tide, account=KEY), tide),
        partial(later, KEY),
        partial(Harbour().tide, KEY),
        partial(Harbour.tide, Harbour(), KEY),
        partial(tool(tide), KEY),
        partial(by_hand(), account=KEY),
        partial(logged(tide), KEY),
        logged(functools.update_wrapper(partial(tide, account=KEY), tide)),
        partial(functools.cache(tide), KEY),
        tool(tool(partial(tide, KEY))),
        Tide(),
        partial(Described(), KEY),
    ],
    ids=range(15),
)
def test_what_is_bound_is_used_but_never_shown_or_overridden(function):
    [schema] = Toolbox([function]).schemas
    assert schema["function"]["description"] == "Tell the tide."
    assert list(schema["function"]["parameters"]["properties"]) == ["port", "days"]
    assert KEY not in json.dumps(schema) and "account" not in json.dumps(schema)
    assert only(function, {"port": "Porto", "days": "2"}) == [True, "Porto", 2]
    assert "no argument" in only(function, {"port": "Porto", "account": "mine"})["error"]


def test_a_function_that_takes_any_argument_cannot_be_given_a_bound_one():
    def fetch(host, **options):
        return options

    bound = partial(fetch, "there", token="ours")
    assert only(bound, {"page": 2}) == {"token": "ours", "page": 2}
    assert all("no argument" in only(bound, {name: "x"})["error"] for name in ("host", "token"))


def test_a_guard_stays_under_a_partial_or_in_an_object():
    class Sender:
        @tool(needs_approval=True)
        def __call__(self, port: str):
            return port

    guarded = partial(tool(tide, needs_approval=True), KEY)
    for function in (guarded, tool(guarded), partial(tool(guarded), days=2), Sender()):
        assert "needs approval" in only(function, {"port": "Porto"})["error"]
        assert "Porto" in only(function, {"port": "Porto"}, approve=lambda *_: True)


def test_an_async_one_runs_on_the_callers_event_loop():
    class Loop:
        async def __call__(self, unused: int = 0):
            return id(asyncio.get_running_loop())

    async def main():
        for function in (Loop(), partial(tool(Loop()), 1)):
            found = await Toolbox([function]).aexecute("Loop", {})
            assert int(found) == id(asyncio.get_running_loop())

    asyncio.run(main())


@pytest.mark.parametrize("function", [tide, by_hand()])
def test_two_partials_of_one_function_can_be_named_apart(function):
    porto, faro = (partial(function, KEY, port) for port in ("Porto", "Faro"))
    faro.__name__, faro.__doc__ = "faro", "The tide in Faro."
    assert json.loads(Toolbox([porto, faro]).execute("faro", {})) == [True, "Faro", 1]


def test_a_dropped_in_file_may_bind_a_function_from_elsewhere(tmp_path):
    (tmp_path / "short.py").write_text(
        "import functools, textwrap\nfrom agentlab.registry import tool\n"
        "short = tool(functools.partial(textwrap.shorten, width=9))\n"
    )
    assert discover(tmp_path).execute("shorten", {"text": "One two three"}) == '"One [...]"'


@pytest.mark.parametrize(
    "functions",
    [
        [partial(tide, KEY), partial(tide, account=KEY)],
        [partial(tide, nothing=KEY)],
        [partial(tide, KEY, KEY, KEY, KEY)],
        [partial(lambda account: 1, KEY)],
        [partial(max, KEY)],
        [Tide(), Tide()],
        [Tide().__call__, Tide().__call__],
    ],
    ids=range(7),
)
def test_a_refusal_never_shows_what_is_bound(functions):
    with pytest.raises(AgentlabError) as refusal:
        Toolbox(functions)
    assert KEY not in "".join(traceback.format_exception(refusal.value))


@pytest.mark.parametrize("kind", [ValueError, ToolError])
def test_an_error_inside_the_tool_never_shows_it_either(kind, caplog, monkeypatch):
    monkeypatch.setattr("agentlab.schema.running.log.propagate", True)

    def fetch(login=None, token=None):
        raise kind(f"401 for /tide?{urlencode({'k': KEY})}, as {KEY!r}")

    class Client(Tide):
        def __call__(self):
            fetch()

    def by_default(password: str = KEY):
        fetch()

    logins = [KEY, {"Authorization": f"Bearer {KEY}"}, Tide()]
    for function in (*(partial(fetch, login) for login in logins), Client(), by_default):
        error = only(function, {})["error"]
        assert "401" in error and "made-up" not in error + caplog.text
    assert kind is ToolError or __file__ in caplog.text


def test_bound_data_can_still_be_named_in_an_error():
    def choose(ports, port: str):
        raise ToolError(f"Try {ports[0]}.")

    assert only(partial(choose, ["Lisbon"]), {"port": "x"}) == {"error": "Try Lisbon."}


def test_a_key_is_never_offered_as_a_default():
    class Login(BaseModel):
        password: str = "hidden-1"
        extra: dict = {"X-Key": "hidden-2"}

    @dataclass
    class Undescribed:
        secret: str = "hidden-3"

        def __call__(self):
            pass

    def fetch(
        login: Login | None = None,
        api_key: str = "hidden-4",
        accessToken="hidden-5",
        pin: int = 975310,
        a: str = "sk-hidden",
        b: str = "0123456789abcdef0123",
        c: str = "postgres://me:hidden@db/x",
        max_tokens: int = 50,
        author: str = "Ada",
    ):
        return api_key

    offered = json.dumps(Toolbox([fetch, Undescribed()]).schemas)
    assert not any(secret in offered for secret in ("hidden", "975310", "0123456789"))
    assert '"default": 50' in offered and '"default": "Ada"' in offered
    assert only(fetch, {}) == "hidden-4"
