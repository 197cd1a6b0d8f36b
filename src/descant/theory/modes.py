"""Finding the church mode of a tune, which has one key's notes and ends on another tonic."""

import numpy as np

from descant.score import Key, Score

_MODES = ("dorian", "phrygian", "lydian", "mixolydian")  # a tune ends in locrian only if it says so
_FEWEST_BARS = 4  # anything shorter may as well be a phrase that ends open
_OPENING = 0.08  # what starting on a note counts, as a share of the whole tune


def find_mode(score: Score, key: Key) -> Key | None:
    """The modal key in which `score` closes, if any. Its tonic is the last bass note.

    It is the mode that the score names, or else one with the notes of `key`, if the tune spends
    more time on that tonic and its fifth than on those of `key`.
    """
    start, end, pitch, _, _ = score.all_notes(drums=False).T
    if not len(pitch):
        return None
    final = int(pitch[end > start[-1] + score.ticks_per_quarter // 8].min(initial=pitch[-1])) % 12
    for sharps in dict.fromkeys([(score.key_signature or key).sharps, key.sharps]):
        for mode in filter(None, (score.mode, *_MODES)):
            if (modal := Key(sharps, mode=mode)).tonic != final:
                continue
            if mode == score.mode or (sharps == key.sharps and _favours(score, final, key.tonic)):
                return modal
    return None


def _favours(score: Score, final: int, tonic: int) -> bool:
    """Whether the highest track has more of `final` and its fifth than of `tonic` and its fifth."""
    pitched = (track for track in score.tracks if len(track) and not track.is_drum)
    tune = max(pitched, key=lambda track: track.pitch.mean())
    heard = np.bincount(tune.pitch % 12, tune.duration.clip(1, 2 * score.ticks_per_quarter), 12)
    opening = min(int(tune.start.searchsorted(score.pickup)), len(tune) - 1)
    heard[tune.pitch[opening] % 12] += _OPENING * heard.sum()
    own, other = (heard[root] + heard[(root + 7) % 12] for root in (final, tonic))
    return score.bars >= _FEWEST_BARS and bool(own > other)
