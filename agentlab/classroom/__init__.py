"""For an instructor: the room page, grading, and the bundle for a USB stick."""
