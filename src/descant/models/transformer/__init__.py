"""A multi-track transformer that writes one part at a time, among the notes that are there.

- Input: `step_grid` and `quantized` put a score on a grid. `feature_builder` turns it into rows of
  the `features`, with copy candidates from `repetition_cache`.
- Training: `examples` and `batches` feed the `network` (built of `layers`); `training` runs the
  loop, collects `ensembles` and `progressions`, and saves the graphs of `onnx_export`.
- Generation: `composing`, `continuing` and `infilling` choose `part_specs` and `chord_symbols`
  and pass them to the `generation_context`. The `sampler` runs the `decoder` over a
  `context_window`, under `logit_biases` and `masks` (with `playable` and `voicing`), and
  `note_insertion` writes the result.
- Added parts: `rests` plans where they are silent, `drafts` adds candidates to the network's, and
  `ranking` picks one by its `part_statistics`. `steady_beat` finds a song's real barlines.
- `token_streams` is the research variant that models the tokens of any encoding.
"""
