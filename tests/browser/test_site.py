"""The built site, opened from disk in Chromium: `pytest -m browser tests/browser/test_site.py`.

The axe checks leave screenshots in their temporary folders. `--basetemp` says where those are.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
import tomllib
from functools import partial
from html.parser import HTMLParser
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from agentlab.course import modules, starters
from scripts import lessons
from tests.browser.conftest import build

pytestmark = [pytest.mark.live, pytest.mark.browser]

ROOT = Path(__file__).resolve().parents[2]
SCREENS = {"desktop": (1440, 900), "projector": (1024, 768), "phone": (360, 740)}
KINDS = [
    "index.html",
    "modules/03-loop.html",
    "solutions/03-loop.html",
    "code/03-loop/diff.html",
    "code/02-tools/starter/agent.py.html",
    "site/choosing-a-model.html",
    "site/commands.html",
    "search.html?q=knitting",
    "search.html?q=KeyError",
    "site/troubleshooting.html#see-keyerror",
]
PASTES = tomllib.loads(Path(__file__).with_name("pasted_errors.toml").read_text("utf-8"))["paste"]


@pytest.fixture
def visit(browser, site):
    """Open a page. Afterwards, no script may have failed and no request may have left the site."""
    contexts, faults = [], []

    def on_request(request):
        if not request.url.startswith((f"{site.as_uri()}/", "data:")):
            faults.append(f"left the folder: {request.url}")

    def on_failure(request):
        if request.failure != "net::ERR_ABORTED":  # that is only the test going to its next page
            faults.append(f"{request.failure}: {request.url}")

    def visit(name, screen="desktop", **options):
        width, height = SCREENS[screen]
        size = {"width": width, "height": height}
        contexts.append(browser.new_context(viewport=size, reduced_motion="reduce", **options))
        page = contexts[-1].new_page()
        page.on("request", on_request)
        page.on("requestfailed", on_failure)
        page.on("pageerror", lambda error: faults.append(f"{page.url}: {error}"))
        page.goto(f"{site.as_uri()}/{name}")
        return page

    yield visit
    for context in contexts:
        context.close()
    assert faults == []


def tab_to(page, target):
    for _ in range(200):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail(f"Tab never reached {target}")


def recording(slug):
    """Return the run that the lesson shows first: the real one, if there is one."""
    path = min(ROOT.glob(f"site/recordings/{slug}.*"), key=lambda path: "scripted" in path.name)
    return json.loads(path.read_text(encoding="utf-8"))


class Links(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.ids, self.links, self.assets = set(), set(), set()
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        self.ids.add(attrs.get("id"))
        if address := attrs.get("href") or attrs.get("src"):
            (self.links if tag == "a" else self.assets).add(address)


def test_it_builds_without_a_warning(built):
    _, result = built
    assert (result.returncode, result.stderr) == (0, "")


def test_every_internal_link_and_asset_is_there(site):
    pages = {path: Links(path) for path in site.rglob("*.html")}
    broken = []
    for path, page in pages.items():
        for address in page.links | page.assets:
            url = urlsplit(address)
            if url.scheme and address not in page.assets:
                continue
            target = (path.parent / unquote(url.path)).resolve() if url.path else path
            there = not url.netloc and target.is_file() and site in target.parents
            if not there or (url.fragment and unquote(url.fragment) not in pages[target].ids):
                broken.append(f"{path.relative_to(site)}: {address}")
    assert len(pages) > 100
    assert broken == []


def test_every_lesson_and_manual_page_is_in_the_sidebar(site):
    sources = [*ROOT.glob("modules/*.md"), *ROOT.glob("site/*.md")]
    wanted = {f"{path.parent.name}/{path.stem}.html" for path in sources} - {"site/index.html"}
    assert wanted <= Links(site / "search.html").links


def test_no_page_scrolls_sideways_and_every_diagram_can_be_read(visit, site):
    page = visit("index.html")
    too_wide = """() => {
        document.querySelectorAll("details").forEach((each) => each.open = true);
        const diagrams = [...document.querySelectorAll(".diagram pre")];
        const tiny = diagrams.filter((each) => parseFloat(getComputedStyle(each).fontSize) < 12);
        const boxes = [document.documentElement, ...document.querySelectorAll(".steps")];
        if (innerWidth > 1000) boxes.push(...diagrams);
        const wide = boxes.filter((each) => each.scrollWidth > each.clientWidth);
        return [...tiny, ...wide].map((each) => each.tagName);
    }"""
    found = []
    for path in sorted(site.rglob("*.html")):
        text = path.read_text(encoding="utf-8")
        is_source = path.suffixes != [".html"] and path != site / KINDS[4]  # one stands for all
        if is_source or 'http-equiv="refresh"' in text:
            continue
        page.goto(path.as_uri())
        for screen, (width, height) in SCREENS.items():
            page.set_viewport_size({"width": width, "height": height})
            found += [(str(path.relative_to(site)), screen, tag) for tag in page.evaluate(too_wide)]
    assert found == []


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("screen", SCREENS)
def test_axe_finds_nothing(visit, site, tmp_path, screen, scheme):
    from axe_playwright_python.sync_playwright import Axe

    page = visit(KINDS[0], screen, color_scheme=scheme)
    found = []
    for number, name in enumerate(KINDS):
        page.goto(f"{site.as_uri()}/{name}")
        if name.startswith("search"):
            page.wait_for_selector(".search .context")
        page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
        for last in page.locator(".steps-track button:last-child").all():
            last.dispatch_event("click")
        page.screenshot(path=tmp_path / f"{number}.png")
        options = {"preload": False}  # axe would fetch the style sheets, which file:// forbids
        for fault in Axe().run(page, options=options).response["violations"]:
            found += [f"{name} {fault['id']}: {node['html'][:120]}" for node in fault["nodes"][:3]]
    assert not found, "\n".join(found)


def test_the_front_page_says_it_all_in_one_screen(visit, expect):
    page = visit("index.html")
    for part in (".facts", ".terminal", ".course-map > :first-child"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    run = recording("02-tools")
    expect(page.locator(".terminal pre")).to_contain_text(run["answer"])
    expect(page.locator(".terminal figcaption")).to_contain_text(run["model"])


@pytest.mark.parametrize("slug", ["02-tools", "03-loop"])
def test_the_keyboard_steps_through_the_recorded_run(visit, expect, slug):
    run, page = recording(slug), visit(f"modules/{slug}.html#step-through-a-run")
    steps = page.locator(".steps").first
    expect(steps.locator(".steps-model")).to_contain_text(run["model"])
    tab_to(page, steps.get_by_role("button", name="Next"))
    authors = {"system": "Our code", "user": "You", "assistant": "The model", "tool": "Our code"}
    before = 0
    for number, request in enumerate(run["requests"], 1):
        sent = request["messages"]
        expect(steps.get_by_role("status")).to_contain_text(f"Request {number} of")
        expect(steps.locator("li .who b:visible")).to_have_text([authors[m["role"]] for m in sent])
        expect(steps.locator(".badge:visible")).to_have_count(len(sent) - before)
        expect(steps.locator(".reply:visible")).to_have_count(0)
        page.keyboard.press("Enter")
        expect(steps.locator(".reply:visible")).to_contain_text(request["reply"]["content"] or "")
        page.keyboard.press("ArrowRight")
        before = len(sent)
    expect(steps.get_by_role("button", name="Next")).to_be_focused()
    page.keyboard.press("Home")
    expect(steps.get_by_role("status")).to_contain_text("Request 1 of")


def test_a_clicker_steps_in_full_screen(visit, expect):
    page = visit("modules/02-tools.html", "projector")
    page.get_by_role("button", name="Full screen").first.click()
    expect(page.locator(":fullscreen [data-move='1']")).to_be_focused()
    page.keyboard.press("PageDown")
    expect(page.locator(":fullscreen .steps-status")).to_contain_text("Reply 1")
    page.locator(":fullscreen .message:visible").first.click()
    page.keyboard.press("ArrowRight")
    expect(page.locator(":fullscreen .steps-status")).to_contain_text("Request 2")
    page.mouse.click(5, 760)  # on nothing at all
    page.keyboard.press("PageUp")
    expect(page.locator(":fullscreen .steps-status")).to_contain_text("Reply 1")


def test_without_javascript_the_whole_run_shows_and_answers_fold(visit, expect):
    run, page = recording("03-loop"), visit("modules/03-loop.html", java_script_enabled=False)
    steps = page.locator(".steps").first
    count = sum(len(request["messages"]) + 1 for request in run["requests"])
    expect(steps.locator(".message:visible")).to_have_count(count)
    expect(steps.locator("button:visible")).to_have_count(0)
    answer = page.locator("#todo-1-write-the-loop details")
    expect(answer.locator("pre")).to_be_hidden()
    answer.locator("summary").press("Enter")
    expect(answer.locator("pre")).to_be_visible()


def copied(page, block):
    page.evaluate("addEventListener('copy', (e) => window.copied = e.target.value)")
    tab_to(page, block.locator(".copybtn"))
    page.keyboard.press("Enter")
    assert block.locator(".copybtn:focus").count() == 1
    return page.evaluate("window.copied")


def test_copy_takes_the_command_alone(visit):
    page = visit("modules/02-tools.html#run-it")
    block = page.locator("#run-it .highlight-console").first
    command, *output = block.locator("pre").inner_text().splitlines()
    assert output
    assert copied(page, block) == command.removeprefix("$ ")


def test_a_link_to_a_starter_shows_it_as_shipped_and_copies_it_whole(visit):
    page = visit("modules/02-tools.html")
    page.get_by_role("link", name="code/02-tools/starter/agent.py").first.click()
    page.wait_for_url("**/agent.py.html")
    starter = starters.generate(modules.find("02", ROOT))
    assert copied(page, page.locator(".source")).strip() == starter.strip()


def test_the_note_to_send_is_copied_whole(visit):
    page = visit("site/teaching.html#the-note-to-send")
    block = page.locator("#the-note-to-send .highlight")
    assert copied(page, block).strip() == block.locator("pre").inner_text().strip()


def test_search_works_from_disk_by_keyboard(visit, expect):
    page = visit("index.html")
    tab_to(page, page.get_by_placeholder("Search"))
    page.keyboard.type("knitting\n")
    result = page.locator(".search li:has(a[href*='modules/03-loop'])").first
    expect(result.locator("mark")).to_have_text("knitting")
    tab_to(page, result.locator("a"))
    page.keyboard.press("Enter")
    expect(page.locator(":target")).to_contain_text("knitting")


def paste(page, text):
    """Paste into the sidebar's search box, and wait for the answer."""
    page.evaluate("window.isOld = true")
    page.locator(".sidebar-search").fill("")
    page.keyboard.insert_text(text)
    page.keyboard.press("Enter")
    page.wait_for_function("!window.isOld && document.querySelector('.search-summary')")


