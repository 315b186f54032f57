"""Compare mobile phone plans."""

PLANS = {"sprout": (11, 6), "canopy": (19, 35), "redwood": (32, 140)}
ROAMING = {"japan": 7, "brazil": 9, "morocco": 4}


def _key(name: str) -> str:
    key = name.strip().lower()
    if key not in PLANS:
        raise ValueError(f"Unknown plan {name!r}. Choose from: {', '.join(PLANS)}")
    return key


def plan_details(plan: str) -> dict[str, int]:
    """Return a plan's monthly price in euros and its data allowance in GB."""
    price, data = PLANS[_key(plan)]
    return {"euros_per_month": price, "data_gb": data}


def roaming_cost(country: str, days: int = 1) -> str:
    """Return the cost of using a phone in another country for some days."""
    if country.lower() not in ROAMING:
        raise ValueError(f"Unknown country. Choose from: {', '.join(ROAMING)}")
    return f"{ROAMING[country.lower()] * days} euros"


def list_plans() -> list[str]:
    """List the names of all the plans."""
    return [name.title() for name in PLANS]
