import numpy as np

from descant import Score, Track
from descant.theory.pulse import STEP, follow_pulse


def test_a_rhythm_is_found_under_rubato_and_spread_chords():
    rng = np.random.default_rng(0)
    rhythm = np.tile([4, 2, 2, 1, 1, 1, 1, 4], 12)
    ticks = rhythm * np.linspace(115, 165, len(rhythm)) * rng.uniform(0.95, 1.05, len(rhythm))
    starts = (ticks.cumsum() - ticks).astype(int)
    rows = [(s + lag, s + 100, pitch, 80) for s in starts for lag, pitch in ((0, 48), (20, 64))]
    played = Score([Track.of(rows)])

    score = follow_pulse(played)

    assert score.tracks[0].start.tolist() == ((rhythm.cumsum() - rhythm) * STEP).repeat(2).tolist()
    assert abs(score.seconds - played.seconds) < 0.2
