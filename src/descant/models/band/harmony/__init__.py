"""Chord progressions from counts.

`counts` holds what is counted of a corpus: chord trigrams, where in a section each chord stands,
and the patterns in which chords change and return. `sampler` fills a pattern with chords, and
`song_chords` gives every section of a song its bars, from those or from the user's.
"""
