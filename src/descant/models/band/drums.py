"""Layer 4: fills and crashes, where one section leads into the next."""

from dataclasses import replace

import numpy as np

from descant.models.band.grid import Meter
from descant.models.band.rhythm import Beats, Hit
from descant.models.sampling import sample

KICKS = (35, 36)
_FILL_DRUMS = (38, 40, 41, 43, 45, 47, 48, 50)
_CRASHES = (49, 57, 55, 52)
_HI_HATS = (42, 44, 46)


def kick_steps(hits: list[Hit]) -> set[int]:
    """The steps on which the kick drum plays."""
    return {hit.step for hit in hits if any(drum in KICKS for drum in hit.shape)}


def with_fill(
    hits: list[Hit], beats: Beats, meter: Meter, end: int, length: int, rng: np.random.Generator
) -> list[Hit]:
    """`hits` with the `length` beats before step `end` replaced by a fill from the groove's kin."""
    onsets, size = beats.onsets, beats.meter.beats
    length = min(length, size, meter.beats)
    rolled = np.isin(onsets.top, _FILL_DRUMS) | np.isin(onsets.low, _FILL_DRUMS)
    strokes = np.bincount(beats.beat, rolled, len(beats.cell)).clip(0, 4)
    strokes = np.convolve(strokes, np.ones(length))[: len(strokes)] / length
    allowed = ((beats.position + 1) % size == 0) & (strokes >= 1.5)
    if not allowed.any():
        return hits
    closing = (beats.position + 1) % (4 * size) == 0
    last = sample(beats.logits + strokes + 2 * closing, rng, allowed=allowed)
    starts = [
        end - meter.bar + beat * meter.beat for beat in range(meter.beats - length, meter.beats)
    ]
    fill = [
        hit
        for beat, start in enumerate(starts, last - length + 1)
        for hit in beats.hits(beat, start, meter, end - start)
    ]
    kept = [hit for hit in hits if hit.step < starts[0]]
    level = np.mean([max(hit.velocities) for hit in kept or fill] or [1])
    gain = level / np.mean([max(hit.velocities) for hit in fill] or [1])
    return kept + [
        replace(h, velocities=tuple(round(v * gain) for v in h.velocities)) for h in fill
    ]


def with_crash(hits: list[Hit], level: int) -> list[Hit]:
    """`hits` with a kick and a crash, of velocity `level`, on their first step."""
    first = hits[0] if hits and hits[0].step == 0 else Hit(0, 6, (), ())
    drums = {d: v for d, v in zip(first.shape, first.velocities, strict=True) if d not in _HI_HATS}
    for group in (KICKS[::-1], _CRASHES):
        if not drums.keys() & set(group):
            drums[group[0]] = level
    opening = replace(first, shape=tuple(drums), velocities=tuple(drums.values()))
    return [opening, *(hit for hit in hits if hit.step)]
