"""Measure an agent: ask it questions whose answers are known, and grade what it does."""
