"""Each variable's parents, and the hidden causes that it shares."""
