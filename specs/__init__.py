"""Example models, shipped as data."""
