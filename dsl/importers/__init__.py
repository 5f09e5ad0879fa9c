"""Other tools' files: Bayesian networks (BIF), graphs (dagitty) and knowledge (Tetrad)."""
