"""The page with the editor, used as a learner uses it. Each fresh page loads Python again."""

import json
import shutil
from contextlib import ExitStack

import pytest

from agentlab.classroom.grading import grader, submissions
from agentlab.classroom.grading.work import Exercise
from agentlab.course import modules, nudges, starters
from agentlab.servers import practice
from agentlab.servers.chat import Service
from agentlab.servers.loopback import Loopback
from agentlab.servers.transport import json_response
from tests.browser.conftest import LAN
from tests.browser.lab import Lab, hosting
from tests.room.classroom import serving

pytestmark = [pytest.mark.live, pytest.mark.browser]

HELLO = modules.find("01")
SOLVED = HELLO.solution.read_text("utf-8")
KEY = "a-made-up-key-0123456789"
SCRIPT = "text/javascript"
NO_JSPI = "delete WebAssembly.Suspending; delete WebAssembly.promising;\n"
ISSUE = "Create an issue: Projector flickers. Body: In Tagus Hall. Labels: bug"


@pytest.fixture(scope="module")
def address(site):
    with hosting(site) as address:
        yield address


@pytest.fixture(scope="module")
def opener(browser, address, site):
    def open_lab(stack, slug="01-hello", jspi=True, python=True, before="", url=None, **options):
        options.setdefault("viewport", {"width": 1366, "height": 650})
        context = options.get("context") or stack.enter_context(browser.new_context(**options))
        worker = (site / "_static/lab/worker.js").read_text("utf-8")
        if not (jspi and python):
            body = NO_JSPI + worker if python else ""
            context.route("**/worker.js*", lambda r: r.fulfill(body=body, content_type=SCRIPT))
        context.add_init_script(before)
        lab = Lab(context.new_page())
        lab.errors, lab.urls = [], []
        lab.page.on("pageerror", lambda error: lab.errors.append(error))
        lab.page.on("request", lambda request: lab.urls.append(request.url))
        lab.page.goto(url or f"{address}modules/{slug}-browser.html")
        if python:
            lab.wait()
        elif not url and lab.page.locator("#editor").count():
            lab.page.wait_for_selector("#todos li", state="attached")
        return lab

    return open_lab


@pytest.fixture
def visit(opener):
    opened = []
    with ExitStack() as stack:
        yield lambda *args, **options: opened.append(opener(stack, *args, **options)) or opened[-1]
    assert [error for lab in opened for error in lab.errors] == []


@pytest.fixture(scope="module", params=["paused", "run again"])
def either(opener, request):
    """A page in a browser that can pause Python, and in one that cannot."""
    with ExitStack() as stack:
        lab = opener(stack, jspi=request.param == "paused")
        can = lab.run('python -c "from pyodide.ffi import can_run_sync; print(can_run_sync())"')
        assert can.split()[-1] == str(request.param == "paused")
        yield lab
        assert lab.errors == []


def test_from_the_front_page_to_a_zip_and_on_to_another_computer(visit, address, expect, tmp_path):
    lab = visit(url=f"{address}modules/01-hello.html", python=False)
    lab.page.goto(address)
    assert not any("/lab/" in url for url in lab.urls)  # a page with no exercise loads none of it
    lab.page.context.unroute("**/worker.js*")
    lab.page.get_by_role("link", name="Start in your browser").click()
    expect(lab.page.locator("#lesson h1")).to_contain_text(HELLO.title)
    lab.wait()
    assert lab.code == starters.generate(HELLO)

    for stage in nudges.for_todo(HELLO, 1):
        assert stage in lab.press("hint")
    assert "TODO 1" in lab.marked
    lab.write(starters.generate(HELLO, [1, 2]))
    lab.press("check")
    assert lab.saved(HELLO.slug)["passed"] == [True, True, False]
    lab.page.get_by_role("button", name='agent.py "Hello!"').first.click()
    assert "[scripted] Hello!" in lab.wait()
    assert all(url.startswith(address.replace(" ", "%20")) for url in lab.urls)

    with lab.page.expect_download() as download:
        lab.fill_in("download", learner="Zoë Ñ")
    download.value.save_as(path := tmp_path / download.value.suggested_filename)
    course = [Exercise(HELLO)]
    row = grader.grade_one(handed_in := submissions.read(path, course), course, grader.Limits())
    assert handed_in.name == "Zoë Ñ"
    assert [each.passed for each in row.marks[0].verdicts] == [True, True, False]

    other = visit()
    other.write("# my own start\n")
    other.page.set_input_files("#load", {"name": "a.zip", "mimeType": "", "buffer": b"no zip"})
    expect(other.page.locator("#notice-zip")).to_be_visible()
    assert other.code == "# my own start\n"
    other.page.set_input_files("#load", path)
    expect(other.page.locator("#todos li").nth(1)).to_contain_text("passed")
    assert other.code == lab.code
    assert other.saved(HELLO.slug)["backups"][0]["files"] == {"agent.py": "# my own start\n"}


