"""Sparse Markov chains: count, back off, constrain, sample and decode."""
