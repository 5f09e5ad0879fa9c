"""Generated models, and Hypothesis strategies."""
