"""Start a private Ollama or llama-server on a free port."""

import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import psutil


@contextmanager
def ollama(program: str, home: Path, name: str, modelfile: str) -> Iterator[str]:
    """Serve a model as `name`, and yield the address. The user's own models are left alone."""
    host = f"127.0.0.1:{_free_port()}"
    env = _environment(home) | {"OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}
    (home / "Modelfile").write_text(modelfile, "utf-8")
    try:
        with _running([program, "serve"], env, f"http://{host}/api/version", home):
            create = [program, "create", name]
            done = subprocess.run(create, env=env, cwd=home, capture_output=True, check=False)
            if done.returncode:
                raise RuntimeError(done.stderr.decode(errors="replace")[-500:])
            yield f"http://{host}"
    finally:
        shutil.rmtree(home / ".ollama", ignore_errors=True)  # it holds a copy of the model


@contextmanager
def llama_server(
    program: str, home: Path, gguf: Path, template: Path, adapter: Path
) -> Iterator[str]:
    """Serve `gguf` with a Jinja chat template and an adapter, and yield the address."""
    port = _free_port()
    command = [program, "--model", str(gguf), "--host", "127.0.0.1", "--port", str(port)]
    command += ["--ctx-size", "4096", "--parallel", "1", "--jinja"]
    command += ["--chat-template-file", str(template), "--lora", str(adapter)]
    with _running(command, _environment(home), f"http://127.0.0.1:{port}/health", home):
        yield f"http://127.0.0.1:{port}"


@contextmanager
def _running(command: Sequence[str], env: dict[str, str], ready: str, home: Path) -> Iterator[None]:
    log = home / "server.log"
    with log.open("wb") as file:
        process = psutil.Popen(list(command), env=env, cwd=home, stdout=file, stderr=file)
    try:
        deadline = time.monotonic() + 300
        while not _answers(ready):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start:\n{log.read_text('latin-1')}")
            time.sleep(0.2)
        yield
    finally:
        with suppress(psutil.NoSuchProcess):
            for each in [*process.children(recursive=True), process]:  # Ollama starts a runner
                with suppress(psutil.NoSuchProcess):
                    each.kill()
        process.wait()


def _answers(url: str) -> bool:
    with suppress(httpx.TransportError):
        return httpx.get(url, trust_env=False).is_success
    return False


def _environment(home: Path) -> dict[str, str]:
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("OLLAMA_", "LLAMA_"))}
    return kept | {"HOME": str(home), "USERPROFILE": str(home)}


def _free_port() -> int:
    with socket.socket() as spare:
        spare.bind(("127.0.0.1", 0))
        return int(spare.getsockname()[1])