def first_rows(page, texts):
    """Return the "You see" cell that comes first for each text, without a page load for each."""
    first = "(texts) => texts.map((text) => findFixes(text, '')[0]?.fix.phrases.at(-1) ?? '')"
    return page.evaluate(first, texts)


def test_a_real_error_finds_its_row_first(visit):
    found = first_rows(visit("search.html"), [each["text"] for each in PASTES])
    pairs = zip(PASTES, found, strict=True)
    assert [(each["text"], row) for each, row in pairs if each["row"] not in row] == []


@pytest.mark.parametrize("dress", ["{}", "C:\\Users\\Zoë> [ERROR] “{}” (127.0.0.1:8404)"])
def test_each_phrase_of_troubleshooting_finds_a_row_that_has_it(visit, dress):
    text = lessons.prose(ROOT / "site" / "troubleshooting.md")
    phrases = []
    for cell in re.findall(r"^\| (?!You see)(.+?) \|", text, re.M):
        phrases += re.findall("`(.+?)`", cell) if cell[0] == "`" else [cell.replace("`", "")]
    texts = [dress.format(each.replace("...", "/tmp/my file")) for each in phrases]
    pairs = zip(phrases, first_rows(visit("search.html"), texts), strict=True)
    assert len(phrases) > 100
    assert [(phrase, row) for phrase, row in pairs if phrase.lower() not in row.lower()] == []


