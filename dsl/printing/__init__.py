"""Typed model to text, and text to tidy text."""
