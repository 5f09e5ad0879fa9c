"""The default engine: charts whose location, scale and shape are splines of the predecessors."""
