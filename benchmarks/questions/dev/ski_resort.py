"""Ski resort tools: runs, lifts, snow and passes."""

_RUNS = {
    "marmot": {"difficulty": "blue", "lift": "Larch Chair"},
    "corkscrew": {"difficulty": "black", "lift": "Eagle Gondola"},
    "long meadow": {"difficulty": "green", "lift": "Pony Tow"},
}
_WAITS = {"larch chair": 8, "eagle gondola": 22, "pony tow": 3}
_SNOW_CM = {"base": 64, "summit": 187}


def snow_report() -> dict[str, int]:
    """Get today's snow depths in cm."""
    return dict(_SNOW_CM)


def run_info(run: str) -> dict[str, str]:
    """Get a ski run's difficulty and the lift that goes to it."""
    return _RUNS.get(run.lower(), {"error": f"Try one of: {', '.join(_RUNS)}"})


def lift_wait(lift: str) -> str:
    """Get the current wait at a lift."""
    if lift.lower() in _WAITS:
        return f"{_WAITS[lift.lower()]} minutes"
    return "That is not the name of a lift."


def pass_price(days: int, age_group: str = "adult") -> str:
    """Calculate the price of a lift pass. age_group can be adult, child or senior."""
    per_day = {"adult": 58, "child": 27, "senior": 43}
    return f"{per_day[age_group.lower()] * days} francs"
