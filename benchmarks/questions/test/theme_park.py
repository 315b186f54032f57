"""Queues and height limits for theme park rides."""

RIDES = {"kraken": (55, 18, 132), "sky spinner": (25, 7, 117), "log plunge": (40, 12, 104)}
AREAS = {"harbour": "Kraken", "cloud town": "Sky Spinner", "timber camp": "Log Plunge"}


def _key(name: str) -> str:
    key = name.strip().lower()
    if key not in RIDES:
        raise ValueError(f"Unknown ride {name!r}. Choose from: {', '.join(RIDES)}")
    return key


def queue_minutes(ride: str, fast_pass: bool = False) -> int:
    """Return the wait for a ride in minutes, with or without a fast pass."""
    normal, fast, _ = RIDES[_key(ride)]
    return fast if fast_pass else normal


def minimum_height(ride: str) -> str:
    """Return how tall you must be to go on a ride."""
    return f"{RIDES[_key(ride)][2]} cm"


def ride_in_area(area: str) -> str:
    """Return the name of the ride in an area of the park."""
    if area.lower() not in AREAS:
        raise ValueError(f"Unknown area. Choose from: {', '.join(AREAS)}")
    return AREAS[area.lower()]
