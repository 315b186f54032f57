"""Tools for visitors to a small aquarium."""

_ANIMALS = {"octopus": "Grotto", "seahorse": "Lagoon", "otter": "Driftwood", "ray": "Sandbar"}
_FEEDINGS = {"Grotto": "14:20", "Lagoon": "09:40", "Driftwood": "11:25", "Sandbar": "15:50"}


def find_animal(animal: str) -> str:
    """Find out which tank an animal lives in."""
    tank = _ANIMALS.get(animal.lower().removesuffix("s")) or _ANIMALS.get(animal.lower())
    if tank is None:
        return f"We don't have that. We have: {', '.join(_ANIMALS)}"
    return f"Tank: {tank}"


def feeding_time(tank: str) -> str:
    """Get the feeding time for a tank, by the name of the tank."""
    for name, time in _FEEDINGS.items():
        if name.lower() in tank.lower():
            return f"The {name} tank is fed at {time}."
    return "No tank with that name."


def ticket_price(adults: int, children: int = 0) -> int:
    """Work out the total entry price in euros."""
    return adults * 17 + children * 9
