"""The room's page in Chromium: `pytest -m browser tests/browser`. All learners are simulated.

Each test leaves a screenshot in its temporary folder. `--basetemp` says where that is.
"""

from urllib.parse import urlsplit

import pytest

from agentlab.course import modules, starters
from tests.room.classroom import result, seated, serving

pytestmark = [pytest.mark.live, pytest.mark.browser]

TITLES = {each.slug: each.title.partition(". ")[2] for each in modules.all_modules()}
FAILURE = "Your request has a tool's result, but not the reply that asked for it."
CLASS = [
    *[("01-hello", "++-")] * 2,
    *[("02-tools", "--")] * 4,
    *[("02-tools", "+-", FAILURE)] * 11,
    *[("02-tools", "++")] * 3,
    *[("03-loop", "---")] * 8,
    *[("03-loop", "+--")] * 4,
    *[("03-loop", "++-")] * 2,
    ("03-loop", "+++"),
    *[("04-registry", "----")] * 2,
    ("04-registry", "++--"),
]
FINISHED = [result("01-hello", "+++"), result("02-tools", "++"), result("03-loop", "+++")]


@pytest.fixture
def server(tmp_path):
    with serving(tmp_path / "room", titles=TITLES) as server:
        yield server


@pytest.fixture
def page(browser, tmp_path):
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.set_default_timeout(60_000)
    urls, errors = [], []
    page.on("request", lambda request: urls.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.screenshot(path=tmp_path / "page.png")
    page.close()
    assert {urlsplit(url).hostname for url in urls if url[:4] == "http"} == {"127.0.0.1"}
    assert not errors and not [url for url in urls if "planted" in url]


def fill(server):
    names = {1: "Priya", 6: "Sam", 9: "Zoë Okafor", 22: "Sam"}
    for number, last in enumerate([*CLASS, None, None]):
        results = [*(r for r in FINISHED if r["module"] < last[0]), result(*last)] if last else []
        seat = seated(server, names.get(number, f"Learner {number}"), *results, key=f"{number:032}")
        if number in names:
            seat.ask("hand", up=True)


def assert_readable(page):
    """Nothing is cut off, and no text is lower than 3% of a 16:9 slide on this screen."""
    spilling, smallest = page.evaluate("""() => [
        [...document.querySelectorAll("html, header, section, thead th")]
            .filter(e => e.scrollHeight > e.clientHeight + 1 || e.scrollWidth > e.clientWidth + 1)
            .map(e => e.id || e.tagName),
        Math.min(...[...document.querySelectorAll("#board *")]
            .filter(e => e.innerText && !e.children.length)
            .map(e => parseFloat(getComputedStyle(e).fontSize)))
            / Math.min(innerHeight, innerWidth * 9 / 16)]""")
    assert spilling == [] and smallest >= 0.03


@pytest.mark.parametrize(("width", "height"), [(1280, 720), (1920, 1080)])
def test_a_class_of_forty(page, server, expect, tmp_path, width, height):
    page.set_viewport_size({"width": width, "height": height})
    page.goto(server.link)
    expect(page.get_by_text("Run the command above")).to_be_visible()
    page.screenshot(path=tmp_path / "empty.png")
    fill(server)
    expect(page.locator("header")).to_contain_text("40 joined")
    expect(page.locator("h1:visible")).to_have_text(
        f"agentlab join {server.address} {server.room.code}"
    )
    row = page.get_by_role("row").filter(has_text="Give it tools")
    expect(row.locator("td")).to_have_text(["4", "11", "", "", "3"])
    expect(row).to_contain_text("passed by 21")
    expect(page.locator("#failure")).to_contain_text(f"11 learners on 02 · TODO 2 {FAILURE}")
    expect(page.locator(".name")).to_have_text(["Priya", "Sam", "Zoë Okafor", "Sam (2)"])
    assert_readable(page)


@pytest.mark.parametrize(("width", "height"), [(1280, 720), (1920, 1080), (1024, 768)])
def test_the_most_crowded_page_still_fits(page, server, expect, width, height):
    course = [(each.slug, len(starters.answers(each))) for each in modules.all_modules()]
    for number in range(40):
        slug, todos = course[number % len(course)]
        last = result(slug, "-" * todos, (FAILURE * 3)[:160])
        name = "Maximiliana Wolfeschlegelsteinhausen-Orr"
        seated(server, name, last, key=f"{number:032}").ask("hand", up=True)
    server.address = "192.168.100.200:8770"  # only shown
    page.set_viewport_size({"width": width, "height": height})
    page.goto(server.link)
    expect(page.get_by_text("and 35 more")).to_be_visible()
    expect(page.locator("#others")).to_have_text("25 in 9 other modules")
    assert page.locator("#others").evaluate("e => e.scrollWidth <= e.clientWidth")
    assert_readable(page)


def test_names_stay_text_and_a_hand_can_be_cleared(page, server, expect):
    markup = "<img src=/planted.png><b>Bo</b>"
    seat = seated(server, markup, result("02-tools", "+-", markup))
    for each in (seat, seated(server, "Cy")):
        each.ask("hand", up=True)
    page.goto(server.link)
    expect(page.get_by_text(markup)).to_have_count(2)
    expect(page.locator("section img, section b")).to_have_count(0)
    page.get_by_role("button", name=f"Clear {markup}").dblclick(delay=150)
    expect(page.locator(".name")).to_have_text(["Cy"])
    assert seat.ask("status")["hand"] is False


def test_the_token_is_needed_and_never_shows(browser, page, server, expect, tmp_path):
    seated(server, "Zebedee").ask("hand", up=True)
    page.goto(server.link)
    expect(page.get_by_text("Zebedee")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Zebedee")).to_be_visible()
    assert page.url == f"http://{server.address}/" and server.room.token not in page.content()

    other = browser.new_page(viewport={"width": 390, "height": 800})
    other.goto(server.link)  # as read from the projector
    other.locator("input[type=password]").fill(server.room.code)
    other.get_by_role("button", name="Open").click()
    expect(other.get_by_text("not this room's token")).to_be_visible()
    assert "Zebedee" not in other.content()
    other.screenshot(path=tmp_path / "gate.png")
    other.locator("input[type=password]").fill(f" {server.room.token} ")
    other.get_by_role("button", name="Open").click()
    expect(other.get_by_text("Zebedee")).to_be_in_viewport()
    fill(server)
    expect(other.locator("header")).to_contain_text("41 joined")
    other.screenshot(path=tmp_path / "phone.png")
    assert_readable(other)
    other.close()


def test_it_says_when_the_server_is_lost_and_comes_back_by_itself(page, expect, tmp_path):
    lost = page.get_by_text("Lost the room's server")
    with serving(tmp_path / "room", titles=TITLES) as first:
        fill(first)
        page.goto(first.link)
        expect(page.get_by_text("Priya")).to_be_visible()
        expect(lost).to_be_hidden()
    expect(lost).to_be_visible()
    page.screenshot(path=tmp_path / "lost.png")
    with serving(tmp_path / "room", first.room.port, TITLES) as second:
        seated(second, "Late")
        expect(page.locator("header")).to_contain_text("41 joined")
        expect(lost).to_be_hidden()
        second.shutdown()  # it still listens, but no longer answers
        expect(lost).to_be_visible()
