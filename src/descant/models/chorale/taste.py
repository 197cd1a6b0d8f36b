"""What a teacher frowns on but allows, as prices in nats beside the network's own surprise.

The network knows Bach's chorales, and neither the key, the barlines nor a reel's quick notes. These
prices tell it. They were set on the validation split and on dance tunes from Ryan's collection.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from descant.models.chorale.predictors import Reals
from descant.models.chorale.slots import Slot
from descant.score import Bools, Chord, Floats, Ints, Key, Track
from descant.theory import voice_leading as rules

_PITCHES = np.arange(128)
_UPPER, _LOWER = np.array(rules.PAIRS).T
_EASY = ((66, 77), (57, 71), (52, 65), (43, 57))
_NEAR = 6  # slots on either side, in which an accidental of the tune holds


def _sets(*chords: tuple[int, ...]) -> Bools:
    """A table over all sets of pitch classes, as `rules.classes` gives them, that marks these."""
    table = np.zeros(4096, bool)
    table[[rules.bits(chord) for chord in chords]] = True
    return table


def _on(roots: tuple[int, ...] | range, *qualities: str) -> Bools:
    return _sets(*(Chord(root, quality).pitch_classes for root in roots for quality in qualities))


_COMPLETE = _on(range(12), "", "m", "dim", "aug", "7", "m7", "maj7", "m7b5", "dim7")
# By the intervals over the bass: root position; first inversions and sevenths; suspensions.
_AT_REST = _on((0,), "", "m")
_STAPLES = _sets((0, 3, 8), (0, 4, 9), (0, 3, 9), (0, 4, 7, 10), (0, 4, 10), (0, 3, 6, 8))
_SUSPENDED = _sets(
    (0, 5, 7), (0, 5, 7, 10), (0, 2, 3, 7), (0, 2, 4, 7),
    (0, 3, 10), (0, 4, 10), (0, 4, 11), (0, 2, 5),
)  # fmt: skip
_UNSTEADY = np.select([_AT_REST, _STAPLES | _sets((0, 4), (0, 3))], [0, 0.7], 2.5)
# By the degrees of a major and of a minor key.
_TONIC = _on((0,), ""), _on((0,), "m")
_PRIMARY = (
    _on((0, 5, 7), "") | _on((7,), "7"),
    _on((0, 5), "m") | _on((3, 7, 10), "") | _on((7,), "7"),
)
_MODAL = _on((0, 5, 10), ""), _on((0,), "m") | _on((3, 10), "")
_DOMINANT, _LEADS = rules.bits((7, 11, 2)), rules.bits((11, 2))
_WEAK = _on((4,), "m", "m7"), _on((3,), "aug")
ACCIDENTALS = (
    (0, 1.2, 0, 3.0, 0, 0, 0.4, 0, 1.0, 0, 1.0, 0),  # the cheaper ones lead to neighbouring keys
    (0, 1.8, 0, 0, 0.8, 0, 1.2, 0, 0, 0.6, 0, 0),
)
_OUT_OF_MODE, _OFF_FINAL = 3.0, 2.5
# By the size of a move in semitones, between pulses and onto one. The likeliest setting has fewer
# passing notes than a typical one, so a step between pulses earns a little.
_SIZES = np.arange(129)
_AWKWARD = 3.0 * np.isin(_SIZES, (6, 10, 11)) + 10.0 * (_SIZES > 12)
MOVES = (_AWKWARD - 0.6 * np.isin(_SIZES, (1, 2)) + 0.7 * (_SIZES > 4), _AWKWARD)


@dataclass(frozen=True)
class Taste:
    """The prices that depend on a whole chord."""

    slots: list[Slot]
    keys: list[Key]
    added: Bools
    busy: float
    """From 0 for a hymn, with a note to a pulse, to 1 for a reel, which wants plainer chords."""

    def price(self, index: int, last: Ints, before: Ints, pulse: Ints, chords: Ints) -> Floats:
        """Of each of `chords` in slot `index`, after the chord `before` and the last `pulse`'s.

        `last` is `before` with the very last notes of the given voices, in place of the main ones.
        """
        slot, key, busy = self.slots[index], self.keys[index], self.busy
        degrees, over_bass = rules.classes(chords, key.tonic), rules.classes(chords, chords[:, 3])
        astray = rules.unresolved(before, chords, key.tonic) & self.added
        doubled = rules.leading_notes(chords, key.tonic).sum(1) > 1
        price: Floats = 3.0 * rules.hidden(last, chords) + 4.0 * doubled + 4.0 * astray.any(1)
        incomplete = ~_COMPLETE[degrees]
        if not slot.on_pulse:
            falls = ((before - chords == 1) | (before - chords == 2)).any(1)
            hanging = ~_COMPLETE[rules.classes(before)] & (incomplete | ~falls)
            return np.asarray(price + busy * incomplete + 1.5 * hanging)
        accented = rules.parallel(
            pulse[:, _UPPER], pulse[:, _LOWER], chords[:, _UPPER], chords[:, _LOWER]
        )
        price += 3.0 * accented.any(1)
        prepared = ((chords == before) & self.added).any(1) & _SUSPENDED[over_bass]
        price += incomplete * (1.5 * busy + 0.5 - 2.0 * prepared)
        strength = (0.3 + busy) * (1 + slot.downbeat) / 2 + slot.resting
        mode = int(key.minor)
        price += strength * (_UNSTEADY[over_bass] + 1.5 * _WEAK[mode][degrees])
        price += strength * 0.6 * (~_PRIMARY[mode][degrees] & ~incomplete)
        if key.is_modal:  # the network would hear the major key of the same notes
            price += _OFF_FINAL * (~_TONIC[mode][degrees] + 0.5 * ~_MODAL[mode][degrees])
        # JSB cannot tell a repeated chord from a held one, so the network likes to stand still.
        stays = chords == pulse
        if not slot.resting:
            price += (0.9 + 0.5 * slot.downbeat) * stays[:, self.added].all(1)
            price += 0.6 * (slot.downbeat * stays[:, 3] + self.added[0] * stays[:, 0])
        if slot.held:
            leads = rules.classes(before, chords[:, 3]) & _LEADS == _LEADS
            closes = leads | (degrees == _DOMINANT) | ((before[:, 3] - chords[:, 3]) % 12 == 5)
            price += 5.0 * ~_AT_REST[over_bass] + 3.0 * ~closes
        if not index:
            opens = _TONIC[mode][degrees] | (degrees == _DOMINANT)
            price += 3.0 * ~opens + 2.0 * ~_TONIC[mode][degrees] + 2.0 * ~_AT_REST[over_bass]
        return price


def busyness(slots: list[Slot], tune: Track) -> float:
    """`Taste.busy` for a tune."""
    return float(np.clip(len(tune) / sum(slot.on_pulse for slot in slots) - 1.3, 0, 1))


def _accidentals(key: Key) -> Floats:
    """The price of each pitch class. A mode lives by its own notes, so all others are dear."""
    if key.is_modal:
        return np.asarray(_OUT_OF_MODE * np.isin(np.arange(12), key.scale, invert=True))
    return np.roll(ACCIDENTALS[key.minor], key.tonic)


def pitch_prices(slots: list[Slot], keys: list[Key], busy: float) -> Reals:
    """Of each voice singing each pitch, (slots, 4, 128): for strain, accidentals and clashes."""
    by_key = {key: _accidentals(key) for key in set(keys)}
    foreign = np.array([by_key[key] for key in keys]) * (0.7 + 2.3 * busy)
    clashes = np.zeros_like(foreign)
    for index, (slot, key) in enumerate(zip(slots, keys, strict=True)):
        scale = key.scale
        for voice, notes in slot.notes.items():
            main = slot.main(voice)
            for start, end, pitch in notes:
                foreign[max(index - _NEAR, 0) : index + _NEAR, pitch % 12] = 0
                share = (min(end, slot.end) - max(start, slot.start)) / (slot.end - slot.start)
                unheard = 1 if pitch != main else busy
                clashes[index, [(pitch - 1) % 12, (pitch + 1) % 12]] += 3 * share * unheard
                if pitch % 12 not in scale:  # a false relation with the key's own note
                    twins = [own for own in scale if key.spell(own)[0] == key.spell(pitch)[0]]
                    clashes[max(index - 1, 0) : index + 2, twins] += 1 + 2 * busy
    strain = sum(
        weight * np.maximum(np.maximum(low - _PITCHES, _PITCHES - high), 0)
        for weight, ranges in ((1.0, rules.RANGES), (0.05 + 0.15 * busy, _EASY))
        for low, high in [np.array(ranges).T[..., None]]
    )
    return np.asarray((foreign + clashes)[:, None, _PITCHES % 12] + strain, np.float32)


def absence_prices(slots: list[Slot], lines: Mapping[int, Track], busy: float) -> Reals:
    """Of each pitch class missing from the chord, (slots, 12), by the given voices' quick notes.

    A note that is left by leap is no passing note, least of all if it is reached by one too.
    """
    prices = np.zeros((len(slots), 12), np.float32)
    for voice, line in lines.items():
        moves = np.diff(line.pitch, prepend=-1)
        leaps = np.abs(np.diff(line.pitch[moves != 0])) > 2
        sure = np.append(leaps, False) * np.where(np.append(True, leaps), 2.5, 1.0)
        by_start = dict(zip(line.start.tolist(), sure[(moves != 0).cumsum() - 1], strict=True))
        for index, slot in enumerate(slots):
            for start, _, pitch in slot.notes.get(voice, []):
                if pitch != slot.main(voice):
                    prices[index, pitch % 12] = by_start[start]
                if not slot.on_pulse:
                    earlier = prices[index - 1]
                    earlier[pitch % 12] = max(earlier[pitch % 12], 0.8 * busy * by_start[start])
    return prices
