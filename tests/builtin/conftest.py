import hashlib
import shutil
from dataclasses import replace

import httpx
import pytest

from agentlab.servers import builtin
from agentlab.servers.builtin import models, runtime, selftest
from agentlab.servers.builtin.convert import convert
from tests.builtin import tiny
from tests.builtin.fake_hub import FakeHub


@pytest.fixture(autouse=True)
def only_loopback(own_settings, monkeypatch):
    """A test that forgets the `hub` fixture fails, and does not reach the real hub."""
    monkeypatch.setenv("HF_ENDPOINT", "no-hub-in-tests")


@pytest.fixture(autouse=True)
def without_adapter(monkeypatch):
    """The real adapter does not fit the tiny model."""
    monkeypatch.setitem(models.MODELS, "smollm2", replace(models.MODELS["smollm2"], adapter=None))


@pytest.fixture(scope="session")
def tiny_gguf(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    for name, data in tiny.files().items():
        (folder / name).write_bytes(data)
    convert(folder, folder / "My tiny modèl.gguf")
    return folder / "My tiny modèl.gguf"


@pytest.fixture
def hub(only_loopback, monkeypatch, tiny_gguf):
    """A hub that holds the tiny model as SmolLM2 and Granite. `tested` lists the self-tests."""
    hub = FakeHub({**tiny.files(), models.MODELS["granite"].file: tiny_gguf.read_bytes()})
    for name in ("smollm2", "granite"):
        model = models.MODELS[name]
        sums = {file: hashlib.sha256(hub.files[file]).hexdigest() for file in model.source.files}
        model = replace(model, source=replace(model.source, files=sums))
        monkeypatch.setitem(models.MODELS, name, model)
    hub.tested = []
    monkeypatch.setattr(selftest, "run", lambda model: hub.tested.append(model.label))
    monkeypatch.setattr(runtime, "problem", lambda: None)
    monkeypatch.setenv("HF_ENDPOINT", hub.url)
    yield hub
    hub.close()


@pytest.fixture
def downloaded(own_settings, tiny_gguf):
    """Put the tiny model in SmolLM2's place, and stop any server afterwards."""
    path = install(tiny_gguf)
    yield path
    builtin.stop()


def install(gguf_file):
    path = models.MODELS["smollm2"].path
    path.parent.mkdir(parents=True)
    return shutil.copy(gguf_file, path)


def client(running):
    return httpx.Client(
        base_url=running.base_url.removesuffix("/v1"),
        headers={"Authorization": f"Bearer {running.api_key}"},
        timeout=120,
        trust_env=False,
        verify=False,  # plain HTTP: loading the certificates would be most of a test's time
    )


def post(running, route="/v1/chat/completions", **body):
    with client(running) as http:
        return http.post(route, json={"messages": [{"role": "user", "content": "Hi"}], **body})
