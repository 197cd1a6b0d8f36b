"""The critic: classifiers of a piece's style, and of how far it is from real music.

A piece becomes `audio_features` and `symbolic_features`, the latter from `quantized` tracks and
with `variety_features` at their end. `examples` computes them for the real and generated pieces of
a `sample` and for their `corruptions`. `training` fits a small `network` for style, and several for
`quality`. `model` applies them.
"""
