"""Tunes from counted chains, written to given chords.

`windows` cuts training melodies into eight bars on the grid. Three models are counted from those:
`repetition` (which bar restates which), `rhythm` and `pitch`. `counts` holds the three, and
`writer` samples a section's tune from them, under the masks and biases of `constraints`.
`song_tunes` gives every section its tune, and `variation` changes a verse's for its return.
"""
