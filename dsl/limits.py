"""How large a spec may be. Each limit lies well above real use, and is reached within seconds."""

FILE_BYTES = 16_000_000  # the largest published Bayesian networks take about 6 MB
NESTING = 100  # interpreters recurse over expressions and diagrams, on Python's stack
DIGITS = 1_000  # of a numerator or a denominator
RANGE = 10_000  # the values of one index, or the states of one space
EXPANSION = 100_000  # steps of work beyond the file's own length, for indices and abbreviations
MAGNITUDE = 10**300  # of a constant, which must survive as a float
EXPONENT = 1_000
IMPORT_DEPTH = 32
ERRORS = 50  # nobody reads further
