"""Layer 5: the masks that a note must pass, given the chords and what already sounds."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from descant.models.band.avoid import Avoid
from descant.models.band.brief import Bar
from descant.models.band.grid import STEPS, Meter
from descant.score import Bools, Chord, Floats, Ints, Key
from descant.theory import CLASHES

PITCHES = np.arange(128)
CLASSES = PITCHES % 12
HELD = STEPS  # a clash that lasts longer than this is held
# For each number of semitones above a root, the other form of the same degree.
_OTHER_FORM = np.array([0, 1, -1, 1, -1, 1, -1, 0, 1, -1, 1, -1])


@dataclass(frozen=True)
class Palette:
    """The pitches under one chord, each field over all 128."""

    tones: Bools
    restful: Bools
    """Those that may be held: chord tones, and notes of the scale that grate on none of them."""
    scale: Bools
    """The key's scale, bent to hold the chord."""
    spice: Bools
    """Notes outside the scale that can pass as colour: all but a minor chord's major third."""
    twin: Ints
    """The note of the scale that stands in for each note outside it."""


@cache
def palette(chord: Chord, key: Key) -> Palette:
    """The pitches under `chord` in `key`."""
    tones = np.isin(range(12), chord.pitch_classes)
    scale = np.isin(range(12), key.scale)
    for tone in (tones & ~scale).nonzero()[0]:
        other = (tone + _OTHER_FORM[(tone - chord.root) % 12]) % 12
        scale[(tone + 1) % 12 if other == tone else other] = False
    scale |= tones
    above = (CLASSES - chord.root) % 12
    twin = PITCHES + _OTHER_FORM[above] * ~scale[CLASSES]
    return Palette(
        tones=tones[CLASSES],
        restful=(tones | scale & ~(CLASHES @ tones))[CLASSES],
        scale=scale[CLASSES],
        spice=~scale[CLASSES] & (above != 4),
        twin=twin.clip(0, 127),
    )


class Stage:
    """Some bars, their chords, and the notes written into them so far."""

    def __init__(
        self, bars: list[Bar], meter: Meter, key: Key, avoid: Avoid, *, exact: bool
    ) -> None:
        """With `exact`, chords share a bar equally and are stated in full, as a user gave them."""
        self.meter, self.key, self.avoid, self.exact = meter, key, avoid, exact
        self.steps = len(bars) * meter.bar
        self.changes: dict[int, Chord] = {}
        self.chords: list[Chord] = []
        for bar in bars:
            places = [round(index * meter.bar / len(bar)) for index in range(len(bar))]
            places = places if exact else [0, meter.middle][: len(bar)]
            for chord, low, high in zip(bar, places, [*places[1:], meter.bar], strict=True):
                if high > low and self.chords[-1:] != [chord]:
                    self.changes[len(self.chords)] = chord
                self.chords += [chord] * (high - low)
        barlines = range(0, self.steps, meter.bar) if exact else ()
        self.accents = sorted({*self.changes, *barlines})
        """Where a chord is stated: at each change, and for a user's chords in every bar."""
        self.sounding = np.zeros((self.steps, 128), bool)
        self.held = np.zeros((self.steps, 12), bool)
        """The pitch classes of the notes that last longer than `HELD`."""

    def chord_of(self, step: int, length: int) -> Chord:
        """The chord that a note belongs to. One pushed just ahead of a change has the new chord."""
        ahead = min(step + min(length // 2, STEPS - 1), self.steps - 1)
        return self.chords[step if self.exact else ahead]

    def clash(self, step: int, length: int) -> Floats:
        """For a note there, the steps that each pitch would clash."""
        counts = self.sounding[step : step + length].sum(axis=0)
        return np.asarray((CLASHES * np.bincount(CLASSES, counts, 12)).max(axis=1)[CLASSES])

    def free(self, step: int, length: int, pitches: Bools) -> Bools:
        """Those of `pitches` that the user's rules let sound there."""
        if not self.avoid:
            return pitches
        sounding = np.flatnonzero(self.sounding[step : step + length].any(axis=0))
        return pitches & ~self.avoid.beside(sounding.tolist())

    def room(self, step: int, length: int, pitches: tuple[int, ...]) -> int:
        """How long `pitches` may last before they have clashed with a held note for `HELD` steps.

        Notes of one chord, such as the tritone of a user's G7, do not clash.
        """
        if length <= HELD:
            return length
        tones = palette(self.chords[step], self.key).tones[:12]
        grating = np.any([CLASHES[p % 12] & ~(tones & tones[p % 12]) for p in pitches], axis=0)
        clashing = (self.held[step : step + length] & grating).any(axis=1)
        return int((clashing.cumsum() <= HELD).sum())

    def sound(self, step: int, length: int, pitches: tuple[int, ...]) -> None:
        """Write a note or chord into the bars."""
        for pitch in pitches:
            self.sounding[step : step + length, pitch] = True
            self.held[step : step + length, pitch % 12] |= length > HELD
