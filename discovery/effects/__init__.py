"""The size of an effect, with an interval, from a table and what is known of its graph."""
