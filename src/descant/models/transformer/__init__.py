"""A multi-track transformer that writes one part at a time, among the notes that are there."""
