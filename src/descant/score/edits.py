"""Edits of a score. Each returns a new one."""

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from descant.errors import DescantError
from descant.score.chord import chord_or_none
from descant.score.columns import Controls, Events, Ints, Keys, Tempos, Texts
from descant.score.controllers import PARAMETERS, PEDAL, RESET
from descant.score.key import Key, pitch_name
from descant.score.marks import ALL_NOTES, DYNAMICS, Marks, Repeats, Strings
from descant.score.score import Score
from descant.score.track import Track

E = TypeVar("E", bound=Events)


def transpose(score: Score, semitones: int) -> Score:
    """Return `score` moved up or down in pitch, key signatures and chord symbols included.

    Drums stay put, because their pitch chooses an instrument.

    >>> transpose(Score([Track.of([(0, 480, 60, 80)])]), 2).tracks[0].pitch.tolist()
    [62]
    """
    keys = [(tick, Key(sharps, minor).transposed(semitones)) for tick, sharps, minor in score.keys]
    key = keys[0][1] if keys else None
    symbols = [
        chord.transposed(semitones).symbol(key) if (chord := chord_or_none(text)) else text
        for text in score.chords.text
    ]
    return score.replace(
        tracks=[t if t.is_drum else _shifted(t, semitones) for t in score.tracks],
        keys=Keys.of(*((tick, key.sharps, key.minor) for tick, key in keys)),
        chords=Texts(score.chords.tick, symbols),
    )


def _shifted(track: Track, semitones: int) -> Track:
    for pitch in (track.pitch.min(), track.pitch.max()) if len(track) else ():
        if not 0 <= int(pitch) + semitones <= 127:
            raise DescantError(
                f"moving {track.label} by {semitones} semitones takes its {pitch_name(pitch)} "
                "outside MIDI's range. Transpose by less."
            )
    tick, pitch, value = track.key_pressure.columns
    pressure = Controls(tick, (pitch + semitones).clip(0, 127), value)
    tick, pitch, end, text = track.marks.columns
    moved = np.where(pitch == ALL_NOTES, pitch, (pitch + semitones).clip(0, 127))
    strings = track.strings
    return track.replace(
        pitch=track.pitch + semitones,
        key_pressure=pressure,
        marks=Marks(tick, moved, end, text),
        strings=Strings(strings.tick, (strings.pitch + semitones).clip(0, 127), strings.string),
    )


def retime(score: Score, move: Callable[[Ints], Ints], **changes: Any) -> Score:
    """Return `score` with everything at `move(tick)`. `move` must keep ticks in order."""
    pickup, end_tick = move(np.array([score.pickup, score.end_tick])).tolist()
    moved = {
        "tracks": [retime_track(track, move) for track in score.tracks],
        "pickup": pickup if score.pickup else 0,
        "end_tick": end_tick,
        **{name: table.retimed(move) for name, table in score.events.items()},
    }
    return score.replace(**moved | changes)


def retime_track(track: Track, move: Callable[[Ints], Ints]) -> Track:
    """`retime` for one track."""
    start = move(track.start)
    return track.replace(
        start=start,
        end=np.maximum(move(track.end), start + (track.duration > 0)),
        fermatas=tuple(move(np.array(track.fermatas, np.int64)).tolist()),
        **{name: table.retimed(move) for name, table in track.events.items()},
    )


