"""JSON Schema for tools: derive it from a function, and hold a model's arguments to it."""
