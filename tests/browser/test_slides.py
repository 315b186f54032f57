"""The decks, opened from disk in Chromium. They are written alone, with no build of the site."""

import shutil

import pytest

from agentlab.course import modules
from tests.test_slides import LESSON, ROOT, own_module, slides

from course_site import vendor  # isort: skip (the import above puts it on the path)

pytestmark = [pytest.mark.live, pytest.mark.browser]

# Show each slide, and measure every piece of text on it as it is drawn.
FAULTS = """() => Reveal.getSlides().flatMap((slide, index) => {
    Reveal.slide(index, 0, 99);
    const faults = [];
    const texts = document.createTreeWalker(slide.querySelector(".sheet"), NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
        const text = texts.currentNode, range = new Range();
        if (!text.data.trim()) continue;
        range.setStart(text, 0);
        range.setEnd(text, text.data.trimEnd().length);
        const box = range.getBoundingClientRect();
        const size = parseFloat(getComputedStyle(text.parentElement).fontSize) * Reveal.getScale();
        const fits = box.width && box.left >= 0 && box.top >= 0
            && box.right <= 1270 && box.bottom <= 685;  // the slide's number is below
        if (!fits || size < 24) faults.push(`${document.title} ${index + 1}: ${text.data}`);
    }
    return faults;
})"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    out = tmp_path_factory.mktemp("slides") / "USB stick"
    shutil.copytree(ROOT / "site" / "static", out / "_static")
    shutil.copytree(vendor.folder(), out / "_static" / "lab" / "vendor")
    return out


@pytest.fixture
def present(browser, folder):
    """Open a deck. Afterwards, no script may have failed, and nothing may have been missing."""
    context, faults = browser.new_context(viewport={"width": 1280, "height": 720}), []
    page = context.new_page()
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("requestfailed", lambda request: faults.append(request.url))

    def present(module, has_reveal=True):
        page.goto(slides.write(module, folder, has_reveal=has_reveal).as_uri())
        if has_reveal:
            page.wait_for_selector(".reveal.ready")
        return page

    yield present
    context.close()
    assert faults == []


def test_every_slide_fits_and_can_be_read_from_the_back(present):
    found = [
        fault for each in modules.all_modules(ROOT) for fault in present(each).evaluate(FAULTS)
    ]
    assert found == []


def test_what_is_too_large_is_split_and_nothing_is_lost(present, tmp_path):
    rows = [f"row{number}." for number in range(40)]
    cell = f"{'蜂' * 30} {'w' * 90}"
    table = "| A | B |\n|---|---|\n" + "".join(f"| {row} | {cell} |\n" for row in rows)
    wide = f"```text\nleft {'-' * 120}> right\n```"
    lesson = LESSON.replace("## The exercise", f"{table}\n{wide}\n\n## The exercise")
    page = present(own_module(tmp_path, lesson))
    assert page.evaluate(FAULTS) == []
    assert page.locator(".sheet td:first-child").all_text_contents() == rows
    assert "right" in "".join(page.locator(".drawing").all_text_contents())


def test_the_clicker_the_notes_and_the_pdf(present, expect):
    page = present(modules.find("02", ROOT))
    count = page.evaluate("Reveal.getTotalSlides()")
    for key, index in (("PageDown", 1), ("PageDown", 2), ("PageUp", 1), ("PageUp", 0)):
        page.keyboard.press(key)
        assert page.evaluate("Reveal.getIndices().h") == index

    with page.expect_popup() as opened:
        page.keyboard.press("s")
    speaker = opened.value
    notes = speaker.locator(".speaker-controls-notes .value")
    expect(notes).to_contain_text("act it out", timeout=15_000)
    expect(page.locator(".present .notes")).to_be_hidden()
    speaker.keyboard.press("PageDown")  # the clicker works whichever window has the focus
    expect(page.locator("section.present h2")).to_have_text("The problem", timeout=15_000)
    expect(notes).to_contain_text("Dr. Hollis", timeout=15_000)
    speaker.close()

    page.keyboard.press("Home")
    page.add_init_script("window.print = () => window.askedToPrint = true")
    page.get_by_role("link", name="Print").click()
    page.wait_for_function("window.askedToPrint")
    expect(page.locator(".pdf-page")).to_have_count(count)
    assert page.pdf(prefer_css_page_size=True).count(b"/Page\n") == count


def test_without_reveal_the_slides_are_one_page(present, expect, tmp_path):
    page = present(own_module(tmp_path, notes=None), has_reveal=False)
    expect(page.locator(".sheet:visible")).to_have_count(4)
    expect(page.get_by_role("link", name="Print")).to_be_hidden()
