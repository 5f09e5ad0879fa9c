"""A result as people and other programs read it."""
