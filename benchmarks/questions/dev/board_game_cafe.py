"""Board game cafe: find a game and see who booked a table."""

# name: (fewest players, most players, minutes, shelf)
_GAMES = {
    "Moth Market": (2, 4, 25, "B7"),
    "Iron Orchard": (2, 5, 110, "D2"),
    "Goose Court": (5, 8, 20, "A9"),
    "Velvet Armada": (4, 6, 85, "C4"),
}
_BOOKINGS = {
    "okafor": {"table": "11", "time": "19:15", "game": "Iron Orchard"},
    "lindgren": {"table": "14", "time": "17:40", "game": "Moth Market"},
}


def suggest_games(players: int, max_minutes: int | None = None) -> list[str]:
    """Suggest games for a number of players, with a time limit if you want one."""
    names = []
    for name, (fewest, most, minutes, _shelf) in _GAMES.items():
        if fewest <= players <= most and (max_minutes is None or minutes <= max_minutes):
            names.append(name)
    return names


def game_details(title: str) -> str:
    """Tell how long a game takes and which shelf it is on."""
    for name, (fewest, most, minutes, shelf) in _GAMES.items():
        if name.lower() == title.lower():
            return f"{name}: {fewest} to {most} players, {minutes} minutes, shelf {shelf}"
    return "Sorry, we don't own that game."


def check_booking(surname: str) -> dict[str, str] | None:
    """Get the table, time and reserved game for a booking."""
    return _BOOKINGS.get(surname.lower())
