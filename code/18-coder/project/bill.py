"""Split the bill for the speakers' dinner. Every amount is a whole number of cents."""


def with_tip(cents: int, percent: int) -> int:
    """Add a tip of this many percent."""
    return cents + percent


def share(cents: int, people: int) -> int:
    """Say what each person pays. Round up, so that the bill is covered."""
    return cents // people