def rescale(score: Score, ticks_per_quarter: int) -> Score:
    """Return `score` at another resolution. Ticks are rounded, and no note vanishes."""
    old, new = score.ticks_per_quarter, ticks_per_quarter
    if old == new:
        return score
    return retime(score, lambda tick: (tick * new + old // 2) // old, ticks_per_quarter=new)


def stretch(score: Score, factor: float) -> Score:
    """Return `score` lasting `factor` times as long. The tempos change, and the bars stay."""
    if not 0 < factor < math.inf:
        raise DescantError(f"cannot stretch by {factor}. Give a factor above zero.")
    return score.replace(tempos=Tempos(score.tempos.tick, score.tempos.bpm / factor))


def quantize(score: Score, steps: int | Sequence[int] = (4, 3)) -> Score:
    """Return `score` with notes moved to the nearest point of grids of `steps` to a quarter.

    The default takes sixteenths and eighth-note triplets. No note vanishes: the shortest last
    one step. Lyrics and marks move with their notes. The resolution is raised if it cannot
    hold the grids.

    >>> quantize(Score([Track.of([(5, 150, 60, 80), (165, 470, 62, 80)])])).tracks[0].end.tolist()
    [160, 480]
    """
    grids = np.atleast_1d(steps)
    if not len(grids) or grids.min() < 1:
        raise DescantError(f"cannot quantize to {steps} steps a quarter. Give 1 or more.")
    score = rescale(score, math.lcm(score.ticks_per_quarter, *grids.tolist()))
    size = (score.ticks_per_quarter // grids)[:, None]
    phase = -score.pickup % score.ticks_per_quarter

    def snap(ticks: Ints) -> Ints:
        near = (ticks + phase + size // 2) // size * size - phase
        best = np.abs(near - ticks).argmin(axis=0)
        return np.asarray(np.maximum(near[best, np.arange(len(ticks))], 0))

    def snapped(track: Track) -> Track:
        start, end = snap(track.start), snap(track.end)
        return track.replace(
            start=start,
            end=np.where(end > start, end, snap(start + size.min())),
            lyrics=track.lyrics.retimed(snap),
            verses=track.verses.retimed(snap),
            marks=track.marks.retimed(snap),
            strings=track.strings.retimed(snap),
            fermatas=tuple(snap(np.array(track.fermatas, np.int64)).tolist()),
        )

    end_tick = int(snap(np.array([score.end_tick]))[0])
    return score.replace(tracks=[snapped(track) for track in score.tracks], end_tick=end_tick)


def apply_pedal(score: Score) -> Score:
    """Return `score` with the sustain pedal turned into longer notes, and its events gone.

    A held note ends when the pedal comes up or its pitch is struck again. A note released on
    the very tick of a press is not caught.
    """
    return score.replace(tracks=[_sustained(track) for track in score.tracks])


def _sustained(track: Track) -> Track:
    down, up = track.pedals.T
    if track.is_drum or not len(down):
        return track
    release = np.append(0, up)[down.searchsorted(track.end)]
    return track.replace(
        end=np.maximum(track.end, np.minimum(release, track.next_strike())),
        controls=track.controls[track.controls.number != PEDAL],
    )


def cut(score: Score, start: int, end: int) -> Score:
    """Return the ticks from `start` up to `end` as a score that sounds as they did in place.

    Notes that sound across either edge are shortened, and tempo, meter, key, instruments and
    controllers start as they stood. The texts at tick 0, such as the composer, stay. A cut inside
    a bar starts with a pickup.
    """
    if not 0 <= start < end:
        raise DescantError(f"cannot cut from tick {start} to {end}. The start must come first.")
    lines = score.barlines_to(start + 1)
    whole_first_bar = lines[-2] == start and start >= score.pickup
    states = ("tempos", "meters", "keys", "chords", "swing")
    tables: dict[str, Any] = {
        name: _window(table, start, end, carry=name in states)
        for name, table in score.events.items()
    }
    tables["sysex"] = score.sysex.between(0, end).retimed(lambda t: np.maximum(t - start, 0))
    tables["repeats"] = _whole_passes(tables["repeats"], end - start)
    if start and len(score.texts):
        tables["texts"] = Texts.chained([score.texts.between(0, 1), tables["texts"]])
    next_meter = score.meters.tick[score.meters.tick > start].min(initial=lines[-1])
    return score.replace(
        tracks=[_cut_track(track, start, end) for track in score.tracks],
        pickup=0 if whole_first_bar else int(next_meter) - start,
        end_tick=max(min(end, score.end_tick) - start, 0),
        loop=False,
        exact_length=False,
        **tables,
    )


def _window(table: E, start: int, end: int, *, carry: bool) -> E:
    """The rows from `start` to `end`, moved to zero; with `carry`, led by the row in force."""
    if not len(table):
        return table
    if carry and (row := table.row_at(start)) >= 0:
        table = table[row:].between(0, end)
    else:
        table = table.between(start, end)
    return table.retimed(lambda tick: np.maximum(tick - start, 0))


def _whole_passes(repeats: Repeats, end: int) -> Repeats:
    return repeats[repeats.end <= end] if len(repeats) else repeats


def _cut_marks(marks: Marks, start: int, end: int) -> Marks:
    """The marks from `start` to `end`, led by the dynamic in force. Spans stop at the edges."""
    if not len(marks):
        return marks
    rows = marks[(marks.tick < end) & ((marks.tick >= start) | (marks.end > start))]
    dynamics = marks.named(*DYNAMICS)
    if (row := dynamics.row_at(start)) >= 0 and dynamics.tick[row] < start:
        rows = Marks.chained([dynamics[row : row + 1], rows])
    return rows.retimed(lambda tick: tick.clip(start, end) - start)


def _cut_track(track: Track, start: int, end: int) -> Track:
    ringing = (track.end > start) & (not track.is_drum)
    kept = track.select((track.start < end) & ((track.start >= start) | ringing))
    controls = track.controls.between(0, end)
    latest = len(before := controls.between(0, start)) - 1
    needed = (controls.tick >= start) | np.equal.outer(PARAMETERS, controls.number).any(axis=0)
    needed[latest - np.unique(before.number[::-1], return_index=True)[1]] = True
    reset = int(before.tick[before.number == RESET].max(initial=0))
    programs = np.append(track.program, track.program_changes.value)
    return kept.replace(
        start=np.maximum(kept.start - start, 0),
        end=np.minimum(kept.end, end) - start,
        program=int(programs[track.program_changes.row_at(start) + 1]),
        program_changes=_window(
            track.program_changes.between(start + 1, end), start, end, carry=False
        ),
        controls=controls[needed].retimed(lambda tick: np.maximum(tick - start, 0)),
        bends=_window(track.bends.between(reset, end), start, end, carry=True),
        pressure=_window(track.pressure.between(reset, end), start, end, carry=True),
        key_pressure=_window(track.key_pressure, start, end, carry=False),
        lyrics=_window(track.lyrics, start, end, carry=False),
        verses=_window(track.verses, start, end, carry=False),
        marks=_cut_marks(track.marks, start, end),
        strings=_window(track.strings, start, end, carry=False),
        fermatas=tuple(tick - start for tick in track.fermatas if start <= tick < end),
    )
