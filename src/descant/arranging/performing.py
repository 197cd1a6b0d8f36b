"""From plain notes to a performance: dynamics, timing, strums, pedal, swells and bends."""

import numpy as np

from descant.arranging.context import Context
from descant.arranging.instrumentation import Player
from descant.arranging.patterns import EIGHTH, QUARTER, SIXTEENTH
from descant.score import EXPRESSION, PEDAL, Controls, Floats, Ints, Score, Tempos, Track, Values
from descant.score import general_midi as gm
from descant.theory.playability import with_breaths, within_drummers_limbs

_LEVEL_DYNAMICS = np.array([0, 0.82, 0.9, 0.98, 1.05])  # factors on the velocities, by level
_CLIMAX_DYNAMICS = 1.04
_VELOCITY_NOISE = 0.8  # standard deviation, for each tick of the style's looseness
_LATEST = 14  # ticks off the beat; past this, notation would print another rhythm
_RELEASE = 12  # ticks between a note and the next of the same player
_PEDAL_CHANGE = 40  # ticks after a new chord at which the pedal goes down again
_SWELLING = (*gm.SOLO_STRINGS, 44, *gm.PADS[:7], *gm.WINDS, *gm.ACCORDIONS)
_SWELL_SECONDS = 0.9  # shorter notes have no time to
# A swell: the share of the note's length, and the expression there.
_SWELL = np.array([(0, 104), (0.12, 111), (0.25, 118), (0.4, 124), (0.55, 127), (0.75, 122),
                   (0.9, 114)])  # fmt: skip
_BEND_RANGE = 2  # semitones, as General MIDI starts
_BEND_TICKS, _SLIDE_TICKS, _BEND_STEPS = 110, 50, 6
_BEND_CHANCE = 0.45
_RITARDANDO = (0.96, 0.91, 0.85, 0.78)  # factors on the tempo, over the last bar before the close


def perform_part(
    player: Player,
    track: Track,
    delays: Ints,
    score: Score,
    context: Context,
    rng: np.random.Generator,
) -> Track:
    """`track` as `player` would play it in `score`. `delays` are the ticks into each strum."""
    style, part = context.style, player.part
    velocity = track.velocity * _dynamics(track.start, context) + style.dynamics
    velocity += rng.normal(0, _VELOCITY_NOISE * style.looseness, len(track))
    onsets, onset_of_note = np.unique(track.start, return_inverse=True)
    offsets = rng.normal(part.lag, style.looseness, len(onsets))[onset_of_note]
    for drum, lag in part.timing:
        offsets[track.pitch == drum] += lag
    offsets = np.rint(offsets).clip(-_LATEST, _LATEST).astype(np.int64)
    # Nobody is early for a chord, or for a bar: the note would fall under the one before.
    boundaries = np.concatenate([score.chords.tick, score.barlines])
    offsets = np.where(np.isin(track.start, boundaries), np.abs(offsets), offsets)
    start = track.start + offsets + delays
    end = start + track.duration if track.is_drum else track.end - _RELEASE
    # Swing can carry a note just past a chord that comes between two eighths.
    changes = np.append(0, score.chords.tick)
    latest = changes[changes.searchsorted(end, side="right") - 1]
    end = np.where((start < latest) & (end - latest < SIXTEENTH), latest, end)
    end = np.maximum(np.minimum(end, score.end_tick), start + 1)
    played = track.with_notes(start, end, track.pitch, np.rint(velocity).clip(1, 127))
    played = played.replace(
        end=np.maximum(np.minimum(played.end, played.next_strike()), played.start + 1)
    )
    if track.is_drum:
        return within_drummers_limbs(played, QUARTER)
    if player.program in gm.WINDS:
        played = with_breaths(played, score)
    if part.pedal and player.program in gm.PIANOS[:6]:
        played = played.replace(controls=_pedal(played, score))
    return _expressive(played, score, rng, bends=player.role == "counter")


def perform_melody(
    melody: Track, score: Score, context: Context, rng: np.random.Generator
) -> Track:
    """`melody`, with its timing and accents as they are, growing with the band."""
    accents = melody.velocity / max(float(np.median(melody.velocity)), 1)
    velocity = (
        96 * accents.clip(0.7, 1.2) * _dynamics(melody.start, context) + context.style.dynamics
    )
    played = melody.replace(velocity=np.rint(velocity).clip(1, 127).astype(np.int64))
    return _expressive(played, score, rng, bends=True)


