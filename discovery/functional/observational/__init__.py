"""What the default method does with a table that has no experiments."""

from kdc.discovery.functional.observational.search import discover

__all__ = ["discover"]
