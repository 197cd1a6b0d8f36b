"""A hidden Markov model whose states are rests, notes and chords, each emitting its type.

- Training: `extraction` turns scores into `elements`, and `estimation` makes `counts` of them.
- Generation: `composing` plans phrases, or follows a `pattern`, with chords from `harmony` and
  lengths from `rhythm`. The `state_sampler` picks a state for each step of that plan, and
  `rendering` turns the states into notes.
"""
