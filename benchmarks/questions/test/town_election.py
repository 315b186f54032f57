"""Results of the election for mayor."""

VOTES = {
    "okafor": {"north": 412, "south": 268},
    "bellamy": {"north": 337, "south": 459},
    "sato": {"north": 191, "south": 224},
}
PLEDGES = {"okafor": "a new footbridge", "bellamy": "a skate park", "sato": "more streetlights"}


def _key(name: str) -> str:
    key = name.strip().lower()
    if key not in VOTES:
        raise ValueError(f"Unknown candidate {name!r}. Choose from: {', '.join(VOTES)}")
    return key


def count_votes(candidate: str, ward: str | None = None) -> int:
    """Return a candidate's votes in total, or in one ward (north or south)."""
    votes = VOTES[_key(candidate)]
    if ward is None:
        return sum(votes.values())
    if ward.lower() not in votes:
        raise ValueError("Ward must be north or south.")
    return votes[ward.lower()]


def get_winner() -> str:
    """Return the name of the candidate who won."""
    return max(VOTES, key=count_votes).title()


def main_pledge(candidate: str) -> str:
    """Return a candidate's main promise."""
    return PLEDGES[_key(candidate)]
