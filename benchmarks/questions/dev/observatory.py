"""Functions for public nights at a hilltop observatory."""

from typing import Literal

_NIGHTS = {
    "friday": {"target": "Saturn", "starts": "21:35", "telescope": "T2"},
    "saturday": {"target": "Ring Nebula", "starts": "22:10", "telescope": "T3"},
    "sunday": {"target": "Albireo", "starts": "20:50", "telescope": "T1"},
}
_TELESCOPES = {
    "T1": {"mirror_mm": 280, "built": 1987},
    "T2": {"mirror_mm": 460, "built": 2004},
    "T3": {"mirror_mm": 715, "built": 1963},
}
_DOME_CELSIUS = 15


def get_viewing(night: str) -> dict[str, str]:
    """Return the target, start time and telescope for a night of the week."""
    return _NIGHTS.get(night.lower(), {"error": "We only open Friday, Saturday and Sunday."})


def get_telescope(code: str) -> dict[str, int]:
    """Return the mirror size of a telescope and the year it was built.

    :param code: the telescope's code, like T1
    """
    return _TELESCOPES[code.upper()]


def dome_temperature(unit: Literal["celsius", "fahrenheit"] = "celsius") -> str:
    """Read the thermometer inside the dome."""
    if unit == "fahrenheit":
        return f"{_DOME_CELSIUS * 9 // 5 + 32} degrees Fahrenheit"
    return f"{_DOME_CELSIUS} degrees Celsius"
