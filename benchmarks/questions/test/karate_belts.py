"""Belts and gradings at a karate club."""

STUDENTS = {"imogen": "green", "rafi": "yellow", "dario": "orange"}
BELTS = {"yellow": ("Heron Steps", 22), "orange": ("Pine Wind", 34), "green": ("Iron Gate", 47)}


def _key(name: str) -> str:
    key = name.strip().lower()
    if key not in BELTS:
        raise ValueError(f"Unknown belt {name!r}. Choose from: {', '.join(BELTS)}")
    return key


def student_belt(student: str) -> str:
    """Return the colour of a student's current belt."""
    if student.lower() not in STUDENTS:
        raise ValueError(f"Unknown student. Choose from: {', '.join(STUDENTS)}")
    return STUDENTS[student.lower()]


def belt_kata(belt: str) -> str:
    """Return the kata (routine) practised by students with this belt colour."""
    return BELTS[_key(belt)][0]


def classes_left(belt: str, attended: int = 0) -> int:
    """Return the classes still needed at this belt colour before the next grading."""
    return max(0, BELTS[_key(belt)][1] - attended)
