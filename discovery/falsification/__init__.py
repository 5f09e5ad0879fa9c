"""A graph's independences and closures, tested on data."""
