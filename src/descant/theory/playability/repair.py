"""The least changes that make a finished track playable."""

from itertools import pairwise

import numpy as np

from descant.score import Score, Track
from descant.score import general_midi as gm
from descant.theory.onsets import chord_bounds
from descant.theory.playability import rules
from descant.theory.playability.check import drum_strokes, phrases

# What a drummer keeps when there are too few limbs: the time-keeping cymbals go first.
_PRIORITY = (*gm.KICKS[::-1], *gm.SNARES, gm.CRASH, *gm.TOMS, *gm.CRASHES, gm.SIDE_STICK, *gm.RIDES)
_BREATH = 1.5 * rules.BREATH_SECONDS  # with room for rounding and for loose timing


def made_playable(track: Track, score: Score) -> Track:
    """`track`, a part of `score`, with thinner chords and with breaths where it needs them.

    A chord keeps its highest note, then its lowest, and then all others that add no fault.

    >>> chord = Track.of([(0, 480, pitch, 90) for pitch in (36, 38, 55, 60)])
    >>> made_playable(chord, Score([chord])).pitch.tolist()
    [36, 55, 60]
    """
    if track.is_drum:
        return within_drummers_limbs(track, score.ticks_per_quarter)
    pitches, kept = track.pitch.tolist(), np.ones(len(track), bool)
    for first, last in pairwise(chord_bounds(track, score.ticks_per_quarter).tolist()):
        rising = sorted(pitches[first:last])
        if not rules.chord_faults(track.program, tuple(rising)):
            continue
        struck: tuple[int, ...] = ()
        for pitch in (rising[-1], rising[0], *rising[-2:0:-1]):
            if not rules.chord_faults(track.program, (*struck, pitch)):
                struck += (pitch,)
        kept[first:last] = [pitch in struck for pitch in pitches[first:last]]
    track = track.select(kept)
    return with_breaths(track, score) if track.program in gm.WINDS else track


def within_drummers_limbs(kit: Track, ticks_per_quarter: int) -> Track:
    """`kit` without the least important drums of each moment that would need a third hand.

    >>> kit = Track.of([(0, 60, drum, 90) for drum in (36, 38, 42, 49)], is_drum=True)
    >>> within_drummers_limbs(kit, 480).pitch.tolist()
    [36, 38, 49]
    """
    pitches = kit.pitch.tolist()
    ranks = [_PRIORITY.index(pitch) if pitch in _PRIORITY else len(_PRIORITY) for pitch in pitches]
    kept = np.ones(len(kit), bool)
    for stroke in drum_strokes(kit, ticks_per_quarter):
        if rules.drummer_can_play(pitches[stroke]):
            continue
        played: list[int] = []
        for note in sorted(range(stroke.start, stroke.stop), key=ranks.__getitem__):
            kept[note] = rules.drummer_can_play([*played, pitches[note]])
            played += [pitches[note]] * bool(kept[note])
    # Without its first note a moment starts later, and may then take in other notes.
    return kit if kept.all() else within_drummers_limbs(kit.select(kept), ticks_per_quarter)


def with_breaths(track: Track, score: Score) -> Track:
    """`track`, a wind part of `score`, with a breath wherever a phrase would be too long.

    The breath shortens the longest note in the later half of the phrase. No note moves.
    """
    if not len(track):
        return track
    start, end = score.to_seconds(track.start), score.to_seconds(track.end)
    ticks = track.end.copy()
    longest = rules.LONGEST_PHRASE_SECONDS - _BREATH
    for first, last in pairwise(phrases(start, end).tolist()):
        while first < last and end[first:last].max() - start[first] > rules.LONGEST_PHRASE_SECONDS:
            limit = start[first] + longest
            # The phrase may stop before any later onset, or at the limit within a long note.
            stops = first + int(start[first:last].searchsorted(limit, "right"))
            onsets = np.unique(start[first:stops])
            gaps = np.diff(onsets) * (onsets[1:] > start[first] + longest / 2)
            if gaps.any():
                resumes = onsets[1 + np.flatnonzero(gaps >= 0.99 * gaps.max())[-1]]
                release, stops = resumes - _BREATH, int(start.searchsorted(resumes))
            else:
                release = limit - _BREATH
            held = np.arange(first, stops)[end[first:stops] > release]
            ticks[held] = np.maximum(score.to_ticks(release), track.start[held] + 1)
            first = stops
    return track.replace(end=ticks)