def test_stop_ends_endless_code_and_loses_no_text(visit, expect):
    lab = visit()
    for code in ("while True: pass", "while True: print('again ' * 9)"):
        lab.write(f"print('begun')\n{code}")
        lab.page.click("#run")
        expect(lab.page.locator("#output")).to_contain_text("again" if "print" in code else "begun")
        lab.page.click(".cm-content")
        lab.page.keyboard.press("Control+End")
        lab.page.keyboard.type("  # typed meanwhile")
        assert len(lab.press("stop")) < 100_000
        assert lab.code == lab.saved(HELLO.slug)["files"]["agent.py"]
        assert lab.code.endswith("# typed meanwhile")
    lab.write(SOLVED)
    assert "[scripted]" in lab.run("Hello")


def test_a_check_that_never_ends_is_ended(visit):
    lab = visit()
    job = {"do": "check", "slug": HELLO.slug, "seconds": 3}
    job["work"] = {HELLO.slug: {"agent.py": "import time\ntime.sleep(999)"}}
    outcome = lab.page.evaluate(
        "async (j) => (await import('../_static/lab/python.js')).run(j)", job
    )
    assert outcome["failed"]["id"] == "out-of-time"


@pytest.mark.parametrize(
    "line", ["import json; json.loads('{')", "x = = 1", "llm.chat([{}], 5, no_such=1)"]
)
def test_an_error_points_at_its_line_with_no_frames_of_ours(either, line):
    either.write(SOLVED.replace("    console.wire(", f"    {line}\n    console.wire("))
    printed = either.run("Hello")
    assert line in either.marked and "Error" in printed
    assert printed.count('File "') == printed.count('File "code/01-hello/starter/agent.py"') > 0


def test_text_stays_text_and_a_run_leaves_nothing_for_the_next(either):
    markup = "<img src=x onerror=alert(1)>"
    either.write(f"from agentlab import llm\nllm.connect = None\nprint({markup!r})")
    assert markup in either.run() and either.page.locator("#output img").count() == 0
    either.write(SOLVED)
    assert "[scripted]" in either.run("Hello")


def test_input_and_approval_ask_the_person_and_no_write_is_repeated(either):
    either.run("python code/06-actions/solution/agent.py")
    for typed in (ISSUE, "y", ISSUE.replace("flickers", "hums"), "n", "call list_issues"):
        printed = either.run(typed)
    assert printed.count("Go ahead?") == 2
    assert printed.count('[result] {"number": 6') == 1 and '"number": 7' not in printed
    either.press("stop")

    either.write("open('log', 'a').write('x')\ninput()\ninput()\nprint(open('log').read(), 'end')")
    for expected in ("\nx end", "\nxx end"):  # a file lasts from one run to the next
        printed = [either.run(typed) for typed in ("", "a", "b")][-1]
        assert expected in printed


def test_check_ends_a_waiting_program_and_an_edit_says_that_it_is_old(either, expect):
    either.write("input()")
    either.run()
    either.write(SOLVED)
    expect(either.page.locator("#notice-edited")).to_be_visible()
    either.page.click("#check")
    expect(either.page.locator("#output")).to_contain_text("All passed", timeout=60_000)
    expect(either.page.locator("#notice-edited")).to_have_count(0)


def test_options_reach_the_learners_file_and_a_question_stays_whole(either):
    either.write("import sys; print(sys.argv[1:])")
    for typed, arguments in {
        "--budget 1": ["--budget", "1"],
        '--wire --name trip "Hi there"': ["--wire", "--name", "trip", "Hi there"],
        'agent.py "Hi there"': ["Hi there"],
        "python agent.py --wire": ["--wire"],
        "--wire What's --force for?": ["--wire", "What's --force for?"],
    }.items():
        assert str(arguments) in either.run(typed)


def test_a_command_for_another_module_is_about_that_module(visit):
    saved = json.dumps(RECORD | {"files": {"agent.py": "print('my own 02')"}})
    lab = visit(before=f"localStorage.setItem('agentlab:work:02-tools', {json.dumps(saved)})")
    assert "my own 02" in lab.run("python code/02-tools/starter/agent.py")
    assert "TODO" not in lab.run("agentlab check 02")
    assert "TODO 1" in lab.run("agentlab check 1")


