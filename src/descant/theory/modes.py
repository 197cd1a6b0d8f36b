"""Tunes in the church modes, which have the notes of one key and come to rest on another note."""

from dataclasses import dataclass

import numpy as np

from descant.score import Key, Score, Texts
from descant.score.key import MODES

# Each final, in semitones above the major tonic of the same notes. The first two have minor thirds.
_FINALS = {name: MODES[name] * 7 % 12 for name in ("dorian", "phrygian", "lydian", "mixolydian")}
_FEWEST_BARS = 4  # anything shorter may as well be a phrase that ends open
_OPENING = 0.08  # what starting on a note counts, as a share of the whole tune


@dataclass(frozen=True, repr=False)
class Mode(Key):
    """The major or minor key on a mode's final, with the mode's own scale."""

    signature: int = 0

    @property
    def scale(self) -> tuple[int, ...]:
        """The seven pitch classes of the mode, from the final up."""
        return tuple(sorted(Key(self.signature).scale, key=lambda note: (note - self.tonic) % 12))


def mode_texts(name: str) -> Texts:
    """The text by which a score says that its key signature stands for a mode, if `name` is one.

    >>> mode_texts("dorian"), mode_texts("major")
    (Texts.of((0, 'Mode: dorian')), Texts.of())
    """
    return Texts.of((0, f"Mode: {name}")) if name in _FINALS else Texts.none()


def named_mode(score: Score) -> str:
    """The mode that a text of `score` names, or nothing."""
    return next((name for name in _FINALS if f"Mode: {name}" in score.texts.text), "")


def find_mode(score: Score, key: Key) -> Mode | None:
    """The mode in which `score` closes, whose last bass note is the final.

    It is the one that the score names, or else one with the notes of `key`, if the tune dwells more
    on the final and its fifth than on the tonic and dominant of `key`.
    """
    start, end, pitch, _, _ = score.all_notes(drums=False).T
    if not len(pitch):
        return None
    final = int(pitch[end > start[-1] + score.ticks_per_quarter // 8].min(initial=pitch[-1])) % 12
    for signature in dict.fromkeys([(score.key_signature or key).sharps, key.sharps]):
        degree = (final - Key(signature).tonic) % 12
        for name in (name for name in _FINALS if _FINALS[name] == degree):
            named = name == named_mode(score)
            if named or (signature == key.sharps and _dwells(score, final, key.tonic)):
                minor = degree < _FINALS["lydian"]
                return Mode(Key.on(final, minor).sharps, minor, signature)
    return None


def _dwells(score: Score, final: int, tonic: int) -> bool:
    """Whether the highest track has more of `final` and its fifth than of `tonic` and its fifth."""
    pitched = (track for track in score.tracks if len(track) and not track.is_drum)
    tune = max(pitched, key=lambda track: track.pitch.mean())
    heard = np.bincount(tune.pitch % 12, tune.duration.clip(1, 2 * score.ticks_per_quarter), 12)
    opening = min(int(tune.start.searchsorted(score.pickup)), len(tune) - 1)
    heard[tune.pitch[opening] % 12] += _OPENING * heard.sum()
    own, other = (heard[root] + heard[(root + 7) % 12] for root in (final, tonic))
    return score.bars >= _FEWEST_BARS and bool(own > other)
