"""Find a model's files in a folder or in the Hugging Face cache, or download them."""

import json
import os
import re
import sys
from pathlib import Path

from agentlab import settings
from agentlab.errors import LLMError

HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
# A repository often holds the same weights in several formats, and may hold code. We want neither.
_SMALL_FILES = ["*.json", "*.jinja", "*.model", "merges.txt"]
_WEIGHTS = ["model*.safetensors"]
_SUBFOLDERS = ["*/*"]
_OTHER_MODEL = (
    "Set AGENTLAB_MODEL to a folder or another model, such as HuggingFaceTB/SmolLM2-1.7B-Instruct."
)


def find(name: str) -> Path | None:
    """Return the folder that holds the whole model, or None if it has yet to be downloaded."""
    path = os.path.expanduser(name)  # noqa: PTH111 (Path's raises on an unknown user)
    for folder in (Path(path), settings.workshop_root() / path):
        if os.path.isdir(folder):  # noqa: PTH112 (Path's raises on a name that is too long)
            if missing := _missing(folder):
                raise LLMError(
                    f"{folder} is not a whole model: {missing} is missing or damaged. "
                    "Set AGENTLAB_MODEL to the folder with the model and its tokenizer."
                )
            return folder
    if name.lower().endswith(".gguf"):
        raise LLMError("transformers does not run GGUF files here. Set AGENTLAB_PROVIDER=builtin.")
    if len(name) > 193 or not HUB_NAME.fullmatch(name):
        raise LLMError(f"{name!r} is neither a folder nor a hub name (owner/model). {_OTHER_MODEL}")
    import huggingface_hub  # type: ignore[import-not-found, unused-ignore]

    try:
        config = huggingface_hub.try_to_load_from_cache(name, "config.json")
    except ValueError as error:
        raise LLMError(f"{name!r} is not a hub name: {error} {_OTHER_MODEL}") from None
    cached = Path(config).parent if isinstance(config, str) else None
    return cached if cached and not _missing(cached) else None


def download(name: str) -> Path:
    """Say how big the model is and where it goes, then fetch it."""
    from huggingface_hub import constants, snapshot_download

    def fetch(patterns: list[str]) -> Path:
        return Path(snapshot_download(name, allow_patterns=patterns, ignore_patterns=_SUBFOLDERS))

    try:
        weights = snapshot_download(
            name, allow_patterns=_WEIGHTS, ignore_patterns=_SUBFOLDERS, dry_run=True
        )
        if not weights:
            raise LLMError(f"{name} has no weights in the safetensors format. {_OTHER_MODEL}")
        size = sum(file.file_size for file in weights if file.will_download)
        print(
            f"Downloading {name}: {size / 1e9:.1f} GB. It goes in {constants.HF_HUB_CACHE}. "
            "Ctrl+C stops it.",
            file=sys.stderr,
        )
        fetch(_SMALL_FILES)  # first, so that a model whose weights are here is whole
        return fetch(_WEIGHTS)
    except LLMError:
        raise
    except Exception as error:  # the hub's client passes on its HTTP library's errors, which vary
        raise LLMError(_why_not(name, error)) from None


def _why_not(name: str, error: BaseException) -> str:
    cause = error.__cause__ if error.__cause__ and not hasattr(error, "response") else error
    status = getattr(getattr(cause, "response", None), "status_code", None)
    if status in (401, 403, 404):
        return (
            f"The model hub refused {name} (HTTP {status}). The name may be wrong, the model may "
            f"need a login (`hf auth login`), or your network may block it. {_OTHER_MODEL}"
        )
    return (
        f"Cannot download {name}. Check your network and your free disk space, then ask again."
        f"\nDetails: {str(cause) or type(cause).__name__}"
    )


def _missing(folder: Path) -> str | None:
    """Name a file that the model needs and the folder lacks."""
    weights, index = ["model.safetensors"], folder / "model.safetensors.index.json"
    if index.is_file():
        try:
            shards = json.loads(index.read_text(encoding="utf-8-sig"))["weight_map"]
            weights = sorted(map(str, shards.values()))
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            return index.name
    needed = ["config.json", "tokenizer_config.json", *weights]
    return next((file for file in needed if not (folder / file).is_file()), None)
