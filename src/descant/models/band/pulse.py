"""A beat grid for music that was played without one."""

import numpy as np

from descant.score import Meters, Score, Tempos, apply_pedal, retime

_CHORD_SECONDS = 0.05
_NEIGHBOURS = 16
_MULTIPLES = np.array([1, 2, 3, 4, 6, 8, 12, 16])
_SIXTEENTH = 120


def with_pulse(score: Score) -> Score:
    """`score` with each gap between onsets rounded to sixteenths of the pace around it.

    Rhythms survive this, but barlines fall where they will.
    """
    score = apply_pedal(score)
    ticks = np.unique(score.all_notes()[:, 0])
    seconds = score.to_seconds(ticks)
    fresh = np.diff(seconds, prepend=-1) > _CHORD_SECONDS
    gaps = np.diff(seconds[fresh], append=seconds[-1] + 0.5)
    padded = np.pad(gaps, _NEIGHBOURS, mode="reflect" if len(gaps) > 1 else "edge")
    usual = np.median(np.lib.stride_tricks.sliding_window_view(padded, 2 * _NEIGHBOURS + 1), 1)
    pace = float(np.median(gaps))
    sixteenth = pace / 2 ** np.clip(np.rint(np.log2(pace / 0.135)), 0, 3)
    local = usual / 2 ** np.rint(np.log2(usual / sixteenth))
    steps = _MULTIPLES[np.abs(np.log(gaps / local)[:, None] - np.log(_MULTIPLES)).argmin(1)]
    grid = np.append(0, steps.cumsum()) * _SIXTEENTH
    old = np.append(ticks, max(score.end_tick, ticks[-1] + 1))
    new = np.append(grid[fresh.cumsum() - 1], grid[-1])
    return retime(
        score,
        lambda tick: np.rint(np.interp(tick, old, new)).astype(np.int64),
        ticks_per_quarter=4 * _SIXTEENTH,
        tempos=Tempos.of((0, 15 / sixteenth)),
        meters=Meters.none(),
        pickup=0,
    )
