"""Layered layout: causes above effects, few crossings, and no edge through a node."""
