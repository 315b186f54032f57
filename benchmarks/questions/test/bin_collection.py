"""Find out when the bins are collected."""

STREETS = {"alder road": "B", "mill lane": "C", "quince street": "A"}
DAYS = {
    "A": {"general": "Monday", "recycling": "Thursday", "glass": "Friday"},
    "B": {"general": "Wednesday", "recycling": "Friday", "glass": "Tuesday"},
    "C": {"general": "Thursday", "recycling": "Tuesday", "glass": "Saturday"},
}
ITEMS = {"batteries": "purple bag", "foil": "orange crate", "egg boxes": "brown caddy"}


def street_zone(street: str) -> str:
    """Return the collection zone that a street is in."""
    if street.lower() not in STREETS:
        raise ValueError(f"Unknown street. Choose from: {', '.join(STREETS)}")
    return f"Zone {STREETS[street.lower()]}"


def collection_day(zone: str, waste: str = "general") -> str:
    """Return the pickup day for zone A, B or C. Waste is general, recycling or glass."""
    days = DAYS.get(zone.upper().removeprefix("ZONE "), {})
    if waste.lower() not in days:
        raise ValueError("Use zone A, B or C, and general, recycling or glass.")
    return days[waste.lower()]


def which_container(item: str) -> str:
    """Say which container an item goes in."""
    if item.lower() not in ITEMS:
        raise ValueError(f"Unknown item. Choose from: {', '.join(ITEMS)}")
    return ITEMS[item.lower()]
