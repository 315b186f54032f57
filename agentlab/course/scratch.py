"""The temporary folders in which a check works."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path
from unittest.mock import patch

from agentlab.errors import AgentlabError

_ROOM = 256 * 1024  # bytes: more than a check writes, once the data is copied
_SETTINGS = ("AGENTLAB_", "GITHUB_", "OTEL_")  # these could send a check's work somewhere real


@contextmanager
def folder() -> Iterator[Path]:
    """Give an empty folder with room in it. A full disk must not pass for a learner's mistake."""
    try:
        with tempfile.TemporaryDirectory(prefix="agentlab-", ignore_cleanup_errors=True) as name:
            _require_room(Path(name))
            yield Path(name)
    except OSError as error:
        raise AgentlabError(
            f"The check cannot work in the temporary folder: {error.strerror or error}.\n"
            f"Your own code is not the cause. Make room in {tempfile.tempdir or 'that folder'}, "
            "or set TMPDIR to another folder."
        ) from None


@contextmanager
def workshop(root: Path) -> Iterator[None]:
    """Work in a folder that passes for the workshop, so that nothing is saved into the real one."""
    with folder() as scratch:
        (scratch / "modules").mkdir()
        (scratch / "modules" / "00-setup.md").touch()
        _copy_files(root / "data", scratch / "data")
        _require_room(scratch)
        kept = {k: v for k, v in os.environ.items() if not k.startswith(_SETTINGS)}
        kept |= {"AGENTLAB_ENV_FILE": f"{scratch}/.env", "AGENTLAB_HOME": f"{scratch}/home"}
        with (
            chdir(scratch),
            patch.dict(os.environ, kept, clear=True),
            patch.object(tempfile, "tempdir", str(scratch)),
        ):
            yield


def _require_room(scratch: Path) -> None:
    """Write to find out, because a quota does not show in a disk's free space."""
    probe = scratch / "room"
    probe.write_bytes(bytes(_ROOM))
    probe.unlink()


def _copy_files(source: Path, target: Path) -> None:
    """Pass over all but readable files: an editor's lock link, a socket, a link to a folder."""
    for parent, _, names in os.walk(source):
        copies = target / Path(parent).relative_to(source)
        copies.mkdir()
        for file in (Path(parent, name) for name in names):
            if os.access(file, os.R_OK) and file.is_file():
                shutil.copyfile(file, copies / file.name)
