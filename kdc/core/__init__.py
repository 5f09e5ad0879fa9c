"""Models, graphs, tables and knowledge: the immutable data that every other layer interprets."""
