"""Models as immutable data. Nothing here imports NumPy or SymPy; the interpreters do."""
