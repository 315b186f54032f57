"""Drive the page on which a learner does the exercises."""

import json
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

AT_REST = """() => !document.getElementById("status").textContent.endsWith("…")
    || document.querySelector("#prompt.waiting")"""
EDITOR = """async () => (await import("../_static/lab/vendor/codemirror-view.js"))
    .EditorView.findFromDOM(document.querySelector(".cm-editor"))"""


@contextmanager
def hosting(site):
    """Serve the site as a plain static host does, under a path. Gives its address."""

    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=site.parent)) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{host.server_port}/{site.name}/"
        host.shutdown()


class Lab:
    def __init__(self, page):
        self.page = page

    def wait(self):
        self.page.wait_for_function(AT_REST, timeout=120_000)
        return self.output

    def press(self, id):
        self.page.click(f"#{id}")
        return self.wait()

    def run(self, typed=""):
        self.page.fill("#typed", typed)
        return self.press("run")

    def write(self, text):
        self.page.evaluate(
            f"""async (text) => {{
                const view = await ({EDITOR})();
                view.dispatch({{changes: {{from: 0, to: view.state.doc.length, insert: text}}}});
            }}""",
            text,
        )

    def fill_in(self, dialog, **fields):
        self.page.click(f"#open-{dialog}")
        for name, value in fields.items():
            field = self.page.locator(f"#{dialog} [name={name}]")
            field.select_option(value) if name in ("provider", "protocol") else field.fill(value)
        self.page.click(f"#{dialog} .primary")

    def check(self, slug, files):
        """Return the verdicts on some files, by the same way that the Check button takes."""
        job = {"do": "check", "slug": slug, "work": {slug: files}, "seconds": 120}
        send = """async (job) => (await import("../_static/lab/python.js")).run(job)"""
        return self.page.evaluate(send, job)["verdicts"]

    def saved(self, slug):
        return json.loads(self.page.evaluate(f"localStorage.getItem('agentlab:work:{slug}')"))

    @property
    def code(self):
        return self.page.evaluate(f"async () => (await ({EDITOR})()).state.doc.toString()")

    @property
    def output(self):
        return self.page.text_content("#output")

    @property
    def marked(self):
        return self.page.text_content(".cm-look-here")
