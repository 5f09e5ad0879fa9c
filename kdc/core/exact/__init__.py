"""The exact interpreter of diagrams and models, and the procedures that decide claims."""
