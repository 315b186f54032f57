"""Everything that differs between servers, so that `llm.py` does not have to know."""
