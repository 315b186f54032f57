"""`agentlab app` in Chromium: `pytest -m browser tests/browser`. No real model is needed.

The tests share one running app. Each leaves a screenshot in its temporary folder, and
`--basetemp` says where that is.
"""

import os
import re
import select
import threading
from contextlib import ExitStack
from types import SimpleNamespace
from unittest.mock import patch
from urllib.parse import urlsplit

import pytest

from agentlab.course.scripted import ScriptedModel, call
from agentlab.servers.loopback import ChatServer, Refusal, chunk
from tests.app.running import free_ports, furnish, running

pytestmark = [pytest.mark.live, pytest.mark.browser]

PATIENCE = 60  # only a broken page makes a test wait this long
LAPTOP, PHONE = {"width": 1366, "height": 650}, {"width": 360, "height": 640}
TOOLS = '''
import time
from pathlib import Path
from agentlab.registry import tool

@tool
def write(name: str) -> None:
    """Make a file."""
    Path(name).touch()

@tool
def wait_for(name: str) -> None:
    """Wait for a file."""
    while not Path(name).exists():
        time.sleep(0.05)
'''


class Provider(ChatServer):
    """A model's server that can come back at the same address."""

    allow_reuse_address = True

    def __init__(self, model, port=0):
        self.port = port
        super().__init__(model.name, model.respond)

    def server_bind(self):
        self.server_address = ("127.0.0.1", self.port)
        super().server_bind()
        self.port = self.server_address[1]


class Hang:
    """A step that says its `words`, if any, and goes on only when its client has left."""

    def __init__(self, words=None):
        self.words, self.began, self.dropped = words, threading.Event(), threading.Event()

    def __call__(self, request):
        self.began.set()
        if self.words:
            yield chunk({"content": self.words})
        if select.select([request.extensions["socket"]], [], [], PATIENCE * 2)[0]:
            self.dropped.set()
        yield chunk({"tool_calls": [{"index": 0, **call("write", name="late")}]}, "tool_calls")


def refusing(words, status=400):
    def step(request):
        raise Refusal(words, status)

    return step


@pytest.fixture(scope="module")
def app(browser, tmp_path_factory):
    folder, (api, ui) = furnish(tmp_path_factory.mktemp("workshop")), free_ports()
    (folder / "my_tools").mkdir()
    (folder / "my_tools" / "files.py").write_text(TOOLS)
    env = {k: v for k, v in os.environ.items() if not re.search("^AGENTLAB_|_API_KEY$", k)}
    env |= {"AGENTLAB_HOME": str(folder / "home"), "AGENTLAB_ENV_FILE": str(folder / ".env")}
    (folder / ".env").write_text("AGENTLAB_PROVIDER=practice\n")
    with ExitStack() as stack:

        def start():
            stack.close()
            with patch.dict(os.environ, env, clear=True):
                stack.enter_context(running(folder, ports=(api, ui)))

        start()
        yield SimpleNamespace(folder=folder, api=api, ui=ui, start_again=start)


@pytest.fixture
def model():
    return ScriptedModel()


@pytest.fixture
def provider(app, model):
    with Provider(model) as server:
        (app.folder / ".env").write_text(f"AGENTLAB_BASE_URL={server.base_url}\n")
        yield server


@pytest.fixture
def page(browser, app, provider, expect, tmp_path):
    page = browser.new_page(viewport=LAPTOP)
    page.set_default_timeout(PATIENCE * 1000)
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    page.goto(f"http://127.0.0.1:{app.ui}")
    expect(status(page)).to_contain_text("ready")
    yield page
    page.screenshot(path=tmp_path / "page.png")
    page.close()
    assert {urlsplit(url).netloc for url in urls if url[:4] == "http"} == {f"127.0.0.1:{app.ui}"}
    assert not [url for url in urls if "planted" in url]


def ask(page, question, tab=None):
    """Return the open tab's panel."""
    if tab:
        page.get_by_role("tab", name=tab).click()
    page.get_by_placeholder("Ask a question").fill(question)
    page.get_by_placeholder("Ask a question").press("Enter")
    return page.get_by_role("tabpanel", name=tab or "Tool calling")


def status(page):
    return page.locator(".st-key-status")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_every_tab_on_the_practice_model(page, expect):
    page.get_by_role("combobox").click()
    page.get_by_role("option", name="practice").click()
    expect(status(page)).to_contain_text("it is not a language model")

    panel = ask(page, "Where is lunch?")  # the page opens on the tab that has tools
    expect(panel).to_contain_text('get_venue_info {"topic": "lunch"}')
    expect(ask(page, "My name is Ada.", "Chat").get_by_text("Raw output")).to_be_visible()
    expect(ask(page, "What is my name?", "Chat")).to_contain_text("Your name is Ada.")
    panel = ask(page, "What does a tool call look like?", "Thinking")
    expect(panel.get_by_text("Raw output")).to_have_count(3)
    expect(panel.get_by_text("Reasoning", exact=True)).to_have_count(2)
    reasoning = panel.get_by_text("[scripted] Show an example").first
    expect(reasoning).to_be_hidden()
    panel.get_by_text("Reasoning", exact=True).first.click()
    expect(reasoning).to_be_visible()


