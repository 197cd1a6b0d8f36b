"""The chords that one song may use: their functions, and the ways in which each is written."""

from collections.abc import Callable, Sequence

import numpy as np

from descant.models.band.harmony.counts import START, HarmonyCounts, chord_of, identity
from descant.models.sampling import sample_weighted
from descant.score import Chord, Key
from descant.score.modes import chord_in_mode
from descant.score.progression import foreignness
from descant.theory.chord_scales import chord_scale

_LEAST_CHROMATIC_SHARE = 0.004  # of all chords; rarer ones are mostly unmarked changes of key
_CONTEXT_PSEUDO_COUNT = 3.0
_UNMOTIVATED_INVERSION = 0.15  # for one that was not counted between these two chords
_SEVENTHS_SPREAD = 2.2  # between songs, of the log odds of a seventh
_INVERSIONS_SPREAD = 1.0
_SEVENTHS = {"m": "m7", "dim": "dim7", "sus4": "7sus4"}


class Vocabulary:
    """The counted chords that suit a mode and a style, with C as their tonic.

    A function is a root with its third, such as V. Its variants differ in seventh, suspension and
    inversion, such as V7 and V/3.
    """

    def __init__(
        self,
        counts: HarmonyCounts,
        key: Key,
        name: str,
        is_allowed: Callable[[Chord], bool],
        rng: np.random.Generator,
    ) -> None:
        self.key, self.rng = key, rng
        frequency = np.bincount(counts.trigrams[:, 2], counts.trigrams[:, 3], START)
        written = {}
        for symbol in np.argsort(-frequency, kind="stable")[: np.count_nonzero(frequency)].tolist():
            chord = _written(chord_of(symbol), key, name)
            is_rare = frequency[symbol] < _LEAST_CHROMATIC_SHARE * frequency.sum()
            if (
                self._suits(chord)
                and is_allowed(chord)
                and not (is_rare and foreignness(chord, key))
            ):
                written[symbol] = chord
        # The commonest variant in root position stands for each function.
        plain = [c for c in written.values() if c.bass is None and c.family != "suspended"]
        if not any(map(self.is_tonic, plain)):
            tonic = Chord(0, "m" * key.minor)
            plain.append(tonic if is_allowed(tonic) else Chord(0, "5"))
        first = {identity(chord): chord for chord in reversed(plain)}
        self.functions = [
            chord for chord in dict.fromkeys(plain) if first[identity(chord)] == chord
        ]
        numbers = {identity(chord): number for number, chord in enumerate(self.functions)}
        written = {symbol: chord for symbol, chord in written.items() if identity(chord) in numbers}
        self.variants = list(dict.fromkeys([*self.functions, *written.values()]))
        self._function_of_variant = np.array([numbers[identity(chord)] for chord in self.variants])

        self.function_of = np.full(START + 1, -1)
        """The function of each counted symbol, or -1. A section's start comes after the last."""
        variant_of = self.function_of.copy()
        variant_of[list(written)] = [self.variants.index(chord) for chord in written.values()]
        self.function_of[list(written)] = self._function_of_variant[variant_of[list(written)]]
        self.function_of[START] = len(self.functions)
        before, symbol, after, count = counts.trigrams[variant_of[counts.trigrams[:, 1]] >= 0].T
        # (function before, function after, variant), where the last of each stands for any other
        self._counts = np.zeros((len(self.functions) + 2,) * 2 + (len(self.variants),))
        cells = (self.function_of[before], self.function_of[after], variant_of[symbol])
        np.add.at(self._counts, cells, count)

        # Songs differ: some have a seventh on every chord, and most on hardly any.
        self._is_inverted = np.array([chord.bass is not None for chord in self.variants])
        has_seventh = np.array([chord.seventh is not None for chord in self.variants])
        sevenths, inversions = rng.normal(0, (_SEVENTHS_SPREAD, _INVERSIONS_SPREAD))
        self._liking = np.exp(sevenths * has_seventh + inversions * self._is_inverted)
        self._plain: dict[int, Chord] = {}  # a song keeps to Am or to Am7
        self._usual = self._counts.sum(axis=(0, 1)) + 1e-3

    def is_tonic(self, chord: Chord) -> bool:
        """Whether a song can end on `chord`."""
        scale = self.key.scale
        return (
            chord.root == 0 and chord.third in (scale[2], None) and chord.seventh in (*scale, None)
        )

    def _suits(self, chord: Chord) -> bool:
        if self.key.is_modal:
            in_mode = set(chord.pitch_classes) <= set(self.key.scale)
            return in_mode and (chord.fifth == 7 or chord.root == 0)
        if chord.root == 6 and chord.fifth == 7:  # as far from the key as a chord can be
            return False
        is_parallel_tonic = chord.root == 0 and chord.third == 7 - self.key.scale[2]
        return not is_parallel_tonic or chord.family == "dominant"

    def spell(self, functions: Sequence[int]) -> list[Chord]:
        """A variant for each of `functions` in a row, the same wherever its neighbours are."""
        start = len(self.functions)
        chosen: dict[tuple[int, int, int], Chord] = {}
        chords = []
        for index, function in enumerate(functions):
            before = functions[index - 1] if index else start
            after = functions[(index + 1) % len(functions)]
            is_outer = index in (0, len(functions) - 1)
            known = chosen.get((before, function, after)) or chosen.get((start, function, after))
            if not known or (is_outer and not self._is_stable(known)):
                known = chosen[before, function, after] = self._variant(
                    before, function, after, is_outer
                )
            chords.append(known)
        return chords

    def _is_stable(self, chord: Chord) -> bool:
        """Whether a section may start or end on it."""
        return chord.bass is None and (chord.family != "suspended" or chord.root == 7)

    def _variant(self, before: int, function: int, after: int, is_outer: bool) -> Chord:
        own = self._function_of_variant == function
        if is_outer:
            own &= [self._is_stable(chord) for chord in self.variants]
        usual = own * self._usual * np.where(self._is_inverted, _UNMOTIVATED_INVERSION, 1)
        weights = own * self._counts[before, after] + _CONTEXT_PSEUDO_COUNT * usual / usual.sum()
        chord = self.variants[sample_weighted(weights * self._liking, self.rng)]
        is_plain = chord.bass is None and chord.family != "suspended"
        return self._plain.setdefault(function, chord) if is_plain else chord

    def variant(self, root: int, quality: str) -> Chord | None:
        """That chord, if it is one of the variants."""
        return Chord(root, quality) if Chord(root, quality) in self.variants else None


def _written(chord: Chord, key: Key, vocabulary: str) -> Chord:
    """A counted chord of the major or minor key, in the mode of `key` and in `vocabulary`."""
    if key.is_modal:
        chord = chord_in_mode(chord, key.major_or_minor, key.mode)
    if vocabulary == "triads" and chord.quality != "sus4":
        return Chord(
            chord.root, "sus4" if chord.family == "suspended" else chord.triad.quality, chord.bass
        )
    if vocabulary in ("sevenths", "jazz") and len(chord.intervals) == 3:
        major_seventh = (chord.root + 11) % 12 in chord_scale(chord, key)
        return Chord(chord.root, _SEVENTHS.get(chord.quality, "maj7" if major_seventh else "7"))
    return chord
