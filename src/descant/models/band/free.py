"""The baseline: first-order chains for each instrument, with nothing to hold them together."""

import numpy as np

from descant import limits
from descant.errors import DescantError
from descant.measures.copy_guard import CopyGuard
from descant.models.band.brief import Brief
from descant.models.band.form import length_and_tempo
from descant.models.band.grid import STEPS, TICKS, Meter
from descant.models.band.library import Library
from descant.models.band.rules import lawful
from descant.models.chain.backoff import Chain, contexts
from descant.models.sampling import sample
from descant.options import flag
from descant.score import DRUMS, Ints, Meters, Score, Tempos, Track, parse_instrument
from descant.text import listing

_SYMBOLS = 1024
_MOST_PASSAGES = 400


def write_free(library: Library, guard: CopyGuard, brief: Brief, rng: np.random.Generator) -> Score:
    """Up to eight varied instruments, each wandering by itself, over a wandering tempo."""
    options, table = brief.options, library.passages
    asked = [
        n for n in ("key", "form", "chords", "avoid", "pairings", "loop") if getattr(options, n)
    ]
    if asked:
        raise DescantError(f"--free cannot honour {listing(map(flag, asked))}. Leave one out.")
    usable = np.ones(len(table.song), bool) if brief.style is None else table.style == brief.style
    songs = np.unique(table.song[usable])
    meter = brief.meter or Meter(4, 4)
    first_tempo = float(np.clip(round(library.songs.tempo[rng.choice(songs)]), 50, 220))
    bars, tempo = length_and_tempo(brief, meter, first_tempo, rng)
    assert bars
    steps = bars * meter.bar

    def walk(values: Ints, count: int) -> list[int]:
        chain = Chain.count(contexts([], [np.roll(values, 1)]), values, _SYMBOLS, smoothing=1e-6)
        totals: dict[int, np.ndarray] = {}
        drawn = [int(rng.choice(values))]
        for chance in rng.random(count):
            if (last := drawn[-1]) not in totals:
                chances = chain.probabilities(contexts([], [last])) ** (1 / options.temperature)
                totals[last] = (chances * np.isin(range(_SYMBOLS), values)).cumsum()
            drawn.append(int(totals[last].searchsorted(chance * totals[last][-1], "right")))
        return drawn[1:]

    tracks = []
    for program in _programs(table.program[usable], brief, rng):
        distance = (
            np.abs(table.program - program)
            + 200 * ~usable
            + 1000 * ((table.program == DRUMS) != (program == DRUMS))
        )
        passages = rng.permutation((distance == distance.min()).nonzero()[0])[:_MOST_PASSAGES]
        onsets = library.onsets(passages)
        gaps = np.array(walk(onsets.gap, 2 * steps // int(np.median(onsets.gap)) + 16))
        start = gaps.cumsum() - gaps
        start, gaps = start[start < steps], gaps[start < steps]
        pitch, velocity = (walk(column, len(start)) for column in (onsets.top, onsets.velocity))
        end = np.minimum(start + gaps, steps)
        track = Track(
            start * TICKS, end * TICKS, np.array(pitch), np.array(velocity),
            program=program % DRUMS, is_drum=program == DRUMS,
        )  # fmt: skip
        tracks.append(track if track.is_drum else lawful(track, guard, brief.avoid))

    tempos = Tempos.of((0, tempo))
    if not (options.tempo or options.seconds):
        sections = library.sections
        times = np.cumsum(
            walk(library.forms.bars.clip(1) if len(library.forms.bars) else sections.bars, bars)
        )
        values = np.array(walk(sections.tempo.clip(50, 200), bars)) * tempo / 100
        tempos = Tempos.chained([tempos, Tempos(times * meter.bar * TICKS, values)[times < bars]])
    return Score(
        tuple(tracks),
        ticks_per_quarter=STEPS * TICKS,
        tempos=tempos,
        meters=Meters.of((0, meter.numerator, meter.denominator)),
        end_tick=max(steps * TICKS, round((options.seconds or 0) * tempo / 60 * STEPS * TICKS)),
    )


def _programs(known: Ints, brief: Brief, rng: np.random.Generator) -> list[int]:
    """The user's instruments, or common ones, no two of one family."""
    if brief.instruments:
        return [parse_instrument(name) for name, _ in brief.instruments]
    counts = np.bincount(known, minlength=DRUMS + 1)
    programs = []
    for _ in range(rng.integers(4, limits.BAND_PLAYERS + 1)):
        if counts.any():
            programs.append(sample(np.log(counts + 1e-9), rng, allowed=counts > 0))
            counts[np.arange(DRUMS + 1) // 8 == programs[-1] // 8] = 0
    return programs
