"""Four-part harmony in the style of Bach: a network's probabilities, searched under strict rules.

- Training: pieces become `symbols`, on which `training` fits the `recurrent` network or the
  `feedforward` baseline. `predictors` runs their exported graphs.
- `harmonizer` finds a melody's `harmonic_rhythm`, cuts it into `time_slices`, builds a
  `search_space` with soft `costs` and a `cadence`, runs the `beam_search`, and copies the `lyrics`.
- To write from nothing, `melody` first samples a soprano that follows a `phrase_plan`.
"""
