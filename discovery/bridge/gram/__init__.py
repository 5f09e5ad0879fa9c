"""Bases, Gram matrices, and the regressions that are read from them."""
