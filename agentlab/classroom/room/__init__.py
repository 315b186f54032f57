"""A live page for the projector, fed by the checks of learners who choose to join."""
