"""Bouquets at a small florist."""

BOUQUETS = {
    "sunday best": ("freesias and stocks", 27, 9),
    "ember": ("dahlias and marigolds", 34, 6),
    "moonrise": ("lisianthus and eucalyptus", 43, 13),
}


def _key(name: str) -> str:
    key = name.strip().lower()
    if key not in BOUQUETS:
        raise ValueError(f"Unknown bouquet {name!r}. Choose from: {', '.join(BOUQUETS)}")
    return key


def describe_bouquet(name: str) -> str:
    """Return the flowers in a bouquet and how long it lasts."""
    flowers, _, days = BOUQUETS[_key(name)]
    return f"Made of {flowers}. Lasts {days} days."


def bouquet_price(name: str, with_vase: bool = False) -> str:
    """Return the price of a bouquet, with a vase if wanted."""
    return f"{BOUQUETS[_key(name)][1] + (14 if with_vase else 0)} euros"
