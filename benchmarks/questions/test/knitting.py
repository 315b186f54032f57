"""My knitting patterns and yarn."""

PATTERNS = {"scarf": ("mistral", 7), "hat": ("puffin", 3), "cardigan": ("bracken", 13)}
YARNS = {"mistral": (165, 14), "puffin": (92, 6), "bracken": (210, 9)}


def get_pattern(name: str, size: str = "adult") -> str:
    """Return the yarn and number of balls a pattern needs. Size is adult or child."""
    if name.lower() not in PATTERNS:
        raise ValueError(f"Unknown pattern. Choose from: {', '.join(PATTERNS)}")
    if size.lower() not in ("adult", "child"):
        raise ValueError("Size must be adult or child.")
    yarn, balls = PATTERNS[name.lower()]
    if size.lower() == "child":
        balls = balls // 2 + 2
    return f"{balls} balls of {yarn.title()} yarn"


def get_yarn(name: str) -> dict[str, int]:
    """Return a yarn's metres per ball and how many balls I have."""
    if name.lower() not in YARNS:
        raise ValueError(f"Unknown yarn. Choose from: {', '.join(YARNS)}")
    metres, balls = YARNS[name.lower()]
    return {"metres_per_ball": metres, "balls_owned": balls}
