"""This module has no script of its own. Its questions are those of modules 02 and 03.

The practice model's server translates each protocol, so every script plays in all three.
"""
