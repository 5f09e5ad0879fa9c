"""Markov equivalence: the marks that all graphs with the same independences share."""
