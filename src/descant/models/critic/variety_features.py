"""Features of how much a piece varies: in its melody, its keys, its rhythms and its texture.

They tell a tune from a corrupted one where no other part can be compared with it, and a written
piece from one that is put together from patterns.
"""

import numpy as np

from descant.measures.windows import SCALES
from descant.models.critic.quantized import STEPS, QuantizedTrack
from descant.score import Floats, Ints

# The classes of a melodic interval in semitones: unison, each second, thirds, fourth, tritone,
# fifth, sixths, sevenths, octave and wider.
_INTERVAL_EDGES = (1, 2, 3, 5, 6, 7, 8, 10, 12, 13)
_MELODY_WIDTH = len(_INTERVAL_EDGES) + 12
_KEY_WINDOWS = (1, 2, 4, 8)  # bars
_PHRASE = 16  # bars, within which variety is counted, so that a piece's length plays little part
_LEAP = 5  # semitones


def variety_features(parts: list[QuantizedTrack]) -> Floats:
    """The feature vector of a piece's `parts`, of which there is one at least."""
    pitched = [part for part in parts if not part.track.is_drum]
    tunes = [part for part in pitched if len(part.tops) > 3]
    bars = max(int(part.bar.max()) for part in parts) + 1
    melodies = np.array([_melody(part) for part in tunes] or [np.zeros(_MELODY_WIDTH)])
    heights = [part.track.pitch[part.tops].mean() for part in tunes] or [0]
    rhythms = np.array([_bar_variety(part) for part in parts])
    return np.hstack(
        [
            melodies[np.argmax(heights)],
            melodies.mean(axis=0),
            _keys(pitched, bars),
            *(summary(rhythms, axis=0) for summary in (np.mean, np.min, np.max)),
            _texture(parts, bars),
        ]
    )


def _entropy(values: Ints) -> float:
    shares = np.unique(values, return_counts=True)[1] / len(values)
    return float(-shares @ np.log(shares))


def _melody(part: QuantizedTrack) -> Floats:
    """The intervals of a part's top line, its contour, and how it lies in the bar."""
    pitch, place = part.track.pitch[part.tops], part.place[part.tops]
    moves, gaps = np.diff(pitch), np.diff(part.step[part.tops])
    classes = np.searchsorted(_INTERVAL_EDGES, np.abs(moves), side="right")
    turns = moves[1:] * moves[:-1] < 0
    after_leap = np.abs(moves[:-1]) >= _LEAP
    crosses_barline = np.diff(part.bar[part.tops]) > 0
    # If bars follow on, the step over a barline is smaller than that to any other bar's first note.
    lasts, firsts = pitch[:-1][crosses_barline], pitch[1:][crosses_barline]
    joins = np.log1p(np.abs(firsts - lasts[:, None])) if len(firsts) else np.zeros((1, 1))
    usage = np.bincount(pitch % 12, minlength=12) / len(pitch)
    on_beat = place[:-1] % STEPS == 0
    return np.hstack(
        [
            np.sqrt(np.bincount(classes, minlength=len(_INTERVAL_EDGES) + 1) / len(moves)),
            turns.mean(),
            (turns[after_leap].sum() + 1) / (after_leap.sum() + 2),
            np.log1p(pitch.std()),
            _entropy(pitch),
            _entropy(gaps),
            joins.mean() - joins.diagonal().mean(),
            usage[pitch[-1] % 12] / usage.max(),
            np.sqrt(np.sort(usage)[:5].sum()),
            on_beat.mean(),
            np.log(gaps) @ (on_beat - on_beat.mean()) / len(gaps),
            np.mean(place % (STEPS // 4) > 0),
        ]
    )


def _keys(pitched: list[QuantizedTrack], bars: int) -> Floats:
    """The share of notes outside the best scale: for windows of some bars, and for the whole."""
    counts = np.zeros(bars * 12)
    for part in pitched:
        counts += np.bincount(part.bar * 12 + part.track.pitch % 12, minlength=bars * 12)
    by_bar = counts.reshape(bars, 12)
    outside = []
    for length in (*_KEY_WINDOWS, bars):
        windows = np.add.reduceat(by_bar, np.arange(0, bars, length))
        outside.append(counts.sum() - (windows @ SCALES.T).max(axis=1).sum())
    return np.asarray(np.sqrt(np.array(outside) / max(counts.sum(), 1)))


def _bar_variety(part: QuantizedTrack) -> list[float]:
    """The share of a part's bars that are new to their phrase: in rhythm, in shape, in notes."""
    bar, place, pitch = (column[part.tops] for column in (part.bar, part.place, part.track.pitch))
    played, firsts, which = np.unique(bar, return_index=True, return_inverse=True)
    shares = []
    for cell in (place, place * 257 + pitch - pitch[firsts][which], place * 257 + pitch):
        hashes = np.add.reduceat((cell + 300) ** 3 % 1_000_003, firsts)
        shares.append(len(np.unique(hashes * 1024 + played // _PHRASE)) / len(played))
    onsets = np.diff(firsts, append=len(bar))
    return [*shares, onsets.std() / onsets.mean(), np.log(len(part.bar) / len(bar))]


def _texture(parts: list[QuantizedTrack], bars: int) -> list[float]:
    """How the players come and go, and how the density of notes rises and falls."""
    counts = np.array([np.bincount(part.bar, minlength=bars) for part in parts])
    playing, density = counts > 0, np.log1p(counts.sum(axis=0))
    changes = max(bars - 1, 1)
    return [
        playing.mean(),
        playing.mean(axis=0).std(),
        np.sqrt(np.diff(playing).sum() / len(parts) / changes),
        density.std(),
        np.abs(np.diff(density)).sum() / changes,
    ]