def test_an_ordinary_search_gets_no_fix_in_its_way(visit):
    topics = ["tools", "tool call", "agent loop", "language model", "the built-in model", ".env"]
    topics += ["hello", "history", "chat template", "make start", "how do I add a tool", "404"]
    assert first_rows(visit("search.html"), topics) == [""] * len(topics)


def test_a_pasted_error_shows_its_fix_and_leads_to_its_row(visit, expect):
    page = visit("index.html")
    paste(page, "zsh: command not found: agentlab")
    fix = page.locator(".fix").first
    expect(fix.get_by_text("source .venv/bin/activate")).to_be_in_viewport(ratio=1)
    page.set_viewport_size({"width": 360, "height": 740})
    expect(fix).to_be_in_viewport(ratio=1)
    fix.locator(".place").click()
    expect(page.locator("tr:target")).to_contain_text("source .venv/bin/activate")
    expect(page.locator("tr:target")).to_be_in_viewport(ratio=0.9)
    page.go_back()
    expect(fix).to_be_visible()


def test_the_module_in_a_traceback_or_else_on_the_screen_chooses_the_lesson(visit, expect):
    page = visit("code/08-streaming/starter/agent.py.html")
    place = page.locator(".fix .place").first
    for text in ("KeyError: 'name'", "keyerror name"):  # the second, from the first one's results
        paste(page, text)
        expect(place).to_have_attribute("href", re.compile("modules/08-"))
    paste(page, "File \"C:\\code\\02-tools\\starter\\agent.py\", line 9\r\nKeyError: 'name'")
    expect(place).to_have_attribute("href", re.compile("modules/02-"))
    paste(page, "File \"code/03-loop/starter/agent.py\", line 9\nKeyError: 'name'")
    expect(place).to_have_attribute("href", re.compile("troubleshooting"))


