"""Run every check: style, types, imports, and drift in the starters, lessons and manual."""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SOURCE = ("agentlab", "scripts", "benchmarks", "training")


def main() -> int:
    solutions = sorted(ROOT.glob("code/*/solution"))
    checks = [
        ["-m", "ruff", "check", "."],
        ["-m", "ruff", "format", "--check", "."],
        ["-m", "mypy", *(name for name in SOURCE if (ROOT / name).is_dir())],
        # Every solution is called agent.py, and mypy takes only one module of a name at a time.
        *(
            ["-m", "mypy", str(folder), *map(str, sorted(folder.parent.glob("*.py")))]
            for folder in solutions
        ),
        ["-c", "import importlinter.cli as cli; exit(cli.lint_imports(no_cache=True))"],
        ["scripts/starters.py", "--check"],
        ["scripts/lessons.py"],
        ["scripts/commands.py", "--check"],
    ]
    failed = [
        " ".join(check).removeprefix("-m ")
        for check in checks
        if subprocess.run([sys.executable, *check], cwd=ROOT, check=False).returncode
    ]
    print(f"Failed: {'; '.join(failed)}" if failed else "All static checks passed.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
