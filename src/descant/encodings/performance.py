"""Performance RNN's events, with note-seq's ids (Oore, Simon, Dieleman, Eck and Simonyan, 2018)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import numpy as np

from descant.encodings import events
from descant.encodings.base import Decoded
from descant.encodings.metadata import Metadata, TrackInfo, instrument_of, tracks_of
from descant.encodings.steps import NONE, Array, Groups, Notes, count, firsts, gather, ordered
from descant.encodings.tokens import PITCHES, EventEncoding
from descant.options import Help
from descant.score import (
    DRUMS,
    PEDAL,
    Controls,
    Ints,
    Key,
    Keys,
    Score,
    Tempos,
    Track,
    Values,
    rescale,
)  # fmt: skip

ON, OFF, SHIFT, VELOCITY, INSTRUMENT, TEMPO, KEY, METER, BEND, CONTROL, VALUE = range(11)
RATE = 100  # steps a second, and the longest shift
_UNSTATED_VELOCITY = 100
_KEYS = [Key(sharps, minor) for minor in (False, True) for sharps in range(-7, 8)]
_PARTS = [TrackInfo.of(instrument) for instrument in range(DRUMS + 1)]
_NEVER = 2**39
_BITS = 30


@dataclass(frozen=True)
class Options:
    """The options of `performance`."""

    extended: Annotated[
        bool, Help("Add events for tempo, key, meter, instrument, controllers and pitch bend.")
    ] = False


class Performance(EventEncoding):
    """Note on, note off, time shift and velocity, on the clock and with all tracks merged.

    An off needs an earlier on of its pitch. A velocity or an instrument holds until the next, and
    a controller is followed by its value.
    """

    declaration = Options
    in_seconds = True
    dtype = np.int16

    def __init__(self, name: str, options: Any) -> None:
        super().__init__(name, options)
        more = ("tempo", "meter", "instruments", "controllers") if options.extended else ()
        self.holds = frozenset(["velocity", *more])

    def words(self) -> Sequence[Sequence[str]]:
        plain = [
            [f"on:{pitch}" for pitch in PITCHES],
            [f"off:{pitch}" for pitch in PITCHES],
            [f"shift:{10 * steps}ms" for steps in range(1, RATE + 1)],
            [f"velocity:{velocity}" for velocity in range(1, 128, 4)],
        ]
        if not self.options.extended:
            return plain
        return [
            *plain,
            [f"instrument:{program}" for program in (*range(DRUMS), "drums")],
            [f"tempo:{tempo}" for tempo in events.TEMPOS],
            [f"key:{key}".replace(" ", "_") for key in _KEYS],
            [f"meter:{beats}/{unit}" for beats, unit in events.METERS],
            [f"bend:{bend}" for bend in range(-8192, 8192, 128)],
            [f"control:{number}" for number in range(128)],
            [f"value:{value}" for value in range(128)],
        ]

    def to_array(self, score: Score) -> tuple[Array, Groups]:
        groups: Groups
        if self.options.extended:  # the pedal is one of the controllers
            instruments, groups = events.by_instrument(score, [*map(instrument_of, score.tracks)])
            notes = gather(score, groups)
        else:
            pitched = [
                i for i, track in enumerate(score.tracks) if len(track) and not track.is_drum
            ]
            groups = [pitched or [*range(len(score.tracks))]]
            notes = _apply_sustain(score, groups[0])
        if sum(map(len, groups)) > 1:
            notes = notes.select((notes.start << 7 | notes.pitch).argsort(kind="stable"))

        # At one step, events go in the order in which their notes started: offs before ons.
        step = np.empty((len(notes.start), 2), np.int64)
        step[:, 0] = _steps(score, notes.start)
        step[:, 1] = np.maximum(_steps(score, notes.end), step[:, 0] + 1)
        ids, before = np.empty((2, *step.shape), np.int16)
        ids[:, 0], ids[:, 1] = notes.pitch, notes.pitch + self.first[OFF]
        level = (notes.velocity - 1) >> 2
        before[:, 0], before[:, 1] = np.where(firsts(level), level + self.first[VELOCITY], -1), -1
        columns: list[Array] = [step.ravel(), before.ravel(), ids.ravel()]
        if self.options.extended:
            played = [*columns, instruments[notes.row].repeat(2)]
            changes = self._changes(score, instruments, groups)
            columns = [np.concatenate(pair) for pair in zip(changes, played, strict=True)]
        when, order = ordered(columns[0])
        row = [column.take(order) for column in columns[1:]]
        if self.options.extended:
            player = row.pop()
            theirs = (player >= 0).nonzero()[0]
            player[theirs] = np.where(firsts(player[theirs]), player[theirs], -1)
            row.insert(0, np.where(player >= 0, player + self.first[INSTRUMENT], -1))
        return events.with_waits(when, self.first[SHIFT], RATE, *row), groups

    def _changes(self, score: Score, instruments: Ints, groups: Groups) -> list[Ints]:
        """All events but notes: their steps, their one or two ids, and their instruments."""
        first, keys, meters = self.first, score.keys, score.meters
        key_ids = keys.sharps.clip(-7, 7) + 7 + 15 * keys.minor
        tables: list[tuple[Any, ...]] = [
            (score.tempos.tick, -1, events.tempo_ids(score.tempos) + first[TEMPO], -1),
            (
                np.maximum(meters.tick, score.pickup),
                -1,
                events.meter_ids(meters) + first[METER],
                -1,
            ),
            (keys.tick, -1, key_ids + first[KEY], -1),
        ]
        for instrument, group in zip(instruments, groups, strict=True):
            for track in (score.tracks[index] for index in group):
                tick, number, value = track.controls.columns
                bend = ((track.bends.value + 8192 + 64) >> 7).clip(0, 127)
                tables.append((tick, number + first[CONTROL], value + first[VALUE], instrument))
                tables.append((track.bends.tick, -1, bend + first[BEND], instrument))
        tick, *rest = np.concatenate([np.broadcast_arrays(*table) for table in tables], axis=1)
        return [_steps(score, tick), *rest]

    @cached_property
    def _advance(self) -> Ints:
        """For each id, the steps that it waits, above `_BITS` that count velocities."""
        waits = (self.values + 1) * (self.kinds == SHIFT)
        return np.asarray(waits << _BITS | (self.kinds == VELOCITY))

    def to_score(self, array: Array, metadata: Metadata) -> Decoded:
        counts = self._advance.take(array)
        levels = array.take((counts == 1).nonzero()[0]) - self.first[VELOCITY]
        counts.cumsum(out=counts)  # one pass gives both the step and the velocities so far
        last = int(counts[-1]) >> _BITS if len(counts) else 0
        keyed = (array < self.first[SHIFT]).nonzero()[0]
        ids, then, time = array.take(keyed), counts.take(keyed), metadata.time
        key = ids & 127
        if self.options.extended:
            kind, value = self.kinds.take(array), self.values.take(array)
            named = (kind == INSTRUMENT).nonzero()[0]
            player = events.forward_fill(named, value[named], np.arange(len(array)), 0)
            key = key | player[keyed] << 7
            time = _time(time, counts >> _BITS, kind, value)
        if time.tempos.bpm.min() * time.ticks_per_quarter < 60 * RATE * 2:  # ticks are too coarse
            time = rescale(time, time.ticks_per_quarter * max(9600 // time.ticks_per_quarter, 1))
        struck, end, skipped = events.pair_note_events(
            key, ids < self.first[OFF], then >> _BITS, last
        )
        key, then = key.take(struck).astype(np.int64), then.take(struck)
        start = time.to_ticks((then >> _BITS) / RATE)
        velocity = np.append(_UNSTATED_VELOCITY, levels * 4 + 1).take(then & 2**_BITS - 1)
        end = np.maximum(time.to_ticks(end / RATE), start + 1)
        notes = Notes(start, end, key & 127, velocity, key >> 7)
        if self.options.extended:
            ticks = time.to_ticks((counts >> _BITS) / RATE)
            tracks, unpaired = _decode_tracks(notes, metadata, ticks, player, kind, value)
        else:
            tracks, unpaired = tracks_of(notes, metadata.track_infos([TrackInfo()])), 0
        score = time.replace(tracks=tracks, end_tick=time.to_ticks(last / RATE))
        return Decoded(score, skipped + unpaired)


def _steps(score: Score, ticks: Ints) -> Ints:
    seconds = score.to_seconds(ticks) if len(score.tempos) > 1 else ticks * score.to_seconds(1)
    return np.asarray(seconds * RATE + 0.5).astype(np.int64)


def _decode_tracks(
    notes: Notes, metadata: Metadata, ticks: Ints, player: Ints, kind: Array, value: Ints
) -> tuple[tuple[Track, ...], int]:
    """A track an instrument, with controllers and bends, and how many tokens lack their partner."""
    notes, parts = events.without_empty_rows(notes, _PARTS)
    controls = ((kind[:-1] == CONTROL) & (kind[1:] == VALUE)).nonzero()[0]
    bends, tracks = (kind == BEND).nonzero()[0], []
    for track, part in zip(tracks_of(notes, metadata.track_infos(parts)), parts, strict=True):
        moved, bent = (at[player[at] == instrument_of(part)] for at in (controls, bends))
        tracks.append(
            track.replace(
                controls=Controls(ticks[moved], value[moved], value[moved + 1]),
                bends=Values(ticks[bent], value[bent] * 128 - 8192),
            )
        )
    return tuple(tracks), count(kind >= CONTROL) - 2 * len(controls)


def _time(time: Score, step: Ints, kind: Array, value: Ints) -> Score:
    """`time` with the stream's own tempos, meters and keys."""
    tempos, meters, keys = ((kind == each).nonzero()[0] for each in (TEMPO, METER, KEY))
    seconds = np.append(0, step[tempos]) / RATE
    bpm = np.append(time.tempos.bpm[0], value[tempos] + events.TEMPOS[0])
    quarters = np.append(0, np.cumsum(np.diff(seconds) * bpm[:-1] / 60))
    time = time.replace(tempos=Tempos(np.rint(quarters * time.ticks_per_quarter), bpm))
    # A meter starts a bar, so it goes back to the thirty-second note that the clock took it off.
    unit = time.ticks_per_quarter / 8
    lines = np.rint(np.rint(time.to_ticks(step[meters] / RATE) / unit) * unit).astype(np.int64)
    pickup = int(lines[0]) if len(lines) and lines[0] < 4 * time.ticks_per_quarter else 0
    return time.replace(
        meters=events.meters_of(np.where(lines > pickup, lines, 0), value[meters]),
        keys=Keys(time.to_ticks(step[keys] / RATE), value[keys] % 15 - 7, value[keys] >= 15),
        pickup=pickup,
    )


