"""Rewrite the starters from their solutions, or with --check report those that differ."""

import argparse
import sys

from agentlab import console
from agentlab.course import modules, starters
from agentlab.errors import AgentlabError


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module", nargs="*", help="such as 02 (default: every module)")
    parser.add_argument("--check", action="store_true", help="change nothing; exit 1 on drift")
    args = parser.parse_args()
    chosen = [modules.find(name) for name in args.module] or modules.all_modules()
    drifted = [module for module in chosen if not starters.is_pristine(module)]
    for module in drifted:
        starter = modules.shown(module.starter)
        if args.check:
            print(
                f"{starter} is not what its solution generates. "
                f"Run: python scripts/starters.py {module.number}"
            )
        elif backup := starters.write(module):
            print(f"Wrote {starter}. The old one is now {modules.shown(backup)}.")
        else:
            print(f"Wrote {starter}.")
    return 1 if args.check and drifted else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except AgentlabError as error:
        console.error(str(error))
        sys.exit(2)
