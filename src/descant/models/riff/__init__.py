"""Guitar and bass riffs from an LSTM.

- Input: `fields` turns a song's guitar and bass into rows of nine fields, one row a sixteenth.
- Networks: the default `pointer_network` predicts a row field by field, and can copy from its
  `copy_candidates`. The presets use `word_network` over a `vocabulary` of whole rows. `training`
  fits either to a `dataset`, `adaptation` tests what fine-tuning changed, and `predictors`
  runs the exported graphs.
- Generation: `composing` reads the options, `form` plans and ranks figures, the `sampler` writes
  their rows under masks, and `drums` adds a beat.
"""
