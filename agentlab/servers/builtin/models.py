"""The models that can be fetched by name, and where their files are kept."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from agentlab import settings, storage
from agentlab.errors import LLMError

USE_PRACTICE = (
    "To go on with the scripted practice model, put this line in .env:\nAGENTLAB_PROVIDER=practice"
)
USE_KEYWORDS = "Keyword search works without the embedding model."


@dataclass(frozen=True)
class Source:
    """Files on the Hugging Face hub: one GGUF file, or safetensors that we convert to one."""

    repo: str
    revision: str
    files: dict[str, str]  # name -> SHA-256
    converted_share: float = 0.31  # 4.5 bits for most weights in place of 16, plus the tokenizer


@dataclass(frozen=True)
class Model:
    name: str
    label: str
    file: str  # inside the models folder, unless it is a full path
    other_files: tuple[str, ...] = ()  # any of these will do, if that one is missing
    source: Source | None = None
    template: str | None = None  # a file in this folder, to replace the model's own template
    adapter: str | None = None  # a file in this folder, with what we trained on top of the model
    context: int = 8192
    longest_reply: int = 4096
    flash_attention: bool = True  # where llama.cpp supports it
    sampling: dict[str, float] = field(default_factory=dict)  # by llama.cpp's names

    @property
    def path(self) -> Path:
        paths = [home() / "models" / file for file in (self.file, *self.other_files)]
        return next((path for path in paths if path.is_file()), paths[0])

    @property
    def template_path(self) -> Path | None:
        return Path(__file__).parent / self.template if self.template else None

    @property
    def adapter_path(self) -> Path | None:
        return Path(__file__).parent / self.adapter if self.adapter else None


# With none named or chosen, the first of these that is downloaded answers.
MODELS = {
    "granite": Model(
        name="granite-4.2-3b",
        label="Granite 4.2 3B",
        file="granite-4.2-3b-Q4_K_M.gguf",
        source=Source(
            "ibm-granite/granite-4.2-3b-GGUF",
            "c40945d71cd90f249a56985e8155551a9188dc30",
            {
                "granite-4.2-3b-Q4_K_M.gguf": (
                    "e0406663965846ae22a403456eb826ccce5f450840491f71952f18a7cb78e7d5"
                )
            },
        ),
        sampling={"temp": 1.0, "top_p": 0.95},  # as in IBM's examples
    ),
    "smollm2": Model(
        name="smollm2-1.7b-instruct",
        label="Tuned SmolLM2-1.7B",
        file="smollm2-1.7b-instruct-Q4_0.v1.gguf",  # a change to convert.py needs a new number
        other_files=("smollm2-1.7b-instruct-Q8_0.v1.gguf",),  # from an earlier release: slower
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
        template="tuned.jinja",
        adapter="tuned.gguf",
        context=4096,  # each token takes 0.2 MB of memory
        longest_reply=512,
        flash_attention=False,  # it slows this model's replies on a CPU
        sampling={"temp": 0.0},
    ),
    "smollm3": Model(
        name="smollm3-3b",
        label="SmolLM3-3B",
        file="smollm3-3b-Q4_0.v1.gguf",
        source=Source(
            "HuggingFaceTB/SmolLM3-3B",
            "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
            {
                "config.json": "c72b1031274ff4626e434d0019e88e95a767460135db9ee492eb80652b786af1",
                "tokenizer.json": (
                    "7b6a500b662a34eb3f0374db856ba4ad7de4c81040571d78dc0d357238930005"
                ),
                "model-00001-of-00002.safetensors": (
                    "e5eed4113a925264c33e3cdf76cd9f547c06a207ef2270914a7274a2bf685ffd"
                ),
                "model-00002-of-00002.safetensors": (
                    "6c3ad90646457295723e4da5ee8afac47006e20407b122df5174693dd8d68a43"
                ),
            },
        ),
        template="smollm3.jinja",
        longest_reply=2048,
        flash_attention=False,
        sampling={"temp": 0.6, "top_p": 0.95},  # as its makers set it
    ),
}
# What a new install fetches, and what it gets instead if the hub refuses that.
DEFAULT, FALLBACK = "granite", "smollm2"

# It makes embeddings and cannot chat, so it is not among the models to choose from.
EMBEDDER = Model(
    name="minilm",
    label="all-MiniLM-L6-v2",
    file="all-minilm-l6-v2-F32.v1.gguf",  # a change to bert.py needs a new number
    source=Source(
        "sentence-transformers/all-MiniLM-L6-v2",
        "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        {
            "config.json": "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41",
            "tokenizer.json": "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
            "model.safetensors": "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
        },
        converted_share=1,
    ),
)


def home() -> Path:
    """Return the folder for the models and the server's state."""
    if folder := settings.get("AGENTLAB_HOME"):
        # From the workshop's root, so that it is the same folder wherever a lesson is run.
        return settings.workshop_root() / Path(folder).expanduser()
    import platformdirs

    return platformdirs.user_cache_path("agentlab", appauthor=False)


def find(wanted: str | None) -> Model:
    """Return the model for a name or a GGUF file's path. It may not be downloaded yet."""
    wanted = (wanted or "").strip() or _chosen()
    if not wanted:
        return next((model for model in MODELS.values() if model.path.is_file()), MODELS[DEFAULT])
    for short_name, model in MODELS.items():
        if wanted.lower() in (short_name, model.name, model.label.lower()):
            return model
    return _own_file(wanted)


def choose(model: Model) -> None:
    """Make this the model that answers when none is named."""
    storage.write(home() / "choice.json", {"model": model.name if model.source else model.file})


def _chosen() -> str:
    """Return the model that was chosen, unless it has been deleted since."""
    saved = storage.read(home() / "choice.json", check=lambda data: data["model"].strip())
    with suppress(LLMError):
        if (name := str(saved.get("model", "")).strip()) and find(name).path.is_file():
            return name
    return ""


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
