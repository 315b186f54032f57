import gc
import os
import ssl
import sys
import tempfile
from concurrent.futures import Executor, Future
from pathlib import Path

import certifi
import pytest
from hypothesis import settings

from agentlab.course import runner
from agentlab.course.judge import judge
from scripts.notebooks import NO_WEB

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("quick")

# Many containers set this. Each Python that a test starts would then compile the package again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False


def pytest_collection_finish():
    """Spare the garbage collector from going through thousands of tests again and again."""
    gc.freeze()


@pytest.fixture
def tmp_path(tmp_path_factory):
    """As pytest's own, which lists the folders of all earlier tests to number the next."""
    return Path(tempfile.mkdtemp(prefix="test-", dir=tmp_path_factory.getbasetemp()))


@pytest.fixture(autouse=True)
def own_settings(request, monkeypatch, tmp_path):
    """Keep the learner's .env, keys and downloaded models out of every test."""
    live = request.node.get_closest_marker("live")
    for name in list(os.environ):
        ours = name.startswith(("AGENTLAB_", "OTEL_")) and not (live and name == "AGENTLAB_HOME")
        if ours or name.endswith(("_API_KEY", "_TOKEN")):
            monkeypatch.delenv(name)
    for name, nowhere in NO_WEB.items():
        monkeypatch.setenv(name, nowhere)
    monkeypatch.setenv("AGENTLAB_ENV_FILE", str(tmp_path / ".env"))
    if not live:
        monkeypatch.setenv("AGENTLAB_HOME", str(tmp_path / "agentlab-home"))


@pytest.fixture(autouse=True)
def no_public_certificates(request, monkeypatch):
    """Every httpx client loads them, which takes longer than most tests. Loopback needs none."""
    load, public = ssl.SSLContext.load_verify_locations, certifi.where()

    def load_any_other(context, cafile=None, *others, **named):
        if cafile != public:
            load(context, cafile, *others, **named)

    if not any(map(request.node.get_closest_marker, ("live", "package"))):
        monkeypatch.delenv("SSL_CERT_FILE", raising=False)
        monkeypatch.setattr(ssl.SSLContext, "load_verify_locations", load_any_other)


class _InTurn(Executor):
    """Runs each job at once, on the caller's thread. The judge borrows the whole process."""

    def submit(self, job, *arguments):
        future = Future()
        try:
            future.set_result(job(*arguments))
        except Exception as error:
            future.set_exception(error)
        return future


@pytest.fixture
def unguarded(monkeypatch):
    """Judge in this process, for tests of what a command does around a check."""
    monkeypatch.setattr(runner, "check", lambda module, path, *_, **limits: judge(module, path))
    for user in ("cli._check_all", "classroom.grading.grader"):
        monkeypatch.setattr(f"agentlab.{user}.ThreadPoolExecutor", lambda size: _InTurn())
