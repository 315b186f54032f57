"""The systems that a bundle can serve, and which pins and wheels suit each."""

from collections.abc import Iterable
from dataclasses import dataclass

from packaging import tags
from packaging.requirements import Requirement


@dataclass(frozen=True)
class System:
    label: str
    sys_platform: str
    machine: str
    platforms: tuple[str, ...]  # the wheel tags that its oldest supported release accepts
    lacks: tuple[str, ...] = ()  # extras with a package that has no wheel for it

    def pins(self, lines: Iterable[str], python: str) -> set[str]:
        """Return the pins that apply to this system, on a Python such as "3.12.4".

        `pip download --platform` cannot do this: it judges markers by the computer that it runs on.
        """
        names = {"win32": "Windows", "darwin": "Darwin", "linux": "Linux"}
        environment = {
            "os_name": "nt" if self.sys_platform == "win32" else "posix",
            "sys_platform": self.sys_platform,
            "platform_system": names[self.sys_platform],
            "platform_machine": self.machine,
            "platform_python_implementation": "CPython",
            "implementation_name": "cpython",
            "implementation_version": python,
            "python_full_version": python,
            "python_version": python.rpartition(".")[0],
        }
        return {
            f"{pin.name}{pin.specifier}"
            for pin in (Requirement(line) for line in lines if line[:1].isalnum())
            if not pin.marker or pin.marker.evaluate(environment)
        }

    def wheel_tags(self, python: str) -> set[tags.Tag]:
        version = [int(part) for part in python.split(".")[:2]]
        abi = f"cp{version[0]}{version[1]}"
        return {
            *tags.cpython_tags(version, [abi], self.platforms),
            *tags.compatible_tags(version, abi, self.platforms),
        }


def _mac(label: str, machine: str, lacks: tuple[str, ...] = ()) -> System:
    platforms = tuple(tags.mac_platforms((13, 0), machine))
    return System(f"macOS 13 or later, {label}", "darwin", machine, platforms, lacks)


def _linux(machine: str) -> System:
    names = [*(f"_2_{minor}" for minor in range(28, 4, -1)), "2014", "2010", "1"]
    platforms = tuple(f"manylinux{name}_{machine}" for name in names)
    return System(f"Linux with glibc 2.28 or later, {machine}", "linux", machine, platforms)


SYSTEMS = {
    "windows": System("Windows, with 64-bit (x64) Python", "win32", "AMD64", ("win_amd64",)),
    "macos": _mac("Apple silicon", "arm64"),
    "macos-intel": _mac("Intel", "x86_64", lacks=("mcp", "frameworks", "dev")),  # cryptography
    "linux": _linux("x86_64"),
    "linux-arm": _linux("aarch64"),
}