@pytest.fixture
def model():
    """A server on another origin. It plays the practice model, and can refuse a page or a key."""
    service = Service("m", practice.respond)

    def handle(request):
        if request.method == "POST":
            server.keys.append(request.headers.get("Authorization"))
        response = json_response(200, {}) if request.method == "OPTIONS" else service(request)
        if server.quotes_key and request.method == "POST":
            response = json_response(418, {"error": f"Bad: {request.headers['Authorization']}"})
        if server.allows:
            allowed = {"Origin": "*", "Headers": "authorization, content-type"}
            response.headers.update({f"Access-Control-Allow-{k}": v for k, v in allowed.items()})
        return response

    with Loopback(handle) as server, pytest.MonkeyPatch.context() as patch:
        kind = server.RequestHandlerClass
        patch.setattr(kind, "do_OPTIONS", kind.do_GET, raising=False)
        server.keys, server.allows, server.quotes_key = [], True, False
        yield server


def test_a_real_models_key_goes_only_to_it(either, model):
    either.fill_in("model", provider="ollama", address=f"{model.url}/v1", model="m", key=KEY)
    model.allows = False
    assert "OLLAMA_ORIGINS=http://127.0.0.1" in either.run("agentlab ask Hello")
    model.allows = True
    for slug in ("03-loop", "08-streaming"):
        assert "Nadia" in either.run(f'python code/{slug}/solution/agent.py "Who speaks in S03?"')
    assert model.keys == [f"Bearer {KEY}"] * 4  # and no request was sent twice

    either.write(SOLVED)
    either.press("check")
    assert len(model.keys) == 4
    elsewhere = model.url.replace("127.0.0.1", LAN)
    either.write(
        "import httpx, os\nfrom agentlab import llm\nprint(dict(os.environ))\n"
        f"httpx.post('{elsewhere}/v1', headers=llm.connect().headers)"
    )
    assert KEY not in either.run() + model.keys[4]
    either.write(f"KEY = {KEY!r}")
    model.quotes_key = True
    printed = either.run("agentlab ask --wire Hello")
    assert "Bad:" in printed and KEY not in printed
    assert KEY not in either.page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    either.fill_in("model", provider="practice")


def test_work_is_saved_and_reset_keeps_it(visit, expect):
    lab = visit(python=False)
    lab.page.click(".cm-content")
    lab.page.keyboard.type("# mine")
    mine = lab.code
    lab.page.select_option("#file", "")
    lab.page.fill("#new-file input", " tools\\tax.py ")
    lab.page.keyboard.press("Enter")
    lab.write("RATE = 2")
    lab.page.reload()
    expect(lab.page.locator("#file option")).to_have_count(3)
    assert lab.code == mine != starters.generate(HELLO)
    lab.fill_in("files")
    assert lab.code == starters.generate(HELLO)
    lab.page.click("#open-files")
    lab.page.click("#backups button")
    assert lab.saved(HELLO.slug)["files"] == {"agent.py": mine, "tools/tax.py": "RATE = 2"}


def test_two_tabs_do_not_overwrite_each_other_silently(visit, expect):
    first = visit(python=False)
    second = visit(python=False, context=first.page.context)
    first.write("# one")
    expect(second.page.locator("#notice-tabs")).to_be_visible()
    assert second.code == "# one"
    # A tab is told nothing of its own writes, as it is not of those that it slept through.
    theirs = json.dumps(first.saved(HELLO.slug) | {"files": {"agent.py": "# unseen"}})
    first.page.evaluate("(text) => localStorage.setItem('agentlab:work:01-hello', text)", theirs)
    first.write("# two")
    expect(first.page.locator("#notice-tabs")).to_be_visible()
    assert first.saved(HELLO.slug)["backups"][0]["files"] == {"agent.py": "# unseen"}
    backup = {"time": 0, "files": {"agent.py": "# kept by a Reset there"}}
    theirs = json.dumps(first.saved(HELLO.slug) | {"files": None, "backups": [backup]})
    first.page.evaluate("(text) => localStorage.setItem('agentlab:work:01-hello', text)", theirs)
    first.write("# three")
    assert backup in first.saved(HELLO.slug)["backups"]


RECORD = {"version": 1, "files": {"agent.py": "# old"}, "passed": [], "hints": {}, "backups": []}


