"""The baseline: first-order chains for each instrument, with nothing to hold them together."""

from collections.abc import Sequence

import numpy as np

from descant import limits
from descant.arranging.lineup import DEFAULT_PROGRAMS
from descant.errors import DescantError
from descant.measures.fingerprint import line
from descant.models.band.constraints import constrained_line
from descant.models.band.corpora import Corpora
from descant.models.band.grid import PERIOD, QUARTER
from descant.models.band.length import bars_in, length_and_tempo
from descant.models.band.request import Request
from descant.models.sampling import sample_weighted
from descant.options import flag
from descant.score import DRUMS, Ints, Meter, Meters, Score, Tempos, Track
from descant.text import listing

_STEPS = 12  # to a quarter
_GAP, _PITCH, _VELOCITY, _TEMPO = range(4)  # the chains
_VALUES = 128  # that a chain may have; a tempo is counted in steps of two
_SHAPE = (DRUMS + 1, 4, _VALUES, _VALUES)  # a move's program, chain, value left and value reached
_ONSETS_COUNTED = 200  # of each track
_VELOCITY_STEP = 4
_DEFAULT_SECONDS = 150
_UNHONOURED = ("key", "form", "chords", "avoid", "pairings", "loop", "mood", "energy", "intensity")


def moves_of(score: Score) -> Ints:
    """The moves of each chain in `score`, as flat indexes into `_SHAPE`."""
    tempos = score.tempos.bpm[score.tempos.row_at(score.barlines[::PERIOD])]
    chains = [(0, _TEMPO, np.append(tempos, tempos[0]).clip(50, 220).astype(np.int64) // 2)]
    for track in score.tracks:
        ticks, tops = (c[:_ONSETS_COUNTED] for c in line(track, score.ticks_per_quarter))
        program = DRUMS if track.is_drum else track.program
        steps = np.rint((ticks[1:] - ticks[:-1]) * _STEPS / score.ticks_per_quarter).astype(
            np.int64
        )
        loudness = track.velocity[track.start.searchsorted(ticks)] | (_VELOCITY_STEP - 1)
        if len(tops) > 2:
            gaps = np.minimum(np.maximum(steps, 2), 8 * _STEPS)
            chains += [
                (program, _GAP, gaps),
                (program, _PITCH, tops),
                (program, _VELOCITY, loudness),
            ]
    table = np.repeat(
        [program * 4 + chain for program, chain, _ in chains], [len(v) - 1 for *_, v in chains]
    )
    left = np.concatenate([values[:-1] for *_, values in chains])
    reached = np.concatenate([values[1:] for *_, values in chains])
    return np.asarray((table * _VALUES + left) * _VALUES + reached, np.int32)


def count_moves(moves: Sequence[Ints]) -> Ints:
    """The distinct `moves` and how often each was made: (2, moves)."""
    return np.array(np.unique(np.concatenate(moves), return_counts=True), np.int32)


class _Chains:
    """The counted moves of some styles."""

    def __init__(self, counted: Ints, temperature: float, rng: np.random.Generator) -> None:
        self.program, self.chain, self.left, self.reached = np.unravel_index(counted[0], _SHAPE)
        self.counts, self.temperature, self.rng = counted[1], temperature, rng

    def walk(self, program: int, chain: int, count: int) -> Ints:
        """`count` values, from the chain of the nearest program that has one."""
        distance = np.abs(self.program - program) + 1000 * (
            (self.program == DRUMS) != (program == DRUMS)
        )
        distance[self.chain != chain] = 10**6
        rows = distance == distance.min()
        moves = np.zeros((_VALUES, _VALUES))
        np.add.at(moves, (self.left[rows], self.reached[rows]), self.counts[rows])
        usual = moves.sum(axis=0)
        moves[~moves.any(axis=1)] = usual
        cumulative = ((moves / moves.max(axis=1, keepdims=True)) ** (1 / self.temperature)).cumsum(
            axis=1
        )
        drawn = [sample_weighted(usual, self.rng)]
        for chance in self.rng.random(count - 1):
            row = cumulative[drawn[-1]]
            drawn.append(int(row.searchsorted(chance * row[-1], side="right")))
        return np.array(drawn)

    def common_programs(self) -> list[int]:
        """Four to eight instruments, by how much they play, and no two of one family."""
        pitches = self.chain == _PITCH
        counts = np.bincount(self.program[pitches], self.counts[pitches], DRUMS + 1).astype(float)
        programs = []
        for _ in range(self.rng.integers(4, limits.BAND_PLAYERS + 1)):
            if counts.any():
                programs.append(sample_weighted(counts, self.rng))
                counts[np.arange(DRUMS + 1) // 8 == programs[-1] // 8] = 0
        return programs


def write_free(
    request: Request, style: str | None, corpora: Corpora, rng: np.random.Generator
) -> Score:
    """Up to eight varied instruments, each wandering by itself, over a wandering tempo.

    It draws on the songs of `style`, or on all where the model has learned no such style.
    """
    options = request.options
    given = [name for name in _UNHONOURED if getattr(options, name) is not None]
    if asked := [flag(name) for name in given if getattr(options, name) is not False]:
        raise DescantError(f"--free cannot honour {listing(asked)}. Leave one out.")
    chains = _Chains(corpora.free_moves(style), options.temperature, rng)
    meter = request.meter or Meter(4, 4)
    bars, tempo = length_and_tempo(options, meter, 2.0 * chains.walk(0, _TEMPO, 1)[0], PERIOD)
    bars = bars or int(np.clip(bars_in(_DEFAULT_SECONDS, tempo, meter), 4, limits.GENERATED_BARS))
    bar_ticks, step = meter.bar_length(QUARTER), QUARTER // _STEPS
    end = bars * bar_ticks

    players = request.players or ()
    programs = [DEFAULT_PROGRAMS[str(p.role)] if p.program is None else p.program for p in players]
    tracks = []
    for program in programs or chains.common_programs():
        gaps = step * chains.walk(program, _GAP, end // (2 * step) + 1).clip(2)
        start = gaps.cumsum() - gaps
        start, gaps = start[start < end], gaps[start < end]
        pitch, velocity = (chains.walk(program, chain, len(start)) for chain in (_PITCH, _VELOCITY))
        notes = (start, np.minimum(start + gaps, end), pitch, velocity)
        track = Track(*notes, program=program % DRUMS, is_drum=program == DRUMS)
        tracks.append(
            track if track.is_drum else constrained_line(track, corpora.guard, request.avoid)
        )

    tempos = Tempos.of((0, tempo))
    if not (options.tempo or options.seconds):
        ticks = np.arange(0, end, PERIOD * bar_ticks)
        tempos = Tempos(ticks, 2.0 * chains.walk(0, _TEMPO, len(ticks)))
    return Score(
        tuple(tracks),
        ticks_per_quarter=QUARTER,
        tempos=tempos,
        meters=Meters.of((0, *meter)),
        end_tick=max(end, round((options.seconds or 0) * tempo / 60 * QUARTER)),
        exact_length=bool(options.seconds),
    )
