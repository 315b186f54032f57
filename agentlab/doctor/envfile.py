"""Check `.env`: where it is, what it names, and what overrides it. No value is ever shown."""

import difflib
import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from agentlab import settings
from agentlab.doctor.finding import Finding, fail, ok, warn
from agentlab.wire import providers, server

_MISNAMED = (".env.txt", "env", "env.txt", ".env.rtf", ".env.env", ".env.example.txt", ".env.local")
_OTHER_NAMES = (
    *("AGENTLAB_HOME", "AGENTLAB_APP_PROVIDERS", "AGENTLAB_GEOCODER_URL", "AGENTLAB_WEATHER_URL"),
    "AGENTLAB_CONFERENCE",
    *("GITHUB_TOKEN", "GITHUB_REPOSITORY", "GITHUB_API_URL", "HF_TOKEN", "HF_ENDPOINT"),
)
_SHELL_ONLY = re.compile(r"\w+_PROXY|SSL_CERT_(FILE|DIR)|AGENTLAB_ENV_FILE")


def known_names() -> list[str]:
    rows = providers.PROVIDERS.values()
    keys = [row.key_variable for row in rows if row.key_variable]
    headers = [name for row in rows for name in row.header_variables.values()]
    return [*settings.VARIABLES.values(), *keys, *headers, *_OTHER_NAMES]


def file() -> Iterator[Finding]:
    env = settings.env_file()
    wanted = env.path
    strays = list(_strays(wanted, settings.workshop_root()))
    if wanted.is_dir():
        yield fail(f"{wanted} is a folder.", "Rename it. .env must be a text file.")
        return
    values = env.values  # raises, with the fix, if the file cannot be understood
    if wanted.is_file():
        used = [name for name in known_names() if values.get(name)]
        yield ok(f"{wanted} sets {', '.join(used) or 'nothing that agentlab reads'}.")
    elif not strays and os.environ.get("AGENTLAB_ENV_FILE"):
        yield warn(
            f"AGENTLAB_ENV_FILE names {wanted}, which is not there.", _unset("AGENTLAB_ENV_FILE")
        )
    elif not strays:
        yield ok("There is none, which is fine.")
    for stray in strays:
        problem = f"{stray} has settings in it, but is never read."
        if wanted.is_file():
            yield warn(problem, f"Move the lines that you want into {wanted}.")
        else:
            verb = "Copy" if stray.name == ".env.example" else "Rename or move"
            yield fail(problem, f"{verb} it to {wanted}. Your file manager may hide a .txt ending.")
    yield from _names(values)
    counts = Counter(line.name for line in settings.parse(env.text) if line.value)
    for name in known_names():
        if counts[name] > 1:
            yield warn(f"{name} is set {counts[name]} times. The last wins.", "Keep one line.")


def in_force() -> Iterator[Finding]:
    saved, known = settings.env_file().values, known_names()
    for name in known:
        if saved.get(name) and settings.get(name) != saved[name]:
            yield warn(
                f"{name} is set in your terminal too, and that overrides .env.", _unset(name)
            )
    for name in sorted(set(os.environ) - set(known)):
        if name.upper().startswith("AGENTLAB") and (close := _closest(name, known)):
            yield warn(f"Your terminal sets {name}, which is not a setting.", f"Write {close}.")

    config = settings.load()
    row = providers.find(config.provider)
    if row.kind != "own":
        server.from_settings(config)  # raises, with the fix, if the address or the key is unfit
    chooser = "AGENTLAB_BASE_URL" if config.provider == "custom" else "AGENTLAB_PROVIDER"
    source = "your terminal" if os.environ.get(chooser, "").strip() else ".env"
    chosen = settings.get(chooser)
    yield ok(
        f"The provider is {config.provider}, " + (f"from {source}." if chosen else "by default.")
    )
    other_chooser = "AGENTLAB_PROVIDER" if config.provider == "custom" else "AGENTLAB_BASE_URL"
    if source != ".env" and not saved.get(chooser) and saved.get(other_chooser):
        yield warn(f"{chooser} in your terminal overrides the server in .env.", _unset(chooser))
    if not chosen:
        for name, other in providers.PROVIDERS.items():
            if other.key_variable and saved.get(other.key_variable):
                yield warn(
                    f".env has {other.key_variable}, but a key alone does not choose a provider.",
                    f"Add AGENTLAB_PROVIDER={name} to .env.",
                )


def _strays(wanted: Path, root: Path) -> Iterator[Path]:
    """Yield the files that someone may have meant to be `.env`."""
    folders = [root, root / "modules", root / "code", *root.glob("code/*"), *root.glob("code/*/s*")]
    folders += [root / ".venv", root / "agentlab", root.parent, Path.cwd()]
    if wanted.parent != root:  # AGENTLAB_ENV_FILE: the workshop's own files are not in question
        folders = [wanted.parent]
    places = [folder / name for folder in folders for name in (".env", *_MISNAMED)]
    for place in dict.fromkeys([*places, folders[0] / ".env.example"]):
        lines = settings.parse(settings.env_file(place).text)
        if place != wanted and any(
            each.name.startswith("AGENTLAB") and each.value for each in lines
        ):
            yield place


def _names(values: dict[str, str]) -> Iterator[Finding]:
    known = known_names()
    for name in values:
        if name in known:
            continue
        if _SHELL_ONLY.fullmatch(name):
            yield warn(f"{name} has no effect in .env.", "Set it in your terminal instead.")
        elif close := _closest(name, known):
            yield warn(f"{name} is not a setting, so it is ignored.", f"Did you mean {close}?")
        elif name.startswith("AGENTLAB"):
            yield warn(f"{name} is not a setting.", "See the names in site/choosing-a-model.md.")


def _closest(name: str, known: list[str]) -> str | None:
    """Compare without the prefix too: it makes any two of our names look alike."""
    name = name.upper()
    bare = {each.removeprefix("AGENTLAB_"): each for each in known}
    bare |= {"URL": "AGENTLAB_BASE_URL", "KEY": "AGENTLAB_API_KEY", "MODEL_NAME": "AGENTLAB_MODEL"}
    bare |= {"OPENAI_BASE_URL": "AGENTLAB_BASE_URL", "GITHUB_REPO": "GITHUB_REPOSITORY"}
    close = difflib.get_close_matches(re.sub("^AGENT_?LABS?_?", "", name), bare, n=1, cutoff=0.8)
    return bare[close[0]] if close else None


def _unset(name: str) -> str:
    command = (
        f"Remove-Item Env:{name} (in cmd: set {name}=)" if os.name == "nt" else f"unset {name}"
    )
    return f"If you did not mean that, run: {command}"
