"""Markov chains that several model kinds share.

- `backoff`: variable-order chains (n-gram models) with Witten-Bell smoothing.
- `transitions`: sparse first-order transition counts, which `viterbi` decodes.
- `constrained`: exact sampling from a small dense chain, with constraints on any step.
"""
