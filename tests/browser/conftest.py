"""The Chromium that is on the PATH, able to reach nothing but this computer."""

import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import pytest

LAN = "classroom.test"  # loopback, under a name that a browser does not trust as it does 127.0.0.1
BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome")


@pytest.fixture(scope="module")
def browser():
    if not (path := next(filter(None, map(shutil.which, BROWSERS)), None)):
        reason = f"NO BROWSER TEST RAN: none of {', '.join(BROWSERS)} is on the PATH."
        warnings.warn(reason, stacklevel=1)
        pytest.skip(reason)
    from playwright.sync_api import sync_playwright

    only_loopback = f"--host-resolver-rules=MAP {LAN} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=[only_loopback, "--no-proxy-server"]
        )


@pytest.fixture(scope="module")
def expect():
    from playwright.sync_api import expect

    expect.set_options(timeout=60_000)
    return expect


def build(root, out):
    command = [sys.executable, str(root / "scripts" / "build_site.py"), "--out", str(out)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    out = tmp_path_factory.mktemp("site") / "USB stick"
    return out, build(Path(__file__).resolve().parents[2], out)


@pytest.fixture(scope="session")
def site(built):
    out, result = built
    assert (out / "index.html").is_file(), result.stderr
    return out