@pytest.mark.parametrize("rest", ["NameError", "__proto__ constructor (.* [ \\ %zz #q=&from=%"])
def test_pasted_text_stays_text_and_always_gets_an_answer(visit, expect, rest):
    page, text = visit("index.html"), f'"><img src=x onerror="window.ran=1"> {rest}'
    paste(page, text)
    expect(page.locator(".fix" if rest == "NameError" else "#nothing-found")).to_be_visible()
    expect(page.locator("#paste")).to_have_value(text)
    assert page.evaluate("[window.ran, document.images.length]") == [None, 0]


def test_under_a_sub_path_a_long_paste_finds_its_fix_and_never_reaches_the_host(
    browser, site, expect
):
    asked = []

    class Host(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.append(f"{self.path} {self.headers}")

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Host, directory=site.parent)) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        try:
            page = browser.new_page()
            page.goto(f"http://127.0.0.1:{host.server_port}/{site.name}/site/glossary.html")
            frames = '  File "/lib/httpx/_client.py", line 914, in send\n' * 1500
            paste(page, f"KEY=not-for-the-site\n{frames}No module named 'chess'")
            page.locator(".fix a:not(.place)").first.click()
            expect(page.locator("h1")).to_contain_text("00.")
            page.close()
        finally:
            host.shutdown()
    assert asked and "not-for-the-site" not in str(asked)


@pytest.mark.skipif(not shutil.which("unzip"), reason="Python's zipfile ignores file modes.")
def test_the_download_unpacks_into_a_course_that_answers(visit, tmp_path):
    for name in ("index.html", "modules/00-setup.html"):
        address = visit(name).locator("a[download]").evaluate("(link) => link.href")
        subprocess.run(
            ["unzip", "-qo", unquote(urlsplit(address).path), "-d", tmp_path], check=True
        )
    course = tmp_path / "agentlab-course"
    assert os.access(course / ".ci" / "run", os.X_OK)
    (course / ".env").write_text("AGENTLAB_PROVIDER=practice")
    env = {name: value for name, value in os.environ.items() if "AGENTLAB" not in name}
    start = [sys.executable, "-m", "agentlab", "start"]  # -m takes the package in that folder
    run = subprocess.run(start, cwd=course, env=env, capture_output=True, encoding="utf-8")
    assert "Quillmoor" in run.stdout, run.stdout + run.stderr


def test_links_into_the_installation_page_still_land(site):
    released = {"setup", "from-a-clone", "linux", "macos", "windows", "then", "extras"}
    assert released <= Links(site / "site" / "install.html").ids


@pytest.mark.parametrize("name", ["site/benchmarks.html", "code/14-app/diff.html"])
@pytest.mark.parametrize("screen", ["projector", "phone"])
def test_the_sidebar_shows_where_you_are(visit, expect, name, screen):
    page = visit(name, screen)
    if screen == "phone":
        page.get_by_role("button", name="site navigation").click()
    expect(page.locator(".sidebar-tree [aria-current=page]")).to_be_in_viewport(ratio=0.9)


def test_the_last_lesson_and_its_tabs_lead_to_the_end(visit, expect):
    last = modules.all_modules(ROOT)[-1].slug
    for name in (f"modules/{last}.html", f"code/{last}/diff.html"):
        page = visit(name)
        page.locator(".next-page").click()
        page.wait_for_url("**/what-next.html")
    expect(page.locator(".next-page")).to_have_count(0)


def test_on_a_phone_code_that_runs_off_the_edge_says_so(visit, expect):
    page = visit("modules/02-tools.html", "phone")
    answer = page.locator("details:has(.highlight-python)").first
    answer.locator("summary").click()
    box, cue = answer.locator("div.highlight"), "(box) => getComputedStyle(box, '::after').content"
    expect(box.locator("pre")).to_have_attribute("tabindex", "0")
    assert box.evaluate(cue) != "none"
    page.set_viewport_size({"width": 1440, "height": 900})
    short = page.locator("#checkpoint div.highlight")
    assert short.evaluate(cue) == "none"


