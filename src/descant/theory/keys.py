"""Key finding, by correlating pitch-class durations with key profiles."""

import numpy as np

from descant.score import Floats, Key, Score

# How long each degree sounds in a major and in a minor piece, roughly. The minor has both
# sevenths, since classical music raises it and most band music does not.
_PROFILES = np.array(
    [
        [24, 0.7, 11, 0.9, 15, 9.5, 1.8, 21, 1.2, 8, 1.0, 7],
        [24, 1.4, 9, 13.5, 1.2, 10, 1.6, 21, 7.5, 1.6, 6, 4],
    ]
) ** 0.75  # fmt: skip
_TEMPLATES = np.array([np.roll(profile, tonic) for profile in _PROFILES for tonic in range(12)])
_TEMPLATES = (_TEMPLATES - _TEMPLATES.mean(1, keepdims=True)) / _TEMPLATES.std(1, keepdims=True)
# Added to a key's correlation: for opening and closing on its tonic, for having the written
# signature, and for being the written minor key, which no program writes by default.
_OPENING_BONUS, _CLOSING_BONUS, _SIGNATURE_BONUS, _WRITTEN_MINOR_BONUS = 0.04, 0.12, 0.12, 0.1
_KEY_TOLERANCE = 0.05  # a key that misses this much more of a song than its own key is another


def key_fits(weights: Floats) -> Floats:
    """How well pitch-class `weights` (..., 12) fit each key (..., 24): C to B major, then minor."""
    shaped = weights**0.75
    shaped = shaped - shaped.mean(-1, keepdims=True)
    return np.asarray(shaped / (shaped.std(-1, keepdims=True) + 1e-9) @ _TEMPLATES.T / 12)


def find_key(score: Score) -> Key:
    """The major or minor key that fits the notes best; C major if there are none.

    The opening and the closing bass note count, and so does a key signature, unless it is the
    C major that many programs write whatever the music.
    """
    start, end, pitch, _, _ = score.all_notes(drums=False).T
    written = score.key_signature
    if not len(pitch):
        return written or Key()
    length = np.clip(end - start, 1, 4 * score.ticks_per_quarter)
    fits = key_fits(np.bincount(pitch % 12, length, 12).astype(np.float64))
    beat = score.ticks_per_quarter
    opening = pitch[start <= max(start[0], score.pickup) + beat // 2].min()
    closing = pitch[end > start[-1] - beat // 8].min(initial=pitch[-1])
    fits[[opening % 12, opening % 12 + 12]] += _OPENING_BONUS
    fits[[closing % 12, closing % 12 + 12]] += _CLOSING_BONUS
    if written and written != Key():
        fits[[Key(written.sharps).tonic, Key(written.sharps, True).tonic + 12]] += _SIGNATURE_BONUS
        fits[written.tonic + 12] += _WRITTEN_MINOR_BONUS * written.minor
    minor, tonic = divmod(int(fits.argmax()), 12)
    if written and (signed := Key(written.sharps, bool(minor))).tonic == tonic:
        return signed
    return Key.on(tonic, bool(minor))


def is_foreign_key(score: Score, key: Key, own: Key) -> bool:
    """Whether `key` holds clearly fewer of the notes of `score` than its `own` key does."""
    tones = score.all_notes(drums=False)[:, 2] % 12
    if not len(tones):
        return False
    own_share, share = (np.isin(tones, each.scale).mean() for each in (own, key))
    return bool(own_share - share > _KEY_TOLERANCE)


def semitones_to(source: Key, target: Key) -> int:
    """The shortest move, from -6 to 5, that gives `source` the signature of `target`.

    With C major as the target, minor pieces land in A minor.
    """
    return ((target.sharps - source.sharps) * 7 + 6) % 12 - 6