def test_text_streams_and_stays_text_whatever_is_touched_meanwhile(page, model, expect):
    markup = '![a](/planted.png) <img src="/planted.gif"> <b>bold</b> **bold**'
    go_on = threading.Event()

    def halting(request):
        yield chunk({"content": f"{markup} First half."})
        go_on.wait(PATIENCE * 2)
        yield chunk({"content": " Second half."}, "stop")

    model.play([call("search_sessions", query=markup)], halting, "Hello.", refusing(markup))
    panel = ask(page, markup)
    expect(panel).to_contain_text(f"{markup} First half")
    page.get_by_role("slider", name="Temperature").press("End")
    expect(ask(page, "Hello!", "Chat").get_by_text("Raw output")).to_be_visible()
    assert [each.get("temperature") for each in model.requests] == [None, None, 2]
    expect(ask(page, "And then?", "Tool calling")).to_contain_text("And then?")
    go_on.set()
    expect(panel).to_contain_text(f"(HTTP 400): {markup}")
    assert model.requests[-1]["messages"][-2]["content"].endswith("Second half.")
    expect(panel.locator("img, b, strong:text('bold')")).to_have_count(0)


@pytest.mark.parametrize("words", [None, "Let me see what I can do."])
def test_stop_closes_a_hung_request_and_no_tool_starts(page, app, model, expect, words):
    model.play(hang := Hang(words), "Back again.")
    panel = ask(page, "Write it down.")
    expect(panel).to_contain_text(re.compile(r": [1-9]\d* s"))  # a clock, which has moved
    expect(status(page)).to_contain_text("waiting")
    assert hang.began.wait(PATIENCE)
    expect(ask(page, "This one waits for its turn.")).to_contain_text("its turn")
    button(page, "Stop").click()
    expect(panel.get_by_text("Stopped")).to_have_count(2)
    assert hang.dropped.wait(PATIENCE)
    expect(panel).to_contain_text(words[:10] if words else "Write")
    expect(status(page)).to_contain_text("stopped")
    expect(ask(page, "Hello?")).to_contain_text("Back again.")
    assert len(model.requests) == 2
    assert not (app.folder / "late").exists()


def test_stop_admits_a_tool_that_had_started_and_starts_no_other(page, app, model, expect):
    model.play([call("wait_for", name="go"), call("write", name="second")], "Back again.")
    panel = ask(page, "Do both.")
    expect(panel).to_contain_text("Running tools")
    button(page, "Stop").click()
    expect(panel).to_contain_text("may still take effect")
    (app.folder / "go").touch()
    expect(ask(page, "Hello?")).to_contain_text("Back again.")
    assert not (app.folder / "second").exists()


@pytest.mark.parametrize(
    "leave", [lambda page: button(page, "Clear").click(), lambda p: p.reload()]
)
def test_clearing_or_leaving_the_page_closes_the_request_too(page, model, expect, leave):
    model.play(hang := Hang())
    expect(ask(page, "Write it down.")).to_contain_text("Waiting")
    assert hang.began.wait(PATIENCE)
    leave(page)
    assert hang.dropped.wait(PATIENCE)


def test_a_question_is_asked_once_though_the_page_redraws_as_it_is_sent(page, model, expect):
    model.play(Hang(), then="Hello.")
    expect(ask(page, "Keep the page busy.")).to_contain_text("Waiting")
    # A slow browser: Streamlit's timed redraws now fall between Enter and the sending.
    page.evaluate("() => { const set = setTimeout; setTimeout = (f, ms) => set(f, ms || 1000) }")
    expect(ask(page, "Hello!", "Chat").get_by_text("Raw output").first).to_be_visible()
    button(page, "Stop").click()
    expect(button(page, "Stop")).to_be_disabled()
    assert len(model.requests) == 2


def test_the_status_follows_what_just_happened(page, app, model, provider, expect):
    model.play("Up again.", refusing("Bad key.", 401), Hang())
    provider.close()
    ask(page, "Hello?")
    expect(status(page)).to_contain_text("unreachable")
    button(page, "Check again").click()
    expect(status(page)).to_contain_text(provider.base_url)
    with Provider(model, provider.port):
        expect(ask(page, "Hello?")).to_contain_text("Up again.")
        button(page, "Clear").click()
        expect(button(page, "Clear")).to_be_disabled()
        expect(status(page)).to_contain_text(re.compile(f"ready.*{model.name}", re.S))
        # A health check would pass in both of these, since the server still lists its model.
        ask(page, "Hello?")
        expect(status(page)).to_contain_text("refused")
        with (app.folder / ".env").open("a") as settings:
            settings.write("AGENTLAB_TIMEOUT=1\n")
        panel = ask(page, "Hello?")
        expect(status(page)).to_contain_text("not answering")
        expect(panel).not_to_contain_text("AGENTLAB_TIMEOUT")


