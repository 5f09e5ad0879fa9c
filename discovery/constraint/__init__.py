"""Methods that read a graph from tests of conditional independence."""
