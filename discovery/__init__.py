"""From tables to graphs, and from graphs to effects."""
