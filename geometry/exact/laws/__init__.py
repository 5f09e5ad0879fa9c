"""From the mechanisms of a model to the law of each variable given its predecessors."""
