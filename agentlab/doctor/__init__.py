"""Find out why the course does not run on this computer. The manual is site/troubleshooting.md.

A broken install is one of the things to report. So this file, `finding`, `private` and `install`
need no package, and each other file is imported only when its check is about to run.
"""

import pkgutil
import textwrap
from collections.abc import Iterable

from agentlab import console
from agentlab.doctor import install, private
from agentlab.doctor.finding import Finding, fail, skip
from agentlab.errors import AgentlabError

_BASICS = ("Install", ".env", "Settings")
# Each check, its file and function, and the checks that must not have failed before it.
_CHECKS: list[tuple[str, str, tuple[str, ...]]] = [
    ("Python", "install:python", ()),
    ("Install", "install:packages", ()),
    ("Folder", "computer:folder", ("Install",)),
    (".env", "envfile:file", ("Install",)),
    ("Settings", "envfile:in_force", ("Install", ".env")),
    ("Proxy", "network:proxy", _BASICS),
    ("Memory", "computer:memory", _BASICS),
    ("Disk", "computer:disk", _BASICS),
    ("Model", "model:health", (*_BASICS, "Proxy")),
    ("Tool call", "model:tool_call", (*_BASICS, "Proxy", "Model")),
]
_MARGIN = 17


def run() -> int:
    """Print each finding as it is made. Return 1 if any check failed, and otherwise 0."""
    hide = private.Hider()
    failed: list[str] = []
    warnings = 0
    for name, check, needs in _CHECKS:
        if cause := next((each for each in needs if each in failed), None):
            findings: Iterable[Finding] = [skip(f"Not checked. Fix {cause} first.")]
        else:
            findings = _guarded(check)
        for finding in findings:
            fix = f"\nFix: {finding.fix}" if finding.fix else ""
            text = textwrap.indent(console.safe(hide(finding.text + fix)), " " * _MARGIN)
            print(f"{finding.level:<5} {name}".ljust(_MARGIN) + text.lstrip(), flush=True)
            warnings += finding.level == "warn"
            if finding.level == "FAIL" and name not in failed:
                failed.append(name)
    if failed:
        print(f"\nTo fix: {', '.join(failed)}. Then run `agentlab doctor` again.")
    else:
        print("\nReady for the course." + (" Read the warnings above." if warnings else ""))
    print("You can paste this to your instructor: keys, passwords and your user name are hidden.")
    return 1 if failed else 0


def _guarded(check: str) -> Iterable[Finding]:
    """Turn whatever stops a check into a finding. A traceback would show the user's paths."""
    try:
        yield from pkgutil.resolve_name(f"{__name__}.{check}")()
    except AgentlabError as error:  # its message has the next step in it
        yield fail(str(error), "")
    except ImportError as error:
        yield fail(f"A package does not load: {error}", install.SET_UP)
    except Exception as error:
        yield fail(
            f"The check stopped with {type(error).__name__}: {error}",
            f"{install.SET_UP}\nIf that does not help, show this to your instructor.",
        )
