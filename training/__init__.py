"""Teach SmolLM2 to use tools. site/model-card.md has the method, and how to repeat it."""
