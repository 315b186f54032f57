"""`agentlab app` in Chromium: `pytest -m browser tests/browser`. No real model is needed.

Each test leaves a screenshot in its temporary folder. `--basetemp` says where that is.
"""

import threading
from urllib.parse import urlsplit

import pytest

from agentlab.course.scripted import ScriptedModel, call
from agentlab.servers.loopback import ChatServer, Refusal, chunk
from tests.app.running import furnish, running

pytestmark = [pytest.mark.live, pytest.mark.browser]


@pytest.fixture
def model(own_settings, monkeypatch, tmp_path):
    model = ScriptedModel()
    monkeypatch.setenv("AGENTLAB_HOME", str(tmp_path / "home"))
    with ChatServer(model.name, model.respond) as server:
        monkeypatch.setenv("AGENTLAB_BASE_URL", server.base_url)
        yield model


@pytest.fixture
def app(browser, model, tmp_path):
    with running(furnish(tmp_path)) as app:
        yield app


@pytest.fixture
def page(browser, app, tmp_path):
    page = browser.new_page(viewport={"width": 1180, "height": 860})
    page.set_default_timeout(60_000)
    urls = []
    page.on("request", lambda request: urls.append(request.url))
    page.goto(f"http://127.0.0.1:{app.ui}")
    yield page
    page.screenshot(path=tmp_path / "page.png")
    page.close()
    assert {urlsplit(url).netloc for url in urls if url[:4] == "http"} == {f"127.0.0.1:{app.ui}"}
    assert not [url for url in urls if "planted" in url]


def ask(page, tab, question):
    page.get_by_role("tab", name=tab, exact=True).click()
    panel = page.get_by_role("tabpanel", name=tab, exact=True)
    panel.get_by_placeholder("Ask a question").fill(question)
    panel.get_by_placeholder("Ask a question").press("Enter")
    return panel


def test_every_tab_on_the_practice_model(page, expect, tmp_path):
    page.get_by_role("combobox").click()
    page.get_by_role("option", name="practice").click()
    expect(page.get_by_text("it is not a language model")).to_be_visible()

    expect(ask(page, "Chat", "My name is Ada.").get_by_text("Raw output")).to_be_visible()
    expect(ask(page, "Chat", "What is my name?")).to_contain_text("Your name is Ada.")
    for tab, folds in (("No thinking", 0), ("Low effort", 1), ("Thinking", 1)):
        panel = ask(page, tab, "What does a tool call look like?")
        expect(panel.get_by_text("Raw output")).to_be_visible()
        expect(panel.get_by_text("Reasoning", exact=True)).to_have_count(folds)
    reasoning = panel.get_by_text("[scripted] Show an example").first
    expect(reasoning).to_be_hidden()
    panel.get_by_text("Reasoning", exact=True).click()
    expect(reasoning).to_be_visible()
    page.screenshot(path=tmp_path / "thinking.png", animations="disabled")

    panel = ask(page, "Tool calling", "Where is lunch?")
    expect(panel.get_by_text('{"topic": "lunch"}', exact=False).first).to_be_visible()
    expect(panel.get_by_text("Raw output")).to_be_visible()
    expect(panel.get_by_text("Round 1")).to_be_visible()
    expect(panel.get_by_role("button", name="Clear")).to_be_visible()


def test_text_streams_and_stays_text(page, model, expect, tmp_path):
    markup = '![a](/planted.png) <img src="/planted.gif"> **bold**'
    go_on = threading.Event()

    def halting():
        yield chunk({"content": f"{markup} First half."})
        go_on.wait(120)
        yield chunk({"content": " Second half."}, "stop")

    def refuse(request):
        raise Refusal(f"Out of cheese. {markup}")

    model.play([call("search_sessions", query=markup)], lambda request: halting(), refuse)
    page.get_by_role("slider", name="Temperature").press("End")
    panel = ask(page, "Tool calling", markup)
    expect(panel).to_contain_text(f"{markup} First half")
    expect(panel.get_by_text("Round 1")).to_be_visible()
    page.screenshot(path=tmp_path / "streaming.png")
    go_on.set()
    expect(panel.get_by_text("Raw output")).to_be_visible()
    expect(panel).to_contain_text("Second half.")
    assert model.requests[0]["temperature"] == 2
    expect(ask(page, "Tool calling", "Again").get_by_text("Out of cheese.")).to_be_in_viewport()
    expect(panel.get_by_placeholder("Ask a question")).to_be_in_viewport()
    expect(panel.locator("img, strong")).to_have_count(0)


def test_another_page_cannot_use_the_api(browser, app, model):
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
