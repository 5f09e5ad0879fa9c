"""Syntax tree to typed model: names, types, ranges and sizes."""
