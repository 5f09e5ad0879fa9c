"""The model language: from text to typed models, and back."""
