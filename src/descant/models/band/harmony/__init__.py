"""Chord progressions from counts.

`counts` holds what is counted of a corpus: chord trigrams, where in a section each chord stands,
and the patterns in which chords change and return. `sampler` fills a pattern with the functions of
a song's `vocabulary`, which then spells each as a chord. `song_chords` gives each section its
bars, from those or from the user's.
"""
