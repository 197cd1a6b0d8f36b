"""Four-part harmony as Bach or a hymnal has it: a network's probabilities under strict rules.

- Training: pieces become `symbols`, on which `training` fits the `recurrent` network or the
  `feedforward` baseline. The former also reads `pitch_usage`. `predictors` runs their graphs.
- `harmonizer` finds a melody's `harmonic_rhythm`, cuts it into `time_slices`, builds a
  `search_space` with soft `costs` and a `cadence`, runs the `beam_search`, and copies the `lyrics`.
- Each of the `styles` names a pretrained network, and sets some of those costs.
- To write from nothing, `melody` first samples a soprano that follows a `phrase_plan`.
"""
