"""Guitar and bass riffs from an LSTM."""