def ritardando(score: Score, close: int) -> Tempos:
    """The tempos of `score`, slowing through the bar before tick `close`."""
    start = int(score.barlines[max(int(score.barlines.searchsorted(close)) - 1, 0)])
    tempo = score.tempos.bpm[score.tempos.row_at(start)]
    ticks = np.linspace(start, close, len(_RITARDANDO), endpoint=False).astype(np.int64)
    slowing = Tempos(ticks, np.round(tempo * np.array(_RITARDANDO), 1))
    return Tempos.chained([score.tempos.between(0, start), slowing])


def _dynamics(ticks: Ints, context: Context) -> Floats:
    """The factor on the velocity at each of `ticks`."""
    starts = np.array([bar.start for bar in context.bars])
    factors = _LEVEL_DYNAMICS[[bar.level for bar in context.bars]]
    factors = factors * np.where([bar.climax for bar in context.bars], _CLIMAX_DYNAMICS, 1)
    return np.asarray(factors[(starts.searchsorted(ticks, side="right") - 1).clip(0)])


def _pedal(track: Track, score: Score) -> Controls:
    """Legato pedalling: up with each new chord or bar, and down again just after."""
    changes = np.union1d(score.chords.tick, score.barlines[:-1])
    # A chord that is struck an eighth early takes the pedal with it.
    first = track.start.searchsorted(changes - EIGHTH - QUARTER // 6).clip(max=len(track) - 1)
    early = (track.start[first] < changes) & (track.end[first] > changes)
    changes = np.unique(np.where(early, track.start[first], changes))
    ends = np.append(changes[1:], score.end_tick)
    struck = track.start.searchsorted(ends) > track.start.searchsorted(changes)
    has_chord = score.chords.text[score.chords.row_at(ends - EIGHTH - 1).clip(0)] != "N.C."
    down = changes[struck & has_chord & (ends - changes > 2 * _PEDAL_CHANGE)]
    up = ends[changes.searchsorted(down)]
    ticks = np.concatenate([up, down + _PEDAL_CHANGE])
    return Controls(ticks, np.full(len(ticks), PEDAL), np.repeat([0, 127], len(down)))


def _expressive(track: Track, score: Score, rng: np.random.Generator, *, bends: bool) -> Track:
    if track.program in _SWELLING:
        return track.replace(controls=Controls.chained([track.controls, _swells(track, score)]))
    if bends and track.program in gm.ELECTRIC_GUITARS and len(track) > 1:
        return track.replace(bends=_bends(track, rng))
    return track


def _swells(track: Track, score: Score) -> Controls:
    """Expression that rises and falls within each long note or chord."""
    starts, first = np.unique(track.start, return_index=True)
    ends = np.minimum(np.maximum.reduceat(track.end, first), np.append(starts[1:], score.end_tick))
    is_long = score.to_seconds(ends) - score.to_seconds(starts) >= _SWELL_SECONDS
    shares, values = _SWELL.T
    ticks = starts[is_long, None] + np.rint(
        np.outer((ends - starts)[is_long], shares)
    )  # (notes, 7)
    after_long = starts[1:][is_long[:-1] & ~is_long[1:]]
    all_ticks = np.concatenate([ticks.ravel(), after_long])
    all_values = np.concatenate([np.tile(values, len(ticks)), np.full(len(after_long), 120)])
    return Controls(all_ticks, np.full(len(all_ticks), EXPRESSION), all_values)


def _bends(track: Track, rng: np.random.Generator) -> Values:
    """Bends up into some long notes that a step leads to, and slides into those after a leap."""
    rise = np.diff(track.pitch)
    alone = track.start[1:] >= track.end[:-1]
    chosen = (track.duration[1:] >= QUARTER) & (rise > 0) & alone
    chosen &= rng.random(len(rise)) < _BEND_CHANCE
    rise, start = rise[chosen], track.start[1:][chosen]
    depth = np.where(rise <= _BEND_RANGE, rise, 1)  # semitones
    length = np.where(rise <= _BEND_RANGE, _BEND_TICKS, _SLIDE_TICKS)
    progress = np.linspace(0, 1, _BEND_STEPS)
    ticks = start[:, None] + np.rint(np.outer(length, progress))
    values = -np.outer(depth, (1 - progress) ** 2) * 8192 / _BEND_RANGE
    return Values(ticks.ravel(), np.rint(values).ravel())
