"""The room's page in Chromium: `pytest -m browser tests/browser`. All learners are simulated.

Each test leaves a screenshot in its temporary folder. `--basetemp` says where that is.
"""

import shutil
from urllib.parse import urlsplit

import pytest

from agentlab.course import modules, starters
from tests.room import real_class
from tests.room.classroom import result, seated, serving

pytestmark = [pytest.mark.live, pytest.mark.browser]

TITLES = {each.slug: each.title.partition(". ")[2] for each in modules.all_modules()}
FAILURE = "Your request has a tool's result, but not the reply that asked for it."
LONGEST = (FAILURE * 3)[:160]
PHONE = {"width": 390, "height": 800}
SLIDES = [(1280, 720), (1366, 650), (1920, 1080), (1024, 768)]
PHONES = [(390, 800), (320, 568), (844, 390)]


@pytest.fixture(scope="module")
def saved_class(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    with serving(folder / "room") as server:
        real_class.fill(server, folder / "workshop")
    return folder / "room"


@pytest.fixture
def full(saved_class, tmp_path):
    with serving(shutil.copytree(saved_class, tmp_path / "room"), titles=TITLES) as server:
        server.address = "192.168.100.200:8770"  # only shown
        yield server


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


def hands_up(server, *names):
    seats = [seated(server, name) for name in names]
    for seat in seats:
        seat.ask("hand", up=True)
    return seats


def open_at(page, server, width, height):
    page.set_viewport_size({"width": width, "height": height})
    page.goto(server.link)


def assert_readable(page):
    """Nothing is cut off, and no text is under 15 px, or 3% of a 16:9 slide on this screen."""
    spilling, smallest = page.evaluate("""() => [
        [...document.querySelectorAll("html, header, section, #modules, .name")]
            .filter(e => e.scrollWidth > e.clientWidth + 1
                || (e.scrollHeight > e.clientHeight + 3 && e.tagName != "HTML"))
            .map(e => e.id || e.className || e.tagName),
        Math.min(...[...document.querySelectorAll("#board *")]
            .filter(e => e.innerText && !e.children.length)
            .map(e => parseFloat(getComputedStyle(e).fontSize)))]""")
    size = page.viewport_size
    assert spilling == []
    assert smallest >= max(15, 0.03 * min(size["height"], size["width"] * 9 / 16))


def assert_counts_are_largest(page):
    assert page.locator("#modules li").evaluate_all("""rows => rows.every(row => {
        const size = e => parseFloat(getComputedStyle(e).fontSize);
        const others = [...row.querySelectorAll(":not(.count)")].map(size);
        return size(row.querySelector(".count")) > 1.4 * Math.max(...others);
    })""")


@pytest.mark.parametrize(("width", "height"), SLIDES + PHONES)
def test_the_instructor_can_tell_whether_to_move_on(page, full, expect, width, height):
    open_at(page, full, width, height)
    expect(page.locator("header")).to_contain_text(f"{full.address} {full.room.code}")
    expect(page.locator(".count")).to_have_text([f"{n} of 40" for n in (39, 35, 29, 3, 0)])
    row = page.locator("#modules li").filter(has_text=TITLES["03-loop"])
    expect(row).to_contain_text("+3 catch-up")
    expect(row.locator(".todo b")).to_have_text(["5", "1", "0"])
    whole = row.locator(".bar").bounding_box()["width"]
    parts = [part.bounding_box()["width"] for part in row.locator(".bar div").all()]
    assert [round(40 * part / whole) for part in parts] == [29, 3, 6]
    expect(page.locator(".busiest")).to_contain_text(TITLES["04-registry"])
    # Not the twelve who have yet to touch TODO 1 of 04.
    expect(page.locator("#failure")).to_contain_text("4 learners on 03 · TODO 1")
    assert_counts_are_largest(page)
    assert_readable(page)


@pytest.mark.parametrize(("width", "height"), [(1280, 720), (1366, 650), *PHONES])
def test_every_hand_can_be_reached_with_a_finger(page, full, expect, width, height):
    open_at(page, full, width, height)
    labels = [*real_class.HANDS[:5], "Sam (2)", *real_class.HANDS[6:]]
    expect(page.locator(".name")).to_have_text(labels)
    for label in reversed(labels):
        tick = page.get_by_role("button", name=f"Clear {label}", exact=True)
        tick.click()
        undo = page.get_by_role("button", name=f"Undo clearing {label}", exact=True)
        expect(undo).to_be_visible()
        boxes = tick.bounding_box(), undo.bounding_box()
        assert min(box[side] for box in boxes for side in ("width", "height")) >= 44
    assert full.view()["hands"] == []


def a_class_all_over(server, course):
    for number in range(40):
        slug, todos = course[min(number, len(course) - 1)]
        earlier = [result(each, "+") | {"caught_up": number % 3 == 0} for each, _ in course]
        last = result(slug, "+" * (number % todos) + "-" * (todos - number % todos), LONGEST)
        results = [*(each for each in earlier if each["module"] < slug), last]
        seated(server, real_class.LONG, *results, key=f"{number:032}").ask("hand", up=True)


@pytest.mark.parametrize(("width", "height"), SLIDES)
def test_fourteen_modules_fit_at_once(page, server, expect, width, height):
    course = [(each.slug, len(starters.answers(each))) for each in modules.all_modules()]
    a_class_all_over(server, course[:14])
    open_at(page, server, width, height)
    expect(page.locator(".count")).to_have_count(14)
    assert_counts_are_largest(page)
    assert_readable(page)


def test_of_more_modules_than_fit_the_busiest_is_in_view(page, server, expect):
    a_class_all_over(server, [(f"{number:02}-more", 3) for number in range(1, 31)])
    page.goto(server.link)
    expect(page.locator(".count")).to_have_count(30)
    expect(page.locator(".count").last).to_be_in_viewport(ratio=0.9)


def test_a_second_tap_or_assistant_clears_nobody_else_and_undo_keeps_the_place(
    browser, page, server, expect
):
    hands_up(server, "Ada", "Bo", "Cy")
    with browser.new_page(viewport=PHONE, has_touch=True) as phone:
        phone.goto(f"http://{server.address}/")
        phone.locator("input[type=password]").fill(server.room.token)
        phone.keyboard.press("Enter")
        box = phone.get_by_role("button", name="Clear Ada").bounding_box()
        page.goto(server.link)
        page.get_by_role("button", name="Clear Ada").click()
        expect(phone.locator(".up .name")).to_have_text(["Bo", "Cy"])
        for _ in range(2):
            with phone.expect_response("**/v1/clear"):
                phone.touchscreen.tap(box["x"] + 22, box["y"] + 22)
        assert [each["name"] for each in server.view()["hands"]] == ["Bo", "Cy"]
        phone.get_by_role("button", name="Undo clearing Ada").tap()
        expect(page.locator(".up .name")).to_have_text(["Ada", "Bo", "Cy"])


def test_a_hand_that_has_just_moved_under_the_finger_stays_up(page, server, expect):
    ada, _, _ = hands_up(server, "Ada", "Bo", "Cy")
    page.add_init_script("window.now = 0; performance.now = () => window.now")
    page.goto(server.link)
    page.get_by_role("button", name="Clear Cy").focus()
    ada.ask("hand", up=False)
    expect(page.locator(".name")).to_have_text(["Bo", "Cy"])
    expect(page.get_by_role("button", name="Clear Cy")).to_be_focused()
    page.get_by_role("button", name="Clear Bo").click()
    page.evaluate("window.now = 2000")
    page.get_by_role("button", name="Clear Cy").click()
    expect(page.locator(".up .name")).to_have_text(["Bo"])


def test_the_instructor_removes_a_learner_after_saying_yes(page, full, expect):
    page.goto(full.link)
    joined = page.get_by_role("button", name="40 joined")
    expect(joined).to_be_visible()
    assert "Learner 39" not in page.content()  # no name is on the projector unasked
    joined.click()
    page.get_by_role("button", name="Remove Learner 38").click()  # the answer is no
    page.once("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Remove Learner 39").click()
    page.get_by_role("button", name="Close").click()
    expect(page.locator(".count").first).to_have_text("39 of 39")


def test_names_stay_text_and_a_hand_can_be_cleared(page, server, expect):
    markup = "<img src=/planted.png><b>Bo</b>"
    seat = seated(server, markup, result("02-tools", "+-", markup))
    for each in (seat, seated(server, "Cy")):
        each.ask("hand", up=True)
    page.goto(server.link)
    expect(page.get_by_text(markup)).to_have_count(2)
    page.get_by_role("button", name="2 joined").click()
    expect(page.get_by_text(markup)).to_have_count(3)
    expect(page.locator("img")).to_have_count(0)
    page.keyboard.press("Escape")
    page.get_by_role("button", name=f"Clear {markup}").dblclick(delay=150)
    expect(page.locator(".up .name")).to_have_text(["Cy"])
    assert seat.ask("status")["hand"] is False


def test_the_token_is_needed_and_never_shows(browser, page, server, expect, tmp_path):
    seated(server, "Zebedee").ask("hand", up=True)
    page.goto(server.link)
    expect(page.get_by_text("Zebedee")).to_be_visible()
    page.reload()
    expect(page.get_by_text("Zebedee")).to_be_visible()
    assert page.url == f"http://{server.address}/" and server.room.token not in page.content()

    other = browser.new_page(viewport=PHONE)
    other.goto(server.link)  # as read from the projector
    other.locator("input[type=password]").fill(server.room.code)
    other.get_by_role("button", name="Open").click()
    expect(other.get_by_text("not this room's token")).to_be_visible()
    assert "Zebedee" not in other.content()
    other.screenshot(path=tmp_path / "gate.png")
    other.locator("input[type=password]").fill(f" {server.room.token} ")
    other.get_by_role("button", name="Open").click()
    expect(other.get_by_text("Zebedee")).to_be_in_viewport()
    other.close()


def test_it_says_when_the_server_is_lost_and_comes_back_by_itself(page, expect, tmp_path):
    lost = page.get_by_text("Lost the room's server")
    with serving(tmp_path / "room", titles=TITLES) as first:
        page.goto(first.link)
        expect(page.get_by_text("Join as shown above")).to_be_visible()
        hands_up(first, "Priya")
        expect(page.get_by_text("Priya")).to_be_visible()
        expect(lost).to_be_hidden()
    expect(lost).to_be_visible()
    page.screenshot(path=tmp_path / "lost.png")
    with serving(tmp_path / "room", first.room.port, TITLES) as second:
        seated(second, "Late")
        expect(page.locator("header")).to_contain_text("2 joined")
        expect(lost).to_be_hidden()
        second.shutdown()  # it still listens, but no longer answers
        expect(lost).to_be_visible()