def test_paper_gets_every_step_and_line_and_no_controls(visit, expect):
    run, page = recording("03-loop"), visit("modules/03-loop.html", "phone")
    page.emulate_media(media="print")
    count = sum(len(request["messages"]) + 1 for request in run["requests"])
    expect(page.locator(".steps").first.locator(".message:visible")).to_have_count(count)
    expect(page.locator("button:visible")).to_have_count(0)
    page.evaluate("document.querySelectorAll('details').forEach((each) => each.open = true)")
    faults = """() => [...document.querySelectorAll("body *")].filter((each) =>
        each.checkVisibility() && each.offsetWidth && (getComputedStyle(each).position === "fixed"
            || each.matches("pre") && each.scrollWidth > each.clientWidth)
    ).map((each) => each.outerHTML.slice(0, 80))"""
    assert page.evaluate(faults) == []


def test_a_phones_menu_and_diagrams_work_by_keyboard(visit, expect):
    page = visit("modules/02-tools.html", "phone")
    link = page.locator(".sidebar-tree a", has_text="03.")
    expect(link).to_be_hidden()
    menu = page.get_by_role("button", name="site navigation")
    tab_to(page, menu)
    page.keyboard.press("Enter")
    expect(menu).to_have_attribute("aria-expanded", "true")
    tab_to(page, link)
    page.keyboard.press("Escape")
    expect(link).to_be_hidden()
    expect(menu).to_be_focused()
    diagram = page.locator(".diagram pre").first
    expect(diagram).to_have_attribute("tabindex", "0")  # it scrolls
    tab_to(page, page.locator(".zoom").first)
    page.keyboard.press("Enter")
    expect(diagram).not_to_have_attribute("tabindex", "0")
    expect(page.locator(".zoom").first).to_be_focused()


def test_a_wide_table_becomes_cards_on_a_phone_alone(visit, expect):
    page = visit("site/teaching.html#choose-who-answers", "phone")
    expect(page.locator("#choose-who-answers td").nth(2)).to_be_in_viewport(ratio=1)
    expect(page.locator("#choose-who-answers thead")).to_be_hidden()
    page.set_viewport_size({"width": 1440, "height": 900})
    expect(page.locator("#choose-who-answers thead")).to_be_visible()


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_the_assistants_section_prints_on_one_sheet(visit, paper):
    page = visit("site/troubleshooting.html")
    page.add_style_tag(content="#start-here ~ section { display: none }")
    margin = dict.fromkeys(("top", "right", "bottom", "left"), "1cm")
    assert page.pdf(format=paper, margin=margin).count(b"/Page\n") == 1


def test_an_old_address_leads_to_its_subject(visit, expect):
    page = visit("site/doctor.html#what-it-checks")
    page.wait_for_url("**/troubleshooting.html#the-doctor")
    expect(page.locator("#the-doctor h2")).to_be_in_viewport()


def test_next_goes_to_the_next_lesson_and_the_theme_is_kept(visit, expect):
    page = visit("solutions/02-tools.html", color_scheme="light")
    page.locator(".theme-toggle:visible").press("Enter")
    page.locator(".next-page").press("Enter")
    expect(page.locator("h1")).to_contain_text("03.")
    expect(page.locator("body")).to_have_attribute("data-theme", "dark")
    expect(page.locator(".prev-page")).to_contain_text("02.")


def test_a_new_page_appears_with_githubs_anchors_and_its_faults_fail_the_build(tmp_path):
    root, out = tmp_path / "course", tmp_path / "out"
    for folder in ("agentlab", "site", "scripts"):
        shutil.copytree(
            ROOT / folder, root / folder, ignore=shutil.ignore_patterns("*.md", "*.pyc")
        )
    (root / "modules").mkdir()
    (root / "modules" / "00-setup.md").write_text("# 00. Set up\n\nAbout 5 minutes.\n")
    (root / "site" / "index.md").write_text("# Home\n")
    (root / ".env").write_text("OPENAI_API_KEY=not-for-the-site")
    text = (
        "\ufeff# New\n\n## 1. Run `a_b --wire`, once\n\n## Again\n\n## Again\n\n"
        "[a](#again-1) [b](gone.md) [c](../modules/00-setup.md#nowhere) [d](../.env)\n"
    )
    (root / "site" / "new.md").write_text(text, encoding="utf-8", newline="\r\n")
    result = build(root, out)
    assert result.returncode == 1
    assert result.stderr.count("WARNING") == 3, result.stderr
    assert all(word in result.stderr for word in ("gone.md", "nowhere", ".env must not"))
    assert "site/new.html" in Links(out / "index.html").links
    assert {"#1-run-a_b---wire-once", "#again-1"} <= Links(out / "site" / "new.html").links
    files = [path for path in out.rglob("*") if path.is_file()]
    assert not any(b"not-for-the-site" in path.read_bytes() for path in files)
