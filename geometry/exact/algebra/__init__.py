"""Formulas: special functions, simplification, quadrature rules, compilation and printing."""
