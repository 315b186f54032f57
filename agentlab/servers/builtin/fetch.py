"""Get a model onto this computer: choose it, check for room, download it, convert it."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx
from filelock import FileLock, Timeout

from agentlab.errors import LLMError
from agentlab.servers.builtin import hub, models
from agentlab.servers.builtin.models import USE_PRACTICE, Model


def pull(wanted: str | None) -> Model:
    """Fetch the model, unless it is here already. With no name, take the default."""
    with _downloading(way_on=USE_PRACTICE):
        return _first_on_offer(wanted)


def pull_embedder() -> Model:
    """Fetch the embedding model, unless it is here already."""
    model = models.EMBEDDER
    if not model.path.is_file():  # or we would wait for another model's download, for nothing
        with _downloading(way_on=models.USE_KEYWORDS):
            try:
                _fetch(model)
            except hub.Refused as refusal:
                raise hub.Refused(f"The hub refused {model.label} ({refusal}).") from None
    return model


@contextmanager
def _downloading(way_on: str) -> Iterator[None]:
    """Take turns with other downloads. Explain a failure, and how to go on without the model."""
    try:
        models.home().mkdir(parents=True, exist_ok=True)
        with _one_at_a_time():
            yield
    except LLMError as error:
        raise type(error)(f"{error} {way_on}") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise LLMError(
            f"Cannot reach the model hub: {str(error) or type(error).__name__}\n"
            "Check your network (and HF_ENDPOINT, if you set it), then run the same command: "
            f"a download goes on where it stopped. {way_on}"
        ) from None
    except OSError as error:
        raise LLMError(
            f"Cannot write the model to {models.home()}: {error.strerror or error}. Free some "
            "space, or set AGENTLAB_HOME in .env to another folder, then run the same command."
        ) from None


def _one_at_a_time() -> FileLock:
    lock = FileLock(models.home() / "pull.lock")
    try:
        with lock.acquire(timeout=0):
            pass
    except Timeout:
        _say("Waiting for a download in another window to finish.")
    return lock


def _first_on_offer(wanted: str | None) -> Model:
    first = models.find(wanted)
    for model in [first] if wanted else [first, models.MODELS[models.FALLBACK]]:
        try:
            if model is not first:
                _say(f"Using {model.label} instead.")
            _fetch(model)
            return model
        except hub.Refused as refusal:
            _say(f"The hub refused {model.label} ({refusal}).")
    raise hub.Refused(
        "No model was downloaded. Try later, or set AGENTLAB_MODEL in .env to a GGUF file that "
        "you have."
    )


def _fetch(model: Model) -> None:
    if model.path.is_file():
        return
    source = model.source
    assert source  # one's own file is never missing: find() has opened it
    folder = model.path.with_suffix(".download")
    converts = model.file not in source.files
    with hub.connect() as client:
        files = hub.look_up(client, source)
        size = sum(file.size for file in files)
        missing = sum(file.bytes_missing(folder) for file in files)
        left = f", {_amount(missing)} still to come" if missing < size else ""
        _say(f"Downloading {model.label}: {_amount(size)}{left}. It goes in {folder.parent}.")
        folder.mkdir(parents=True, exist_ok=True)
        if converts:  # a conversion that was cut short starts again
            (folder / model.file).unlink(missing_ok=True)
        _need_room(folder, missing + (size * source.converted_share if converts else 0))
        for file in files:
            hub.download(client, file, folder)
    if converts:
        from agentlab.servers.builtin.convert import convert

        _say("Converting it for llama.cpp. This is done once.")
        convert(folder, folder / model.file)
    (folder / model.file).replace(model.path)
    shutil.rmtree(folder, ignore_errors=True)


def _need_room(folder: Path, needed: float) -> None:
    free = shutil.disk_usage(folder).free
    if free < needed:
        raise LLMError(
            f"The model needs {_amount(needed)} of disk space, and {_amount(free)} is free. Free "
            "some, or set AGENTLAB_HOME in .env to a folder on another disk."
        )


def _amount(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"


def _say(text: str) -> None:
    print(text, file=sys.stderr)