@pytest.mark.parametrize(
    ("saved", "kind"),
    [
        (json.dumps(RECORD | {"starter": "another"}), "starter"),
        (json.dumps(RECORD | {"version": 2}), "storage"),
        ('{"files": "# old', "damaged"),
    ],
)
def test_what_was_saved_before_is_explained_and_kept(visit, expect, saved, kind):
    before = f"localStorage.setItem('agentlab:work:01-hello', {json.dumps(saved)})"
    lab = visit(python=False, before=before)
    expect(lab.page.locator(f"#notice-{kind}")).to_be_visible()
    lab.write(f"{lab.code}\n")
    assert "# old" in json.dumps(lab.saved(HELLO.slug))


def test_refused_storage_is_said_at_once(visit, expect):
    refuse = "Object.defineProperty(window, 'localStorage', {get() { throw new Error('No'); }})"
    lab = visit(python=False, before=refuse)
    expect(lab.page.locator("#notice-storage")).to_be_visible()
    lab.write("# still works")
    assert lab.code == "# still works"


def test_a_class_on_plain_http_shows_on_the_room_page(visit, site, tmp_path, expect):
    titles = {each.slug: each.title for each in modules.all_modules()}
    with serving(tmp_path / "room", titles=titles, site=site) as room:
        lab = visit(url=f"http://{LAN}:{room.room.port}/start")
        assert lab.page.evaluate("isSecureContext") is False
        lab.fill_in("room", code="BBBB-BBBB", learner="Ada")
        expect(lab.page.locator("#room .problem")).not_to_be_empty()
        lab.page.keyboard.press("Escape")
        second = visit(url=lab.page.url, python=False, context=lab.page.context)
        expect(second.page.locator("#open-room")).to_be_visible()
        lab.fill_in("room", code=room.room.code.lower(), learner="Ada")
        expect(second.page.locator("#open-room")).to_contain_text("Ada")
        second.page.close()
        lab.write(SOLVED.replace('["choices"]', '["secret"]'))
        with lab.page.expect_response(lambda r: "failure" in (r.request.post_data or "")) as sent:
            lab.press("check")
        with lab.page.expect_response("**/v1/hand"):
            lab.page.click("#hand")
        view = room.view()
    assert "secret" not in sent.value.request.post_data
    assert (view["learners"], len(view["hands"]), view["failure"]["todo"]) == (1, 1, 2)


def test_from_a_disk_it_says_how_to_serve_it(visit, site, expect):
    lab = visit(url=(site / "modules/01-hello-browser.html").as_uri(), python=False)
    expect(lab.page.locator("#from-disk")).to_contain_text("http.server")
    expect(lab.page.locator("#lesson h1")).to_be_visible()


def test_a_module_that_needs_an_install_says_so_and_loads_no_python(visit, expect):
    lab = visit("11-chess", python=False)
    expect(lab.page.locator(".how")).to_contain_text("install")
    assert not any(url.endswith("page.js") for url in lab.urls)


def test_python_that_cannot_be_fetched_is_said(visit, site, tmp_path, expect):
    copy = shutil.copytree(site, tmp_path / "site", ignore=shutil.ignore_patterns("*course.zip"))
    with hosting(copy) as address:
        lab = visit(url=f"{address}modules/01-hello-browser.html")
        expect(lab.page.locator("#status")).to_contain_text("did not load")


def test_tab_reaches_every_control_and_is_never_trapped(visit):
    lab = visit(python=False)
    lab.page.focus("#to-code")
    lab.page.keyboard.press("Enter")
    reached = []
    for key in ["Tab"] * 3 + ["Shift+Tab"] * 6:
        lab.page.keyboard.press(key)
        reached.append(lab.page.evaluate("document.activeElement.id"))
    assert {"output", "typed", "run", "check", "hint"} <= set(reached)
    assert lab.code == starters.generate(HELLO)


@pytest.mark.parametrize(
    ("width", "height", "scheme"),
    [(1366, 650, "light"), (1366, 650, "dark"), (820, 1180, "dark"), (1024, 768, "light")],
)
def test_it_fits_the_screen_and_passes_axe(visit, expect, tmp_path, width, height, scheme):
    from axe_playwright_python.sync_playwright import Axe

    screen = {"viewport": {"width": width, "height": height}, "has_touch": width < 1100}
    page = visit("02-tools", python=False, color_scheme=scheme, **screen).page
    expect(page.locator(".cm-content")).to_be_attached()
    found = Axe().run(page).response["violations"]
    if page.is_visible("#views"):
        page.click("#views [data-view=code]")
        found += Axe().run(page).response["violations"]
    page.screenshot(path=tmp_path / "page.png")
    assert [(fault["id"], fault["nodes"][0]["html"][:99]) for fault in found] == []
    for id in ("check", "editor", "output", "run", "stop", "open-download"):
        expect(page.locator(f"#{id}")).to_be_in_viewport(ratio=0.99)
