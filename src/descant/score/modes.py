"""Moving a score from one mode into another on the same tonic."""

from functools import cache

import numpy as np

from descant.score.chord import Chord, chord_or_none, quality_of
from descant.score.columns import Controls, Ints, Keys, Texts
from descant.score.key import Key, fifths_of
from descant.score.score import Score
from descant.score.track import Track

_LETTERS = "CDEFGAB"


def change_mode(score: Score, source: Key, mode: str) -> Score:
    """Return `score`, which is in `source`, in `mode` on the same tonic, and marked so.

    The degrees that differ move by a semitone, and diatonic chords take the quality that they
    then have. A chord symbol from outside the key keeps its quality and moves with its root, and
    so do its tones under it. Other raised notes follow the degree that they lead up to. After a
    change of key signature the same happens in the new key.

    >>> scale = Score([Track.of([(0, 480, pitch, 80) for pitch in (60, 62, 64, 65, 67, 69, 71)])])
    >>> change_mode(scale, Key(), "dorian").tracks[0].pitch.tolist()
    [60, 62, 63, 65, 67, 69, 70]
    """
    if source.parallel(mode).mode == source.mode and len(score.keys) < 2:
        return score.with_key(source)
    starts, keys = _local_keys(score, source)
    targets = [key.parallel(mode) if key.mode == source.mode else key for key in keys]
    edges = np.union1d(starts, score.chords.tick)  # where the key or the chord changes
    chords = [None, *map(chord_or_none, score.chords.text)]
    shifts = np.zeros((len(edges), 12), np.int64)
    for row, tick in enumerate(edges.tolist()):
        local, chord = starts.searchsorted(tick, "right") - 1, chords[score.chords.row_at(tick) + 1]
        shifts[row] = _shifts(keys[local], targets[local])
        if chord and not _is_diatonic(chord, keys[local]):
            shifts[row, (chord.root + np.array(chord.intervals)) % 12] = shifts[row, chord.root]
    early = score.ticks_per_quarter // 8  # a note played just ahead belongs to the next chord

    def moved(ticks: Ints, pitch: Ints) -> Ints:
        rows = edges.searchsorted(ticks + early, "right") - 1
        return np.asarray((pitch + shifts[rows, pitch % 12]).clip(0, 127))

    def in_mode(track: Track) -> Track:
        tick, pitch, value = track.key_pressure.columns
        pressure = Controls(tick, moved(tick, pitch), value)
        return track.replace(pitch=moved(track.start, track.pitch), key_pressure=pressure)

    places = starts.searchsorted(score.chords.tick, "right") - 1
    symbols = [
        chord_in_mode(chord, keys[at], targets[at].mode).symbol(targets[at]) if chord else text
        for chord, text, at in zip(chords[1:], score.chords.text, places, strict=True)
    ]
    return score.with_key(source.parallel(mode)).replace(
        tracks=[track if track.is_drum else in_mode(track) for track in score.tracks],
        chords=Texts(score.chords.tick, symbols),
        keys=Keys(
            starts, [key.sharps for key in targets], [key.mode == "minor" for key in targets]
        ),
    )


def _local_keys(score: Score, source: Key) -> tuple[Ints, list[Key]]:
    """The tick and key of each signature. Those marked as `source` is are taken in its mode."""
    if len(score.keys) < 2:
        return np.zeros(1, np.int64), [source]
    written = [Key(sharps, minor) for _, sharps, minor in score.keys]
    home = next((key for key in written if key.sharps == source.sharps), written[0])
    keys = [
        source.transposed(key.tonic - home.tonic) if key.minor == home.minor else key
        for key in written
    ]
    return np.append(0, score.keys.tick[1:]), keys


def chord_in_mode(chord: Chord, source: Key, mode: str) -> Chord:
    """What `chord` of the key `source` becomes in `mode` on the same tonic.

    >>> str(chord_in_mode(Chord(2, "m7"), Key(), "minor"))
    'Dm7b5'
    """
    target = source.parallel(mode)
    new = ((np.arange(12) + _shifts(source, target)) % 12).tolist()
    root, bass = new[chord.root], None if chord.bass is None else new[chord.bass]
    if not _is_diatonic(chord, source):
        if chord.bass is not None and (chord.bass - chord.root) % 12 in chord.intervals:
            bass = (chord.bass + root - chord.root) % 12
        return Chord(root, chord.quality, bass)
    intervals = {old: (new[(chord.root + old) % 12] - root) % 12 for old in chord.intervals}
    if all(old == interval for old, interval in intervals.items()):
        return Chord(root, chord.quality, bass)
    # Where the new tones have no common name, drop the tensions, and then all but the triad.
    core = [interval for old, interval in intervals.items() if old not in chord.tensions]
    degree = target.scale.index(root)
    triad = [target.scale[(degree + step) % 7] - root for step in (0, 2, 4)]
    names = map(quality_of, (list(intervals.values()), core, triad))
    return Chord(root, next(name for name in names if name is not None), bass)


def _is_diatonic(chord: Chord, key: Key) -> bool:
    return {(chord.root + interval) % 12 for interval in chord.intervals} <= set(key.scale)


@cache
def _shifts(source: Key, target: Key) -> Ints:
    """The semitones by which each pitch class moves."""
    by_degree = (np.array(target.scale) - source.scale + 6) % 12 - 6
    shifts = np.zeros(12, np.int64)
    shifts[list(source.scale)] = by_degree
    first_letter = _LETTERS.index(source.spell(source.tonic)[0])
    for note in set(range(12)) - set(source.scale):
        name = source.spell(note)
        degree = (_LETTERS.index(name[0]) - first_letter) % 7
        if fifths_of(name) > source.sharps and target.scale[degree] != note:
            shifts[note] = by_degree[(degree + 1) % 7]
    return shifts