def test_the_thinking_modes_stand_side_by_side_and_each_ends_by_itself(page, model, expect):
    hang = Hang()

    def by_mode(request):
        mode = request["chat_template_kwargs"]
        if mode["low_effort"]:
            raise Refusal("Out of cheese.")
        return hang(request) if mode["enable_thinking"] else "At once."

    model.play(then=by_mode)
    off, low, full = map(ask(page, "Why?", "Thinking").get_by_test_id("stColumn").nth, range(3))
    expect(off).to_contain_text("Raw output")
    expect(low).to_contain_text("Out of cheese.")
    expect(full).to_contain_text("Waiting")
    assert not hang.dropped.is_set()
    button(page, "Stop").click()
    expect(full).to_contain_text("Stopped")
    expect(off).to_contain_text("At once.")
    assert off.bounding_box()["y"] == low.bounding_box()["y"] == full.bounding_box()["y"]


def test_advice_names_the_pages_own_controls(page, model, expect):
    no_tokens_left = iter([chunk({"reasoning_content": "Hmm"}, "length")])
    model.play(no_tokens_left, "Hello.", refusing("Over the maximum context length."), "Afresh.")
    panel = ask(page, "One")
    expect(panel.get_by_role("alert").last).to_contain_text("Token limit")
    expect(ask(page, "Two")).to_contain_text("Hello.")
    expect(ask(page, "Three")).to_contain_text("maximum context")
    expect(panel.get_by_role("alert").last).to_contain_text("Clear")
    expect(panel).not_to_contain_text("AGENTLAB_")
    button(page, "Clear").click()
    expect(panel).not_to_contain_text("Three")
    expect(ask(page, "Four")).to_contain_text("Afresh.")
    assert len(model.requests[-1]["messages"]) == 2


@pytest.mark.parametrize(("screen", "scheme"), [(LAPTOP, "dark"), (PHONE, "light")])
def test_the_controls_stay_in_view_and_all_can_be_read(page, model, expect, screen, scheme):
    from axe_playwright_python.sync_playwright import Axe

    page.set_viewport_size(screen)
    page.emulate_media(color_scheme=scheme)
    page.reload()
    model.play([call("get_session", session_id="S03")], "A line.\n" * 40, refusing("No."), Hang())
    for question, ending in (("One", "Raw output"), ("Two", "HTTP 400"), ("Three", "Waiting")):
        expect(ask(page, question).get_by_text(ending)).to_be_in_viewport()
    for control in (
        *(button(page, name) for name in ("Stop", "Clear")),
        page.get_by_placeholder("Ask a question"),
        page.get_by_role("tab", name="Thinking"),
    ):
        expect(control).to_be_in_viewport(ratio=1)
    colour = page.get_by_test_id("stApp").evaluate("app => getComputedStyle(app).backgroundColor")
    assert (int(re.findall(r"\d+", colour)[0]) < 128) == (scheme == "dark")
    page.set_viewport_size({"width": 1366, "height": 2400})  # axe judges only what is in view
    contrast = Axe().run(page, options={"runOnly": ["color-contrast"]}).response
    assert contrast["passes"]
    assert not [node["html"] for fault in contrast["violations"] for node in fault["nodes"]]


def test_after_a_restart_the_page_says_that_the_conversation_is_gone(page, app, model, expect):
    model.play("Hello, Ada.", "Who?")
    panel = ask(page, "I am Ada.")
    expect(panel.get_by_text("Raw output")).to_be_visible()
    app.start_again()
    expect(panel.get_by_text("conversation is gone")).to_be_visible()
    expect(panel).not_to_contain_text("Ada")
    expect(ask(page, "Who am I?")).to_contain_text("Who?")
    expect(panel.get_by_text("conversation is gone")).to_be_hidden()


def test_another_page_cannot_use_the_api(browser, app, model, provider):
    model.play(then="This must not be asked for.")
    page = browser.new_page()
    page.goto(f"http://127.0.0.1:{app.ui}/_stcore/health")  # any page from another origin
    url = f"http://127.0.0.1:{app.api}/api/chat"
    with page.expect_response(url) as sent:
        page.evaluate(
            "url => fetch(url, {method: 'POST', mode: 'no-cors', body: '{\"message\": \"Hi\"}'})"
            ".catch(() => {})",
            url,
        )
    assert (sent.value.status, model.requests) == (403, [])
    page.close()
