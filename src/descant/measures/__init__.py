"""A score to numbers."""
