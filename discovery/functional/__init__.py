"""Methods that orient edges by the form of the mechanisms and the shape of the noise."""