def _apply_sustain(score: Score, tracks: Sequence[int]) -> Notes:
    """The notes of `tracks` as one row, held as note-seq's sustain pedal holds them.

    Unlike in `apply_pedal`, a press catches a note that is released on its tick, a release wins
    over a press on the same tick, and a pedal that stays down lasts to the end of the piece.
    """
    notes = gather(score, [tracks])
    sounds, first = None, 0
    for track in (score.tracks[index] for index in tracks):
        own, first = slice(first, first + len(track)), first + len(track)
        tick, number, value = track.controls.columns
        pedal = number == PEDAL
        if track.is_drum or not (pedal & (value >= 64)).any():
            continue
        tick, down = tick[pedal], value[pedal] >= 64
        releases = np.append(tick[~down], _last_event(score) if down[-1] else 0)
        # After each move, the tick up to which a released note sounds on, or 0.
        lifts = releases[releases[:-1].searchsorted(tick)]
        holds = np.append(0, lifts * (down & (lifts > tick)))
        end = np.maximum(track.end, holds[tick.searchsorted(track.end, side="right")])
        struck = np.diff(track.start.searchsorted(tick), prepend=0, append=len(track))
        down_at_start = (holds > 0).repeat(struck)

        # Under the pedal, a strike ends every earlier note of its pitch.
        base, order = ordered(track.pitch)
        base <<= 40
        strikes = base + np.where(down_at_start, track.start, _NEVER)[order]
        cut = np.full(len(track), _NEVER)
        cut[order[:-1]] = np.minimum.accumulate(strikes[:0:-1])[::-1] - base[:-1]
        notes.end[own] = np.minimum(end, cut)
        if (doubled := cut == track.start).any():
            sounds = np.ones(len(notes.end), bool) if sounds is None else sounds
            sounds[own] = ~doubled
    return notes if sounds is None else notes.select(sounds)


def _last_event(score: Score) -> int:
    """The tick of the last release of a pitched note, or move of a pedal."""
    ends = [track.end for track in score.tracks if not track.is_drum]
    pedals = [track.controls.tick[track.controls.number == PEDAL] for track in score.tracks]
    return int(np.concatenate([NONE, *ends, *pedals]).max())
