"""Text to syntax tree: tokens, the grammar, and recovery from errors."""
