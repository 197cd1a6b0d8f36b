"""The critic: classifiers of a piece's style, and of real music against corrupted music.

A piece becomes `audio_features` and `symbolic_features`. `examples` computes both for real pieces
and their `corruptions`, and `training` fits a small `network` for style and two for `quality`.
`model` applies them.
"""
