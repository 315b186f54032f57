"""How many threads llama.cpp should have. They wait for each other, so one too many is slow."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

_MOST = 8  # past this, memory is the limit


def usable() -> int:
    limits = [_MOST, psutil.cpu_count(logical=False) or 2, *_quotas(Path("/"))]
    if sys.platform == "darwin":
        limits += _performance_cores()
    else:
        limits.append(len(psutil.Process().cpu_affinity() or range(_MOST)))
    return max(1, min(limits))


def _performance_cores() -> Iterator[int]:
    """The efficiency cores of Apple's chips would hold the others back. An Intel Mac has none."""
    with suppress(OSError, ValueError, subprocess.CalledProcessError):
        command = ["/usr/sbin/sysctl", "-n", "hw.perflevel0.physicalcpu"]
        yield int(subprocess.check_output(command, stderr=subprocess.DEVNULL))


def _quotas(root: Path) -> Iterator[int]:
    """A Linux container sees every core, but its control groups may allow it only a few."""
    groups = root / "sys/fs/cgroup"
    own = Path()
    with suppress(OSError):
        own = Path((root / "proc/self/cgroup").read_text("utf-8").partition("0::/")[2].strip())
    places = [[groups / folder / "cpu.max"] for folder in (own, *own.parents)]
    places.append([groups / "cpu/cpu.cfs_quota_us", groups / "cpu/cpu.cfs_period_us"])  # version 1
    for files in places:
        with suppress(OSError, ValueError):  # with no limit, the quota is "max" or -1
            quota, period = map(int, " ".join(file.read_text("utf-8") for file in files).split())
            if quota > 0:
                yield quota // period
