"""The machinery under `registry.py`: derive a schema, check a call against it, and run it."""
