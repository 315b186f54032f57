"""Real weather, from Open-Meteo."""

from typing import Any, Literal

from agentlab.catalog import _geocoder
from agentlab.catalog._service import Service
from agentlab.registry import ToolError, tool

_OPEN_METEO = Service(
    name="weather service",
    setting="AGENTLAB_WEATHER_URL",
    usual_url="https://api.open-meteo.com",
    path="/v1/forecast",
    credit="Weather data by Open-Meteo.com (CC BY 4.0), https://open-meteo.com/",
)
_MAX_DAYS = 16
# Our name for each value, and Open-Meteo's.
_NOW = {
    "temperature": "temperature_2m",
    "humidity_percent": "relative_humidity_2m",
    "wind_km_h": "wind_speed_10m",
}
_DAILY = {
    "low": "temperature_2m_min",
    "high": "temperature_2m_max",
    "precipitation_mm": "precipitation_sum",
}
# The service sends WMO code numbers, which a model would have to guess at.
_CONDITIONS = {
    **{0: "clear", 1: "mostly clear", 2: "partly cloudy", 3: "overcast"},
    **{45: "fog", 48: "freezing fog"},
    **{51: "light drizzle", 53: "drizzle", 55: "heavy drizzle"},
    **{56: "light freezing drizzle", 57: "freezing drizzle"},
    **{61: "light rain", 63: "rain", 65: "heavy rain"},
    **{66: "light freezing rain", 67: "freezing rain"},
    **{71: "light snow", 73: "snow", 75: "heavy snow", 77: "snow grains"},
    **{80: "light showers", 81: "showers", 82: "heavy showers"},
    **{85: "light snow showers", 86: "heavy snow showers"},
    **{95: "thunderstorm", 96: "strong thunderstorm", 99: "severe thunderstorm"},
}


@tool
def get_weather(
    place: str, days: int = 2, unit: Literal["celsius", "fahrenheit"] = "celsius"
) -> dict[str, Any]:
    """Get the weather now and the forecast for a place. Check the place named in the result.

    Args:
        place: A town, address or landmark, such as Lisbon, Portugal.
        days: Days of forecast from today, 1 to 16.
        unit: For temperatures.
    """
    if not 1 <= days <= _MAX_DAYS:
        raise ToolError(f"The forecast covers 1 to {_MAX_DAYS} days. Ask for a number in between.")
    found = _geocoder.find(place)[0]
    query = {
        "latitude": found.latitude,
        "longitude": found.longitude,
        "current": ",".join(["weather_code", *_NOW.values()]),
        "daily": ",".join(["weather_code", *_DAILY.values()]),
        "forecast_days": days,
        "temperature_unit": unit,
        "timezone": "auto",  # otherwise the times, and where each day ends, are in GMT
    }
    weather = _OPEN_METEO.get(query, _read)
    source = f"{_OPEN_METEO.give_credit()}; {_geocoder.PHOTON.give_credit()}"
    return {"place": found.name, "unit": unit, **weather, "source": source}


def _read(reply: Any) -> dict[str, Any]:
    columns = reply["daily"]  # one list for each value, with an item for each day
    days = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    return {
        "now": {"local_time": reply["current"]["time"], **_values(reply["current"], _NOW)},
        "forecast": [{"date": day["time"], **_values(day, _DAILY)} for day in days],
    }


def _values(row: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    conditions = _CONDITIONS.get(row["weather_code"], "unknown")
    return {"conditions": conditions} | {ours: row[theirs] for ours, theirs in names.items()}
