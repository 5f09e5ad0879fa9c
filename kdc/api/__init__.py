"""What joins the layers: one function for each thing that a command does."""
