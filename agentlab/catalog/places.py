"""Real coordinates, from OpenStreetMap."""

from typing import Any

from agentlab.catalog import _geocoder
from agentlab.registry import tool


@tool
def get_coordinates(place: str) -> dict[str, Any]:
    """Find the latitude and longitude of a place, street address or landmark.

    The best match is first. Matches can be loose, so check the name.

    Args:
        place: Such as Belem Tower, Lisbon.
    """
    matches = [dict(vars(each)) for each in _geocoder.find(place)]
    return {"matches": matches, "source": _geocoder.PHOTON.give_credit()}
