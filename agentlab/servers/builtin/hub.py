"""Download files from the Hugging Face hub: resumed after a break, and checked at the end.

huggingface_hub (as of 2.8) does not do this job. It resumes only within one run: after Ctrl+C, a
kill or a lasting break, gigabytes start again from nothing. And over HTTP it checks a file's size
but not its checksum. See https://github.com/huggingface/huggingface_hub/issues/4196.
"""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

import httpx
from tqdm import tqdm

from agentlab import settings
from agentlab.errors import LLMError
from agentlab.servers.builtin.models import Source
from agentlab.wire.server import is_loopback


class Refused(LLMError):
    """The hub answered, and will not hand out this model."""


@dataclass(frozen=True)
class File:
    name: str
    url: str
    size: int
    sha256: str

    def partial(self, folder: Path) -> Path:
        # Named by its checksum, so that two versions of a file are never joined.
        return folder / f"{self.sha256[:16]}.part"

    def bytes_missing(self, folder: Path) -> int:
        for path in (folder / self.name, self.partial(folder)):
            if path.is_file():
                return max(0, self.size - path.stat().st_size)
        return self.size


def connect() -> httpx.Client:
    endpoint = httpx.URL(settings.get("HF_ENDPOINT") or "https://huggingface.co")
    headers = {"Accept-Encoding": "identity"}  # sizes and ranges must count the file's own bytes
    if token := settings.get("HF_TOKEN"):
        if not re.fullmatch(r"[!-~]+", token):  # or httpx would quote it in its error
            raise LLMError("HF_TOKEN has a character that no token has. Copy it again.")
        headers["Authorization"] = f"Bearer {token}"  # httpx drops it on a redirect elsewhere
    return httpx.Client(
        base_url=endpoint,
        headers=headers,
        timeout=httpx.Timeout(120, connect=15),
        follow_redirects=True,
        trust_env=not is_loopback(str(endpoint)),
    )


def look_up(client: httpx.Client, source: Source) -> list[File]:
    """Ask for each file's size, without downloading it."""
    files = []
    for name, sha256 in source.files.items():
        url = f"{source.repo}/resolve/{source.revision}/{name}"
        response = client.head(url)
        _check(response)
        # The hub describes a large file in its redirect to the host that stores it.
        headers = {k: v for r in (*response.history, response) for k, v in r.headers.items()}
        size = headers.get("x-linked-size") or headers.get("content-length", "")
        is_page = response.headers.get("content-type", "").startswith("text/html")
        if is_page or not size.isdecimal():
            raise LLMError(
                f"The answer from {response.url.host} is not {name}. If this wifi has a "
                "sign-in page, open it in a browser and try again."
            )
        files.append(File(name, url, int(size), sha256))
    return files


def download(client: httpx.Client, file: File, folder: Path) -> None:
    """Put `file` in `folder`. It gets its real name only when it is whole and right."""
    if (folder / file.name).is_file():
        return
    partial = file.partial(folder)
    partial.touch()
    while (had := partial.stat().st_size) < file.size:
        try:
            _append(client, file, partial)
        except httpx.TransportError:
            if partial.stat().st_size <= had:  # on poor wifi, go on while each try gains ground
                raise
        else:
            break
    with partial.open("rb") as data:
        sha256 = hashlib.file_digest(data, "sha256").hexdigest()
    if sha256 != file.sha256:
        partial.unlink()
        raise LLMError(
            f"{file.name} arrived damaged (wrong checksum), so it was deleted. "
            "Run the same command to download it again."
        )
    partial.replace(folder / file.name)


def _append(client: httpx.Client, file: File, partial: Path) -> None:
    have = partial.stat().st_size
    headers = {"Range": f"bytes={have}-"} if have else {}
    with client.stream("GET", file.url, headers=headers) as response:
        _check(response)
        if response.status_code != httpx.codes.PARTIAL_CONTENT:
            have = 0  # some mirrors ignore Range and send it all
        with (
            partial.open("ab" if have else "wb") as out,
            tqdm(desc=file.name, total=file.size, initial=have, unit="B", unit_scale=True) as bar,
        ):
            for chunk in response.iter_bytes():
                bar.update(out.write(chunk))
                if out.tell() > file.size:
                    break  # not our file, as the checksum will show


def _check(response: httpx.Response) -> None:
    answer = f"{response.url.host} answered {response.status_code} {response.reason_phrase}"
    if response.status_code == 401 and "Authorization" in response.request.headers:
        raise Refused(f"{answer}; check HF_TOKEN or remove it")
    if response.status_code in (401, 403, 404):
        raise Refused(answer)
    if not response.is_success:
        raise LLMError(f"{answer}. Try again in a few minutes.")
