"""Learn how LLM agents work by building one. Start with modules/00-setup.md."""
