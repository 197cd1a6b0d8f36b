"""A section's chords: a counted pattern of changes and returns, filled from a trigram chain.

Many fillings are drawn at once, each weighted by how well the chords that the pattern brings back
follow those before them, and one is chosen by its weight (importance sampling).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from descant.arranging.songwriting import Songwriting
from descant.models.band.grid import PERIOD
from descant.models.band.harmony import counts as layout
from descant.models.band.harmony.counts import HALVES, HarmonyCounts, changes_of
from descant.models.band.harmony.vocabulary import Vocabulary
from descant.models.sampling import sample_weighted
from descant.score import Bools, Chord, Floats, Ints, Key
from descant.score.progression import foreignness

_PARTICLES = 96
_PATTERN_DRAFTS = 12
_USUAL_RESOLUTION = 0.12  # the share of a chromatic chord's moves that one must have
_LEADS_HOME = 0.3  # the share of them that must go to the tonic, for it to end a section
_CHROMATIC_LOG_ODDS = (0.1, 0.9)  # mean and spread between songs: many borrow no chord at all
_MINOR_DOMINANT = 0.05  # for v in place of V, in a style of closed cadences
_UNRESOLVED = 0.02  # for its other moves
_OFF_THE_GRID = (
    0.15  # for each chord that comes on a weak bar or half and is held over a strong one
)
_EACH_CHANGE = 0.94  # makes up for the stillest patterns, which are ruled out
_HURRIED = 0.35  # for each change within a bar, where bars are short or in three
_AWAY_FROM_HOME = 0.2  # for a verse that starts off the tonic, in a style of closed cadences
_CANDIDATES = 5  # fillings to choose from, if each has a change less likely than `_PLAUSIBLE`
_PLAUSIBLE = 0.018
_GROWING_DOMINANT = 0.5
_SMOOTHING = 1.5  # Witten-Bell's weight for each different chord that followed a context
_UNSEEN = 0.05  # for a change that the corpus never makes
_PLACE_PSEUDO_COUNT = 12.0
_OTHER_KINDS = 0.03  # the weight of the patterns of other kinds of section
_LONGEST_HOLD, _LONGEST_VERSE_HOLD = 8, 12  # half bars
_MODAL_CHORD = 3.0  # for a chord with the note that sets a church mode apart
# To the tonic, by root: in most styles, and in those of closed cadences.
_APPROACHES = {False: {7: 1.0, 10: 0.4, 5: 0.3, 1: 0.05}, True: {7: 1.0, 10: 0.1, 5: 0.01, 1: 0.02}}


@dataclass(frozen=True)
class ChordRequest:
    """What a section asks of its chords."""

    kind: str
    bars: int
    """Eight at most."""
    cadence: str = "any"
    """It ends on "any" chord, "closed" on the tonic, "open" off it, or "leading" to it."""
    hurried: bool = False
    """Whether two chords in a bar would be rushed."""


class ChordSampler:
    """Draws progressions with C as their tonic, in `mode` and in one of a style's vocabularies."""

    def __init__(
        self,
        counts: HarmonyCounts,
        mode: str,
        song: Songwriting,
        is_allowed: Callable[[Chord], bool],
        temperature: float,
        rng: np.random.Generator,
    ) -> None:
        self.counts, self.rng, self.key = counts, rng, Key.on(0, mode=mode)
        self.temperature, self.is_allowed = temperature, is_allowed
        self.is_classical = song.cadence == "closed"
        self.vocabulary = Vocabulary(counts, self.key, song.vocabulary, is_allowed, rng)
        self.chords = self.vocabulary.functions
        self.is_tonic = np.array([self.vocabulary.is_tonic(chord) for chord in self.chords])
        self.is_diatonic = np.array([not foreignness(chord, self.key) for chord in self.chords])
        self._count(self.vocabulary.function_of)
        self.openings: list[list[int]] = []

    @property
    def tonic(self) -> Chord:
        """The commonest tonic chord that can end a song."""
        return self.chords[int(self.is_tonic.argmax())]

    def find(self, root: int, minor: bool = False) -> Chord | None:
        """The commonest major or dominant chord on `root`, or the commonest `minor` one."""
        third = 3 if minor else 4
        fitting = (c for c in self.chords if (c.root, c.third, c.bass) == (root, third, None))
        return next(fitting, None)

    def _count(self, index: Ints) -> None:
        """Dense tables over the chords that are left, where the last index starts a section."""
        size = len(self.chords)
        *symbols, count = self.counts.trigrams.T
        first, second, third = index[symbols]
        trigrams, bigrams = np.zeros((size + 1, size + 1, size)), np.zeros((size + 1, size))
        known = (second >= 0) & (third >= 0)
        np.add.at(bigrams, (second[known], third[known]), count[known])
        known &= first >= 0
        np.add.at(trigrams, (first[known], second[known], third[known]), count[known])
        self.unigram = (bigrams.sum(axis=0) + 0.1) / (bigrams.sum() + 0.1 * size)
        chain = _interpolated(trigrams, _interpolated(bigrams, self.unigram))
        chain *= np.where(bigrams > 0, 1, _UNSEEN)
        chain[:, :-1] *= np.where(self._resolves(bigrams[:-1]), 1, _UNRESOLVED)
        if not self.is_classical:
            chain *= np.where(self.is_diatonic, 1, np.exp(self.rng.normal(*_CHROMATIC_LOG_ODDS)))
        self.leads_home = bigrams[:-1] @ self.is_tonic > _LEADS_HOME * bigrams[:-1].sum(axis=1)
        if self.key.is_modal:
            own = set(self.key.scale) - set(self.key.major_or_minor.scale)
            chain *= [_MODAL_CHORD if own & set(c.triad.pitch_classes) else 1 for c in self.chords]
        self.chain = chain / chain.sum(axis=2, keepdims=True)

        kind, place, duration, symbol, count = self.counts.places[
            index[self.counts.places[:, 3]] >= 0
        ].T
        self.places = np.zeros((len(layout.KINDS), layout.OTHER + 1, 3, size))
        np.add.at(self.places, (kind, place, duration, index[symbol]), count)

    def _resolves(self, bigrams: Floats) -> Bools:
        """Whether each chord may follow each: a chromatic one only goes where it usually does."""
        usual = bigrams >= _USUAL_RESOLUTION * bigrams.sum(axis=1, keepdims=True)
        return np.asarray(usual | self.is_diatonic[:, None])

    def _place_weights(self, kind: int, change: layout.Change) -> Floats:
        """By how much a place in a kind of section, and a duration, favour each chord."""

        def smoothed(counts: Floats, prior: Floats) -> Floats:
            return np.asarray(
                (counts + _PLACE_PSEUDO_COUNT * prior) / (counts.sum() + _PLACE_PSEUDO_COUNT)
            )

        in_place = self.places[:, change.place].sum(axis=1)
        anywhere = smoothed(in_place.sum(axis=0), self.unigram)
        expected = self.chain[-1, -1] if change.place == layout.FIRST else self.unigram
        lasting = smoothed(self.places[:, :, change.duration].sum(axis=(0, 1)), self.unigram)
        # The chain has some of this knowledge already, so the ratio counts by its square root.
        return np.asarray(
            smoothed(in_place[kind], anywhere) / expected * np.sqrt(lasting / self.unigram)
        )

    def draw(self, request: ChordRequest) -> list[Chord]:
        """A chord for each half bar. The opening differs from those drawn before, if it can."""
        kind = layout.KINDS.index(request.kind) if request.kind in layout.KINDS else 0
        letters, tonics, weights = self._patterns(request, kind)
        candidates, merits = [], []
        for _ in range(_PATTERN_DRAFTS if weights.any() else 0):
            row = sample_weighted(weights, self.rng)
            if filled := self._fill(letters[row].tolist(), int(tonics[row]), kind, request.cadence):
                halves, least_probability = filled
                is_new = halves[:PERIOD] not in self.openings
                candidates.append(halves)
                merits.append(min(least_probability, _PLAUSIBLE) ** 2 * (1 if is_new else 1e-4))
                if len(candidates) == _CANDIDATES or merits[-1] == _PLAUSIBLE**2:
                    break
        if not candidates:
            return self._plain(request)
        halves = candidates[sample_weighted(np.array(merits) + 1e-300, self.rng)]
        self.openings.append(halves[:PERIOD])
        return self._spelled(halves)

    def _spelled(self, halves: list[int]) -> list[Chord]:
        """A chord for each function. A long dominant may start suspended, or gain its seventh."""
        functions, lengths = zip(*((f, len(list(run))) for f, run in groupby(halves)), strict=True)
        variant, plain = self.vocabulary.variant, self.vocabulary.variant(7, "")
        growing = [
            (variant(7, "sus4"), plain),
            (variant(7, "7sus4"), variant(7, "7")),
            (plain, variant(7, "7")),
        ]
        pair = (
            growing[self.rng.integers(len(growing))]
            if self.rng.random() < _GROWING_DOMINANT
            else ()
        )
        chords: list[Chord] = []
        for chord, length in zip(self.vocabulary.spell(functions), lengths, strict=True):
            ends_phrase = (len(chords) + length) % PERIOD == 0
            grows = ends_phrase and length % 2 == 0 and chord in pair and None not in pair
            chords += [
                each
                for each in (pair if grows else (chord,))
                if each
                for _ in range(length // (1 + grows))
            ]
        return chords

    def _plain(self, request: ChordRequest) -> list[Chord]:
        """The tonic and an approach to it in turn, where no pattern fits or can be filled."""
        approach = self.chords[int((self._approach_weights() * self.unigram).argmax())]
        pair = [approach, self.tonic] if request.cadence == "closed" else [self.tonic, approach]
        halves = [chord for chord in pair for _ in range(min(request.bars, 2))] * request.bars
        return halves[-2 * request.bars :]

    def _patterns(self, request: ChordRequest, kind: int) -> tuple[Ints, Ints, Floats]:
        """The counted patterns, cut to length, each with its tonic's letter and a weight."""
        table, halves = self.counts.patterns, 2 * request.bars
        tonic, letters = table[:, 1], table[:, 2:-1]
        letters = (
            letters[:, HALVES - halves :] if request.cadence == "closed" else letters[:, :halves]
        )
        changes = np.diff(letters, prepend=-1) != 0
        half = np.arange(halves)
        held = half - np.maximum.accumulate(changes * half, axis=1) + 1
        may_dwell = request.kind == "verse" and request.bars == PERIOD and not self.is_classical
        fits = changes.sum(axis=1) >= min(1 + (request.bars + 1) // 2, 2 if may_dwell else 3)
        fits &= held.max(axis=1) <= (_LONGEST_VERSE_HOLD if may_dwell else _LONGEST_HOLD)
        starts_home, ends_home = letters[:, 0] == tonic, letters[:, -1] == tonic
        if request.kind in ("pre-chorus", "bridge"):
            fits &= ~starts_home
        elif self.key.is_modal:  # or else it is heard in the relative major
            fits &= starts_home
        else:
            fits &= (letters == tonic[:, None]).any(axis=1)
        if request.cadence == "closed":
            fits &= ends_home & np.isin(held[:, -1], (2, 4))
        elif request.cadence != "any":
            fits &= ~ends_home
        weights = fits * table[:, -1] * np.where(table[:, 0] == kind, 1, _OTHER_KINDS)
        # In sheets without sections, these are mostly windows that were cut off their phrases.
        late = changes[:, :-1] & ~changes[:, 1:] & (half[:-1] % 2 == 1)
        late[:, 2 : halves - 2 : 4] |= (held[:, 4::4] == 3) & (half[4::4] != PERIOD + PERIOD // 2)
        weights = weights * _OFF_THE_GRID ** (late.sum(axis=1) * self.is_classical)
        weights *= _EACH_CHANGE ** changes.sum(axis=1)
        if request.hurried:
            weights *= _HURRIED ** changes[:, 1::2].sum(axis=1)
        if self.is_classical and request.kind == "verse":
            weights *= np.where(starts_home, 1, _AWAY_FROM_HOME)
        return letters, tonic, weights

    def _approach_weights(self) -> Floats:
        by_root = _APPROACHES[self.is_classical]
        weights = np.array([by_root.get(c.root, 0.0) * (c.fifth == 7) for c in self.chords])
        lacks_leading_tone = [
            self.is_classical and (c.root, c.third) == (7, 3) for c in self.chords
        ]
        return np.where(lacks_leading_tone, _MINOR_DOMINANT * weights, weights)

    def _fill(
        self, letters: Sequence[int], tonic: int, kind: int, cadence: str
    ) -> tuple[list[int], float] | None:
        """Functions for a pattern and their oddest change's probability, if any meet its masks."""
        changes, size = changes_of(tuple(letters)), len(self.chords)
        masks = {
            letter: (self.is_tonic if letter == tonic else ~self.is_tonic) * 1.0
            for letter in letters
        }
        if cadence == "closed":
            masks[letters[changes[-2].half]] *= self._approach_weights()
        elif cadence == "leading":
            masks[letters[-1]] *= self._approach_weights()
        else:  # a chromatic chord at the end would promise what the next section does not give
            masks[letters[-1]] *= self.is_diatonic | self.leads_home

        particles = np.arange(_PARTICLES)
        chosen: dict[int, Ints] = {}
        unused = np.ones((_PARTICLES, size), bool)
        weights, least, heard = np.ones(_PARTICLES), np.ones(_PARTICLES), set()
        before_last = last = np.full(_PARTICLES, size)
        last_letter = -1
        for change in changes:
            letter = letters[change.half]
            placed = self.chain[before_last, last] * self._place_weights(kind, change)
            placed = placed ** (1 / self.temperature) + 1e-200
            placed /= placed.sum(axis=1, keepdims=True)
            if letter not in chosen:
                cumulative = (placed * masks[letter] * unused).cumsum(axis=1)
                chance = self.rng.random((_PARTICLES, 1)) * cumulative[:, -1:]
                chosen[letter] = (cumulative <= chance).sum(axis=1).clip(0, size - 1)
                unused[particles, chosen[letter]] = False
                weights *= cumulative[:, -1]
            elif (last_letter, letter) not in heard:  # a loop is judged once
                weights *= placed[particles, chosen[letter]]
            if not weights.any():
                return None
            weights /= weights.max()
            least = np.minimum(least, self.chain[before_last, last, chosen[letter]])
            heard.add((last_letter, letter))
            before_last, last, last_letter = last, chosen[letter], letter
        best = sample_weighted(weights, self.rng)
        return [int(chosen[letter][best]) for letter in letters], float(least[best])


def _interpolated(counts: Floats, shorter: Floats) -> Floats:
    """Witten-Bell probabilities along the last axis, backing off to a `shorter` context's."""
    pseudo_counts = _SMOOTHING * np.count_nonzero(counts, axis=-1, keepdims=True) + 1e-9
    return np.asarray(
        (counts + pseudo_counts * shorter) / (counts.sum(axis=-1, keepdims=True) + pseudo_counts)
    )
