"""Deciding the claims that a file asserts."""
