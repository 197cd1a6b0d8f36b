"""How a passage plays, in a few numbers, and which other passages play like it."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from descant.models.band.grid import STEPS
from descant.models.band.library import Library
from descant.score import Chord, Floats, Ints
from descant.score.key import MAJOR_SCALE, MINOR_SCALE
from descant.theory import QUALITIES, ROLES

# Each trait, and the difference in it that counts as one unit of distance.
TRAITS = {
    "density": 0.45,  # log2 of onsets a quarter
    "voices": 0.5,
    "height": 7.0,
    "spread": 3.0,
    "legato": 0.35,
    "repeats": 0.22,
    "steps": 0.22,
    "sixteenths": 0.15,
    "triplets": 0.08,
    "open": 0.4,  # share of chords that are only fifths and octaves
    "foreign": 0.2,
    "tension": 0.3,  # share of notes outside the chord
    "active": 0.5,
    "recurs": 0.6,  # share of bars whose rhythm came before
    "tune": 0.6,
}
_SCALES = np.array([np.isin(range(12), MAJOR_SCALE), np.isin(range(12), (*MINOR_SCALE, 11))])
_TONES = np.array([np.isin(range(12), Chord(0, quality).intervals) for quality in QUALITIES])
_BATCH = 2000


def measure(library: Library) -> NDArray[np.float16]:
    """The `TRAITS` of every passage."""
    every = np.arange(len(library.passages.size))
    batches = [_traits(library, every[at : at + _BATCH]) for at in range(0, len(every), _BATCH)]
    return np.concatenate(batches).astype(np.float16)


def _traits(library: Library, passages: Ints) -> Floats:
    onsets = library.onsets(passages)
    owner, count = onsets.owner, np.bincount(onsets.owner)
    table, song = library.passages, library.passages.song[passages]
    bar_steps, bars = table.bar[passages], table.bars[passages]

    def mean(values: NDArray[Any]) -> Floats:
        return np.bincount(owner, values) / count

    def distinct(values: Ints, owners: Ints = owner) -> Ints:
        return np.bincount(np.unique(owners * 2**40 + values % 2**40) >> 40)

    bar, place = np.divmod(onsets.step, bar_steps[owner])
    played, which = np.unique(owner * 16 + bar, return_inverse=True)
    rhythms = np.bincount(which, (place + 7) ** 3).astype(np.int64)
    active = np.bincount(played // 16)
    move = np.where(onsets.position > 0, np.abs(onsets.top - np.roll(onsets.top, 1)), 99)
    degree = (onsets.top - library.songs.tonic[song][owner]) % 12
    root, quality = library.chords_at(passages[owner], onsets.step)
    traits = {
        "density": np.log2(count * STEPS / (active * bar_steps)),
        "voices": mean(onsets.size.clip(1, 5)),
        "height": mean(onsets.low),
        "spread": np.sqrt(np.maximum(mean(onsets.low**2) - mean(onsets.low) ** 2, 0)),
        "legato": mean(np.minimum(onsets.length / onsets.gap, 1)),
        "repeats": mean(move == 0),
        "steps": mean((move > 0) & (move <= 2)),
        "sixteenths": mean(place % 6 == 3),
        "triplets": mean(place % 3 > 0),
        "open": mean((onsets.size < 4) & np.isin(onsets.top - onsets.low, (5, 7, 12, 19))),
        "foreign": mean(~_SCALES[library.songs.minor[song][owner], degree]),
        "tension": mean(~_TONES[quality, (onsets.low - root) % 12]),
        "active": active / bars,
        "recurs": 1 - distinct(rhythms, played // 16) / active,
    }  # fmt: skip
    a_second = count / (active * bar_steps / STEPS * 60 / library.songs.tempo[song])
    traits["tune"] = np.prod(
        [
            np.isin(table.role[passages], (ROLES.index("lead"), ROLES.index("counter"))),
            np.interp(a_second, [0.3, 0.8, 4.5, 7], [0, 1, 1, 0]),
            np.interp(count / active, [1.1, 1.9, 8, 13], [0, 1, 1, 0]),
            np.interp(mean((move > 0) & (move <= 4)), [0.25, 0.55], [0, 1]),
            np.interp(distinct(onsets.top), [3, 6], [0, 1]),
            np.interp(traits["repeats"], [0.25, 0.5], [1, 0.1]),
            np.interp(distinct(onsets.gap), [1.5, 3.5], [0, 1]),
            np.interp(traits["active"], [0.65, 1], [0, 1]),
            np.interp(traits["legato"], [0.55, 0.85], [0.1, 1]),
            np.interp(mean(onsets.gap <= 2), [0.03, 0.2], [1, 0.1]),
            np.interp(traits["foreign"], [0.1, 0.4], [1, 0.1]),
            np.interp(traits["recurs"], [0, 0.3, 0.65, 0.85], [0.2, 1, 1, 0.3]),
            np.interp(traits["height"], [48, 58], [0, 1]),
        ],
        axis=0,
    )
    return np.column_stack([traits[name] for name in TRAITS])


class Manners:
    """The traits of all passages, by name, and the search for kindred ones."""

    def __init__(self, library: Library, traits: NDArray[np.float16]) -> None:
        if (
            traits.shape != (len(library.passages.size), len(TRAITS))
            or not np.isfinite(traits).all()
        ):
            raise ValueError("its traits do not fit its passages")
        self.library = library
        wide = traits.astype(np.float32)
        self.of = SimpleNamespace(**dict(zip(TRAITS, wide.T, strict=True)))
        self._scaled = wide / np.array(list(TRAITS.values()), np.float32)
        role = library.passages.role
        # Drums learn from drums and the bass from basses; the upper parts learn from each other.
        self._family = np.minimum(role, 2)
        self._members = [(self._family == family).nonzero()[0] for family in range(3)]

    def kin(self, passage: int, most: int, *, same_meter: bool = False) -> tuple[Ints, Floats]:
        """Up to `most` passages that play like `passage`, itself first, and a weight for each.

        Style, instrument and role count as well. The others come from as many songs as possible.
        """
        table = self.library.passages
        pool = self._members[self._family[passage]]
        if same_meter:
            pool = pool[
                (table.bar[pool] == table.bar[passage]) & (table.beat[pool] == table.beat[passage])
            ]
        difference = self._scaled[pool] - self._scaled[passage]
        distance = np.einsum("ij,ij->i", difference, difference).astype(np.float64)
        distance += 5.0 * (table.style[pool] != table.style[passage])
        distance += 1.0 * (table.program[pool] // 8 != table.program[passage] // 8)
        distance += 1.0 * (table.role[pool] != table.role[passage])
        distance += 3.0 * (table.song[pool] == table.song[passage])
        distance[pool == passage] = -1
        nearest = distance.argpartition(most)[:most] if len(pool) > most else np.arange(len(pool))
        nearest = nearest[np.lexsort((nearest, distance[nearest]))]
        return pool[nearest], 1 / (1 + np.arange(len(nearest)) / 8)
