"""The models that can be fetched by name, and where their files are kept."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from agentlab import settings
from agentlab.errors import LLMError

USE_PRACTICE = (
    "To go on with the scripted practice model, put this line in .env:\nAGENTLAB_PROVIDER=practice"
)


@dataclass(frozen=True)
class Source:
    """Files on the Hugging Face hub: one GGUF file, or safetensors that we convert to one."""

    repo: str
    revision: str
    files: dict[str, str | None]  # name -> SHA-256, or None for the one that the hub states


@dataclass(frozen=True)
class Model:
    name: str
    label: str
    file: str  # inside the models folder, unless it is a full path
    source: Source | None = None
    template: str | None = None  # a file in this folder, to replace the model's own template
    context: int = 8192
    longest_reply: int = 4096
    flash_attention: bool = True  # where llama.cpp supports it
    sampling: dict[str, float] = field(default_factory=dict)  # by llama.cpp's names

    @property
    def path(self) -> Path:
        return home() / "models" / self.file


# Best first: with no name given, the first one that is downloaded answers.
MODELS = {
    "granite": Model(
        name="granite-4.2-3b",
        label="Granite 4.2 3B",
        file="granite-4.2-3b-Q4_K_M.gguf",
        source=Source(
            "ibm-granite/granite-4.2-3b-GGUF", "main", {"granite-4.2-3b-Q4_K_M.gguf": None}
        ),
        sampling={"temp": 1.0, "top_p": 0.95},  # as in IBM's examples
    ),
    "smollm2": Model(
        name="smollm2-1.7b-instruct",
        label="SmolLM2-1.7B-Instruct",
        file="smollm2-1.7b-instruct-Q8_0.v1.gguf",  # a change to convert.py needs a new number
        source=Source(
            "HuggingFaceTB/SmolLM2-1.7B-Instruct",
            "31b70e2e869a7173562077fd711b654946d38674",
            {
                "config.json": "994f50b16abb4ae00880baefe03c10260b5bd608d2bf586f7056ca05a534feea",
                "tokenizer.json": (
                    "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c"
                ),
                "model.safetensors": (
                    "f55217be716b6a997b97b9d8d7eb6fad02e00858f5010ec24f64603c3a98a0e8"
                ),
            },
        ),
        template="smollm2.jinja",
        context=4096,  # each token takes 0.2 MB of memory
        longest_reply=512,
        flash_attention=False,  # it slows this model's replies on a CPU
        sampling={"temp": 0.0},
    ),
}


def home() -> Path:
    """Return the folder for the models and the server's state."""
    if folder := settings.get("AGENTLAB_HOME"):
        # From the workshop's root, so that it is the same folder wherever a lesson is run.
        return settings.workshop_root() / Path(folder).expanduser()
    import platformdirs

    return platformdirs.user_cache_path("agentlab", appauthor=False)


def find(wanted: str | None) -> Model:
    """Return the model for a name or a GGUF file's path. It may not be downloaded yet."""
    wanted = (wanted or "").strip()
    if not wanted:
        models = list(MODELS.values())
        return next((model for model in models if model.path.is_file()), models[0])
    for short_name, model in MODELS.items():
        if wanted.lower() in (short_name, model.name, model.label.lower()):
            return model
    return _own_file(wanted)


def _own_file(wanted: str) -> Model:
    path = Path(os.path.expanduser(wanted))  # noqa: PTH111 (Path's raises on an unknown user)
    try:
        if not path.is_file():
            path = settings.workshop_root() / path
        with path.open("rb") as file:
            magic = file.read(4)
    except OSError as error:
        raise LLMError(
            f"{wanted!r} is neither a built-in model nor a file that can be read "
            f"({error.strerror}). Give {', '.join(MODELS)} or the path of a GGUF file. "
            "If the name is AGENTLAB_MODEL and belongs to another provider, "
            "set AGENTLAB_PROVIDER too."
        ) from None
    if magic != b"GGUF":
        raise LLMError(f"{path} is not a GGUF file. Give a model in llama.cpp's .gguf format.")
    return Model(name=path.stem, label=path.name, file=str(path.resolve()))
