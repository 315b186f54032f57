"""Measure the exercises in the browser, beside bare Pyodide and a check in a terminal.

Needs `make site` first, and Chromium on the PATH. Each visit has an empty cache, and the local
server compresses nothing. Stop is pressed during endless printing.
"""

import argparse
import shutil
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from typing import Any

from measuring import timed
from playwright.sync_api import Browser, Page, sync_playwright

from agentlab.course import modules, runner

SITE = Path(__file__).resolve().parents[1] / "build" / "site"
CORE = modules.all_modules()[:7]
BARE = "async () => { await (await import('/_static/lab/vendor/pyodide.mjs')).loadPyodide(); }"
CHECK = "async (job) => (await import('/_static/lab/python.js')).run(job)"
WRITE = """async (text) => {
    const { EditorView } = await import('/_static/lab/vendor/codemirror-view.js');
    const view = EditorView.findFromDOM(document.querySelector('.cm-editor'));
    view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: text } });
}"""

sent: list[int] = []


class Counting(SimpleHTTPRequestHandler):
    def send_header(self, keyword: str, value: str) -> None:
        if keyword == "Content-Length":
            sent.append(int(value))
        super().send_header(keyword, value)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def until_ready(page: Page, act: Callable[[], object]) -> float:
    ready = "document.getElementById('status').textContent === 'Ready'"
    return timed(lambda: (act(), page.wait_for_function(ready)))


def visit(browser: Browser, address: str) -> dict[str, float]:
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{address}/_static/lab/host.json")
        figures = {"Bare Pyodide is ready, s": timed(lambda: page.evaluate(BARE))}
    with browser.new_context() as context:  # with an empty cache
        page = context.new_page()
        sent.clear()
        lesson = f"{address}/modules/{CORE[0].slug}-browser.html"
        figures["The page is ready to run, s"] = until_ready(page, lambda: page.goto(lesson))
        figures["A first visit, MB"] = sum(sent) / 1e6
        for module in CORE:
            files = {"agent.py": module.solution.read_text(encoding="utf-8")}
            job = {"do": "check", "slug": module.slug, "work": {module.slug: files}, "seconds": 30}
            check = partial(page.evaluate, CHECK, job)
            check()  # the next follows at once, so it also waits while Python tidies up
            figures[f"A warm check of {module.number}, s"] = timed(check)
        page.evaluate(WRITE, "while True: print('again')")
        page.click("#run")
        time.sleep(2)
        stopped = "document.getElementById('stop').disabled"
        stop = timed(lambda: page.click("#stop")) + timed(lambda: page.wait_for_function(stopped))
        figures["Stop ends endless printing, s"] = stop
    for module in CORE:
        in_terminal = timed(partial(runner.check, module, module.solution))
        figures[f"A terminal's check of {module.number}, s"] = in_terminal
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    repeats = parser.parse_args().repeats
    if not ((chromium := shutil.which("chromium")) and (SITE / "_static/lab/vendor").is_dir()):
        sys.exit("This needs chromium on the PATH, and a site that `make site` built with npm.")
    host = ThreadingHTTPServer(("127.0.0.1", 0), partial(Counting, directory=str(SITE)))
    threading.Thread(target=host.serve_forever, daemon=True).start()
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--no-proxy-server"])
        runs = [visit(browser, f"http://127.0.0.1:{host.server_port}") for _ in range(repeats)]
    for name in runs[0]:
        values = [run[name] for run in runs]
        print(f"{name:34} {median(values):6.2f}   ({min(values):.2f} to {max(values):.2f})")


if __name__ == "__main__":
    main()
