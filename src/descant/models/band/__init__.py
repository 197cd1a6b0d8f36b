"""The band model: it composes a lead sheet from counted chains, and has it arranged in a style.

Training: `analysis` makes a lead sheet of each song, and `training` counts those into the arrays
that `corpora` reads, beside the styles that the arranger learns. `migration` does the same for the
passages in a model file of 0.2.0.

Generation: `request` reads the options, and `plan` draws the style, meter, key, tempo and `length`.
`form` lays out the sections, `harmony` gives them chords and `melody` tunes, and `sheet` joins all
that into a lead sheet. `song` has it arranged, and `constraints` holds every part to `avoid` and to
the copy guard. `free` is the baseline, without any of this.
"""
