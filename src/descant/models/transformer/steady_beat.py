"""The real beat of a song that keeps strict time at another tempo than its barlines have."""

import math
from dataclasses import dataclass

import numpy as np

from descant.score import Floats, Ints, Meters, Score, Tempos, retime
from descant.score import general_midi as gm

_SECONDS = 40  # from the end of the song, in which the beat is looked for
_FEWEST_ONSETS = 24
_TATUM_RATES = 2.5, 14.0  # a second; the tatum is the shortest step that the notes share
_STEADY = 0.6  # the least phase locking of the onsets to it; rubato has far less
_TOLERANCE = 0.2  # tatums; a note that is further off has no say in the exact tempo
_NEARLY = 0.9  # a slower tatum wins with this share of the best locking
# Tatums a quarter and quarters a bar, each with a cost in shares of repeated notes.
_DIVISIONS = {(4, 4): 0.0, (2, 4): 0.0, (3, 4): 0.05, (4, 3): 0.05, (2, 3): 0.05, (6, 4): 0.1}
_USUAL_TEMPO, _TEMPO_COST = 125, 0.5  # the cost is for twice or half that tempo
_OPENING_GAIN = 1.5  # most songs start on a downbeat
_RESOLUTION, _FINEST_RESOLUTION = 480, 32_640


@dataclass(frozen=True)
class SteadyBeat:
    """A bar of `quarters` beats, each `quarter_ticks` long, with a downbeat at tick `origin`."""

    origin: float
    quarter_ticks: float
    quarters: int
    tempo: float

    @property
    def resolution(self) -> int:
        """The ticks a quarter of `rebarred`: no fewer than before, so that no tick is lost."""
        return _RESOLUTION * math.ceil(self.quarter_ticks / _RESOLUTION)

    def forward(self, ticks: Ints) -> Ints:
        """The song's `ticks` in the `rebarred` one."""
        exact = (ticks - self.origin) * self.resolution / self.quarter_ticks
        return np.asarray(np.rint(exact).astype(np.int64))

    def back(self, ticks: Ints) -> Ints:
        """The inverse of `forward`."""
        exact = ticks * self.quarter_ticks / self.resolution + self.origin
        return np.asarray(np.rint(exact).astype(np.int64).clip(0))

    def rebarred(self, score: Score) -> Score:
        """`score` with its barlines on this beat."""
        frame = {"tempos": Tempos.of((0, self.tempo)), "meters": Meters.of((0, self.quarters, 4))}
        return retime(score, self.forward, ticks_per_quarter=self.resolution, pickup=0, **frame)

    def restored(self, score: Score, like: Score) -> Score:
        """A `rebarred` score with the ticks, bars and tempos of `like` again."""
        names = "ticks_per_quarter", "tempos", "meters", "pickup", "end_tick"
        return retime(score, self.back, **{name: getattr(like, name) for name in names})


def find_steady_beat(score: Score) -> SteadyBeat | None:
    """The beat of the last bars of `score`, which has notes, or None if they keep none."""
    whole = score.all_notes()
    seconds = score.to_seconds(whole[:, 0])
    is_recent = seconds >= seconds[-1] - _SECONDS
    notes, duration = whole[is_recent], np.ptp(seconds[is_recent])
    ticks, counts = np.unique(notes[:, 0], return_counts=True)
    if len(ticks) < _FEWEST_ONSETS or duration < 1:
        return None
    ticks_a_second = np.ptp(ticks) / duration
    rates = np.arange(*_TATUM_RATES, 1 / (8 * duration)) / ticks_a_second
    locking = np.exp(2j * np.pi * rates[:, None] * ticks) @ counts / len(notes)
    strength = np.abs(locking)
    if strength.max() < _STEADY:
        return None
    slowest = int((strength >= _NEARLY * strength.max()).argmax())
    best = slowest + int(strength[slowest : slowest + 8].argmax())
    exact = notes[:, 0] * rates[best] - np.angle(locking[best]) / (2 * np.pi)
    tatums = np.rint(exact).astype(np.int64)
    on_time = np.abs(exact - tatums) < _TOLERANCE
    if len(np.unique(tatums[on_time])) < _FEWEST_ONSETS // 2:
        return None
    tatum_ticks, zero = np.polyfit(tatums[on_time], notes[on_time, 0], 1).tolist()

    def tempo(division: tuple[int, int]) -> float:
        return float(60 * ticks_a_second / (division[0] * tatum_ticks))

    def cost(division: tuple[int, int]) -> float:
        repeated = _repeated_share(notes, tatums, math.prod(division))
        unusual = _TEMPO_COST * math.log2(tempo(division) / _USUAL_TEMPO) ** 2
        return _DIVISIONS[division] + unusual - repeated

    a_quarter, quarters = division = min(_DIVISIONS, key=cost)
    a_bar = a_quarter * quarters
    accents = np.bincount(tatums % a_bar, _accents(score, notes, a_quarter * tatum_ticks), a_bar)
    accents[round((whole[0, 0] - zero) / tatum_ticks) % a_bar] *= _OPENING_GAIN
    downbeat = zero + int(accents.argmax()) * tatum_ticks
    origin = -(-downbeat % (a_bar * tatum_ticks))  # the last downbeat up to tick 0
    beat = SteadyBeat(origin, a_quarter * tatum_ticks, quarters, tempo(division))
    return beat if beat.resolution <= _FINEST_RESOLUTION else None


def _repeated_share(notes: Ints, tatums: Ints, lag: int) -> float:
    """The mean share of `notes` that their track plays again one `lag` later, and two."""
    codes = (tatums * 128 + notes[:, 2]) * (notes[:, 4].max() + 1) + notes[:, 4]
    shift = lag * 128 * (notes[:, 4].max() + 1)
    return float(np.mean([np.isin(codes + times * shift, codes) for times in (1, 2)]))


def _accents(score: Score, notes: Ints, quarter_ticks: float) -> Floats:
    """How much each of `notes` suggests a downbeat: its length, or that it is a kick or crash."""
    is_drum = np.array([track.is_drum for track in score.tracks])[notes[:, 4]]
    lengths = ((notes[:, 1] - notes[:, 0]) / quarter_ticks).clip(0.25, 4)
    return np.where(is_drum, np.isin(notes[:, 2], (*gm.KICKS, *gm.CRASHES)), lengths)
