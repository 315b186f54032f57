"""Look places up with Photon, which searches OpenStreetMap. site/tools.md says why this one."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from agentlab.catalog._service import Service
from agentlab.errors import ToolError

PHOTON = Service(
    name="place search",
    setting="AGENTLAB_GEOCODER_URL",
    usual_url="https://photon.komoot.io",
    path="/api",
    credit="Places (c) OpenStreetMap contributors, https://www.openstreetmap.org/copyright",
)
_MAX_LENGTH = 200


@dataclass(frozen=True)
class Place:
    name: str
    latitude: float
    longitude: float


def find(place: str) -> list[Place]:
    """Return one to three matches, the best first."""
    query = " ".join(place.encode(errors="replace").decode().split())  # no URL holds a half emoji
    if not 0 < len(query) <= _MAX_LENGTH:
        raise ToolError(f"Give a place, address or landmark, in at most {_MAX_LENGTH} characters.")
    if not (found := _search(PHOTON.url, query)):
        raise ToolError(
            f"No place matches {query!r}. Check the spelling, or try the town and country alone. "
            "Do not guess the answer."
        )
    return found


@lru_cache
def _search(url: str, query: str) -> list[Place]:
    """The public server asks for light use, so each server gets each query only once."""
    return PHOTON.get({"q": query, "limit": 3, "lang": "en"}, _places)


def _places(reply: Any) -> list[Place]:
    places = []
    for feature in reply["features"][:3]:
        longitude, latitude = feature["geometry"]["coordinates"]  # GeoJSON puts longitude first
        about = feature["properties"]
        street = " ".join(filter(None, map(about.get, ("street", "housenumber"))))
        parts = [about.get("name"), street, *map(about.get, ("city", "state", "country"))]
        name = ", ".join(dict.fromkeys(filter(None, parts)))
        places.append(Place(name, round(latitude, 5), round(longitude, 5)))
    return places
