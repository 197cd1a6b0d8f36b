"""A hidden Markov model whose states are rests, notes and chords."""
