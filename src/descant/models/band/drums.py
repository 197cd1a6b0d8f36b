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


def ends_in_fill(hits: list[Hit], meter: Meter, bars: int) -> bool:
    """Whether the last of `bars` already has clearly more snare and toms than the others."""
    rolled = [hit.step // meter.bar for hit in hits if set(hit.shape) & set(_FILL_DRUMS)]
    return rolled.count(bars - 1) >= len(rolled) / bars + 2


def with_fill(
    hits: list[Hit], beats: Beats, meter: Meter, end: int, length: int, rng: np.random.Generator
) -> list[Hit]:
    """`hits` with the `length` beats before step `end` replaced by a fill from the groove's kin."""
    onsets, size = beats.onsets, beats.meter.beats
    length = min(length, size, meter.beats)
    rolled = np.isin(onsets.top, _FILL_DRUMS) | np.isin(onsets.low, _FILL_DRUMS)
    strokes = np.bincount(beats.beat, rolled, len(beats.cell)).clip(0, 4)
    strokes, strangers = (
        np.convolve(n, np.ones(length))[: len(n)] for n in (strokes, beats.strangers)
    )
    strokes /= length
    allowed = ((beats.position + 1) % size == 0) & (strokes >= 1.5)
    if not allowed.any():
        return hits
    closing = (beats.position + 1) % (4 * size) == 0
    last = sample(beats.logits + strokes + 2 * closing - 0.8 * strangers, rng, allowed=allowed)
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


def with_crash(hits: list[Hit], groove: list[Hit]) -> list[Hit]:
    """`hits` with a kick and a crash on their first step, from the kit of `groove`."""
    kit = {drum for hit in groove for drum in hit.shape}
    level = max(max(hit.velocities) for hit in groove)
    first = hits[0] if hits and hits[0].step == 0 else Hit(0, 6, (), ())
    drums = {d: v for d, v in zip(first.shape, first.velocities, strict=True) if d not in _HI_HATS}
    for group in (KICKS[::-1], _CRASHES):
        if not drums.keys() & set(group):
            drums[max(group, key=kit.__contains__)] = level
    opening = replace(first, shape=tuple(drums), velocities=tuple(drums.values()))
    return [opening, *(hit for hit in hits if hit.step)]
