"""Layer 2: a chord progression for each section, from a chain over degrees of the key."""

import numpy as np

from descant.models.band.brief import Bar
from descant.models.band.grid import UNIT
from descant.models.band.library import MINOR_QUALITIES, Library
from descant.models.chain.backoff import Chain, contexts, history
from descant.models.sampling import sample
from descant.score import Bools, Chord, Floats, Key

# A symbol is a root above the tonic, plus 12 for a minor chord. Each pair is major key, minor key.
_OWN = ((0, 14, 16, 5, 7, 21), (12, 3, 17, 19, 7, 8, 10))
_BORROWED = ((10, 2, 17, 8, 3, 4), (1, 5, 14, 22))
_CADENCES = ((7, 5, 10), (7, 10, 19, 17, 1))
_OPENINGS = {
    "verse": ((0,), (12,)),
    "chorus": ((0, 5), (12, 8, 3)),
    "bridge": ((5, 21, 14, 16), (17, 8, 3, 19)),
}
_MODULATIONS = (5, 5, 7, 2, 3)


class Progressions:
    """Draws progressions in `key`. `colour`, from 0 to 1, is the leave to borrow foreign chords."""

    def __init__(
        self, library: Library, weights: Floats, guide: int, key: Key, colour: float
    ) -> None:
        self.library, self.key = library, key
        sections, mode = library.sections, int(key.minor)
        tonic = library.songs.tonic[sections.song][:, None]
        minor = np.isin(sections.quality, MINOR_QUALITIES)
        self.symbols = (sections.root - tonic) % 12 + 12 * minor
        fresh = np.diff(self.symbols, prepend=-1) != 0
        fresh &= np.arange(2 * UNIT) < 2 * sections.bars[:, None]
        fresh &= (library.songs.minor[sections.song] == key.minor)[:, None]
        section, _ = fresh.nonzero()
        symbols = self.symbols[fresh]
        position = np.arange(len(section)) - section.searchsorted(section)
        keys = contexts([], [history(symbols, 1, position)], [history(symbols, 2, position)])
        self.chain = Chain.count(keys, symbols, 24, weights[sections.song[section]], smoothing=2)
        used = np.bincount(self.symbols[sections.song == guide].ravel(), minlength=24) >= 4
        borrowed = colour * np.maximum(0.5 * _mask(_BORROWED[mode]), used)
        self.palette = np.maximum(_mask(_OWN[mode]), borrowed)
        self.taken: list[list[int]] = []

    def draw(
        self, section: int, kind: str, temperature: float, rng: np.random.Generator
    ) -> list[Bar]:
        """Eight bars that change chord where the training `section` does, and end in a cadence."""
        period, changes = self._pace(section, kind, rng)
        mode = int(self.key.minor)
        home, cadence = 12 * mode, _mask(_CADENCES[mode])
        drawn = [-1, -1]
        for index in range(len(changes)):
            allowed = self.palette > 0
            if index == 0:
                allowed &= _mask(_OPENINGS[kind][mode])
            elif index == len(changes) - 1:
                allowed &= cadence
                allowed[drawn[2]] &= allowed.sum() <= 2
            elif index == len(changes) - 2 and kind == "chorus" and home not in drawn:
                allowed = _mask([home])
            if allowed.sum() > 1 and index:
                allowed[[drawn[-1] % 12, drawn[-1] % 12 + 12]] = False
            logits = self._logits(drawn)
            # Neither the last chord but one again, nor the path of another section.
            logits[drawn[-2]] -= 1.0 * (index > 1)
            logits[home] += 1.5 * (kind != "bridge" and 4 * drawn.count(home) < index + 1)
            for other in self.taken:
                if other[: index + 2] == drawn and len(other) > index + 2:
                    logits[other[index + 2]] -= 1.5
            drawn.append(sample(logits, rng, allowed=allowed, temperature=temperature))
        self.taken.append(drawn)

        halves = np.resize(np.repeat(drawn[2:], np.diff(changes, append=period)), 2 * UNIT)
        if not cadence[halves[-1]] and (len(changes) > 1 or rng.random() < 0.5):
            before = [*drawn[-2:], int(halves[-3])][-2:]
            halves[-2:] = sample(self._logits(before), rng, allowed=cadence & (self.palette > 0))
        chords = [Chord((self.key.tonic + s) % 12, "m" * (s // 12)) for s in halves.tolist()]
        return [[a] if a == b else [a, b] for a, b in zip(chords[::2], chords[1::2], strict=True)]

    def modulated(self, bars: list[Bar], rng: np.random.Generator) -> tuple[list[Bar], Key]:
        """`bars` in a neighbouring key, with the dominant to lead back; and that key."""
        shift = int(rng.choice(_MODULATIONS))
        moved = [[chord.transposed(shift) for chord in bar] for bar in bars[:-1]]
        return [*moved, [Chord((self.key.tonic + 7) % 12)]], self.key.transposed(shift)

    def _logits(self, drawn: list[int]) -> Floats:
        chances = self.chain.probabilities(contexts([], [drawn[-1]], [drawn[-2]]))
        return np.asarray(np.log(chances * self.palette + 1e-12))

    def _pace(self, section: int, kind: str, rng: np.random.Generator) -> tuple[int, list[int]]:
        """The half bars after which the chords come round, and those at which they change."""
        symbols = np.resize(self.symbols[section, : 2 * self.library.sections.bars[section]], 16)
        period = next((n for n in (4, 8) if (symbols[n:] == symbols[:-n]).mean() >= 0.7), 16)
        changes = np.diff(symbols[:period] % 12, prepend=-1).nonzero()[0].tolist()
        # Over a beat, a verse or bridge may dwell on one chord. A chorus has to move.
        drums = (self.library.passages.role[self.library.passages.section == section] == 0).any()
        dwells = len(changes) < 2 or np.diff(changes, append=period).max() > 6
        if dwells and (kind == "chorus" or not drums or rng.random() < 0.5):
            period = int(rng.choice([8, 16]))
            return period, list(range(0, period, period // 4))
        on_barlines = [half for half in changes if half % 2 == 0]
        if len(changes) > 8 or len(on_barlines) < len(changes) / 2:
            # Such a rush is mostly passing notes, heard as chords.
            period = max(period, 8)
            late = [period - 1] if rng.random() < 0.4 else []
            return period, [*range(0, period, 2), *late]
        return period, changes


def _mask(symbols: tuple[int, ...] | list[int]) -> Bools:
    return np.isin(np.arange(24), symbols)
