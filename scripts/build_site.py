"""Build the course site in build/site. Any warning fails the build. See site/architecture.md."""

import argparse
import importlib.util
import shutil
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
NEEDS = ("sphinx", "myst_nb", "furo", "sphinx_copybutton")
MARK = ".buildinfo"  # Sphinx leaves this in every site that it builds


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description="Build the course site.")
    parser.add_argument("--out", type=Path, default=ROOT / "build" / "site", metavar="DIR")
    out: Path = parser.parse_args(argv).out.resolve()
    if missing := [name for name in NEEDS if not importlib.util.find_spec(name)]:
        sys.exit(f"The site needs {', '.join(missing)}. Run: python scripts/bootstrap.py dev")
    if out.exists() and not (out / MARK).is_file() and (out.is_file() or any(out.iterdir())):
        sys.exit(f"{out} is not an earlier build, so it is left alone. Choose a new folder.")

    from sphinx.cmd.build import build_main

    # Always from scratch, so that neither a deleted page nor a warning can hide in a cache.
    with tempfile.TemporaryDirectory() as work:
        pages = Path(work) / "html"
        failed = build_main(
            [
                *("--quiet", "--fail-on-warning"),
                *("--conf-dir", str(ROOT / "site")),
                *("--doctree-dir", str(Path(work) / "doctrees")),
                *(str(ROOT), str(pages)),
            ]
        )
        if (pages / "searchindex.js").is_file():  # it ran to the end, with or without warnings
            try:
                if out.exists():
                    shutil.rmtree(out)
                shutil.copytree(pages, out)
            except OSError as error:
                sys.exit(f"Cannot write {out}: {error}. Close what uses it, or choose --out.")
    if failed:
        print("The site is not fit to publish. Fix what is listed above.", file=sys.stderr)
        return 1
    print(f"Built the site. Open {(out / 'index.html').as_uri()}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
