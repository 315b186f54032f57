"""Run the named notebooks on the practice model, and store their outputs."""

import argparse
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

# Nothing can listen on port 0, so a web tool that is called by mistake reaches nobody.
NO_WEB = dict.fromkeys(("AGENTLAB_GEOCODER_URL", "AGENTLAB_WEATHER_URL"), "http://127.0.0.1:0")


@contextmanager
def practice_only() -> Iterator[None]:
    """Hide this computer's settings and keys from a kernel that is started inside."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("AGENTLAB_", "OTEL_")) and not name.endswith(("_API_KEY", "_TOKEN"))
    }
    ours = {"AGENTLAB_PROVIDER": "practice", "AGENTLAB_ENV_FILE": os.devnull}
    with patch.dict(os.environ, kept | ours | NO_WEB, clear=True):
        yield


def refresh(path: Path) -> None:
    """Run one notebook. If a cell fails, the file stays as it was."""
    from nbclient import NotebookClient  # slow to import, and the tests only need the above
    from nbclient.exceptions import CellExecutionError
    from nbformat import v4

    notebook = v4.reads(path.read_text(encoding="utf-8-sig"))  # type: ignore[no-untyped-call]
    client = NotebookClient(notebook, timeout=60, record_timing=False, coalesce_streams=True)
    try:
        with practice_only():
            client.execute(cwd=str(path.parent))
    except CellExecutionError as error:
        sys.exit(f"{path} was not changed, because a cell failed.\n{error}")
    notebook.metadata["language_info"] = {"name": "python"}  # the rest differs between computers
    path.write_text(v4.writes(notebook) + "\n", encoding="utf-8", newline="\n")  # type: ignore[no-untyped-call]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebooks", nargs="+", type=Path, help="such as solutions/02-tools.ipynb")
    for path in parser.parse_args().notebooks:
        if path.suffix != ".ipynb" or not path.is_file():
            parser.error(f"There is no notebook at {path}.")
        refresh(path)
        print(f"Stored the outputs of {path}")


if __name__ == "__main__":
    main()
