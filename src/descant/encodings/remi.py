"""REMI (Huang and Yang, 2020), with instruments and meters."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from descant.encodings import events
from descant.encodings.base import Decoded, Encoded
from descant.encodings.metadata import Metadata, TrackInfo, assemble, instrument_of
from descant.encodings.options import Resolution
from descant.encodings.steps import Array, Grid, Groups, Notes, check_tokens, count, firsts, gather
from descant.encodings.tokens import PITCHES, EventEncoding
from descant.score import DRUMS, Ints, Score, Tempos

BAR, METER, POSITION, CUT, TEMPO, INSTRUMENT, PART, PITCH, VELOCITY, DURATION = range(10)
_LONGEST_BAR, _LONGEST_DURATION = 16, 8  # quarters
_PARTS = 64  # tracks of one instrument
_METER_QUARTERS = np.array([4 * beats / unit for beats, unit in events.METERS])
_COMMON_TIME = events.METERS.index((4, 4))


@dataclass(frozen=True)
class Options:
    """The options of `remi`."""

    resolution: Resolution = 24


class Remi(EventEncoding):
    """The instruments in track order, and then the bars.

    bar      := Bar [Meter] position* [Cut]
    position := Position [Tempo] (Instrument [Part] note+)*
    note     := Pitch Velocity Duration+

    `TrackInfo` tells further tracks of one instrument apart, and successive durations add up. `Cut`
    gives the length of a bar that is shorter than its meter. If the first bar is cut and the
    second states no meter, it is a pickup.
    """

    declaration = Options
    holds = frozenset(["velocity", "tempo", "meter", "instruments"])

    def words(self) -> Sequence[Sequence[str]]:
        steps = self.options.resolution
        return [
            ["Bar"],
            [f"Meter_{beats}/{unit}" for beats, unit in events.METERS],
            [f"Position_{step}" for step in range(_LONGEST_BAR * steps)],
            [f"Cut_{step}" for step in range(_LONGEST_BAR * steps)],
            [f"Tempo_{tempo}" for tempo in events.TEMPOS],
            [f"Instrument_{program}" for program in (*range(DRUMS), "drums")],
            [f"Part_{part}" for part in range(2, _PARTS + 1)],
            [f"Pitch_{pitch}" for pitch in PITCHES],
            [f"Velocity_{min(velocity, 127)}" for velocity in range(4, 129, 4)],
            [f"Duration_{step}" for step in range(1, _LONGEST_DURATION * steps + 1)],
        ]

    def _bar_steps(self, meter: Ints) -> Ints:
        """The length of a whole bar of each meter."""
        return np.asarray(np.ceil(_METER_QUARTERS[meter] * self.options.resolution), np.int64)

    def _instrument_ids(self, score: Score) -> tuple[Ints, Groups]:
        """For each row, its Instrument and Part ids (-1 for none), and its tracks."""
        seen: Counter[int] = Counter()
        rows: dict[tuple[int, int], list[int]] = {}
        for index, instrument in enumerate(map(instrument_of, score.tracks)):
            earlier = min(seen[instrument], _PARTS - 1)
            seen[instrument] += 1
            part = self.first[PART] + earlier - 1 if earlier else -1
            rows.setdefault((self.first[INSTRUMENT] + instrument, part), []).append(index)
        return np.array([*rows], np.int64).reshape(-1, 2), [*rows.values()]

    def _bars(self, grid: Grid, length: int) -> tuple[Ints, Ints, Ints]:
        """The barlines, and each bar's Meter and Cut ids (-1 for none)."""
        score = grid.score
        ids = events.meter_ids(score.meters)
        ids[_METER_QUARTERS[ids] > _LONGEST_BAR] = _COMMON_TIME
        meters = events.meters_of(score.meters.tick, ids)
        pickup = score.pickup if grid.steps(score.pickup) < self._bar_steps(ids[0]) else 0
        if meters != score.meters or pickup != score.pickup:
            time = Score(ticks_per_quarter=score.ticks_per_quarter, meters=meters, pickup=pickup)
            grid = Grid(time, grid.resolution, whole_bars=False)
        lines = grid.barlines(length)
        lines = lines[firsts(lines)]
        meter = ids[grid.steps(meters.tick).searchsorted(lines[:-1], side="right") - 1]
        steps = np.diff(lines)
        cut = np.where(steps != self._bar_steps(meter), steps + self.first[CUT], -1)
        stated = firsts(meter)
        stated[1:2] |= cut[0] >= 0 and not pickup
        return lines, np.where(stated, meter + self.first[METER], -1), cut

    def to_array(self, score: Score) -> tuple[Array, Groups]:
        first, grid = self.first, Grid(score, self.options.resolution, whole_bars=False)
        players, groups = self._instrument_ids(score)
        notes = grid.snap(gather(score, groups))
        notes = notes.select(notes.start.argsort(kind="stable"))
        lines, meter, cut = self._bars(grid, grid.length(notes))
        tempo_step = grid.steps(score.tempos.tick)
        kept = np.append(tempo_step[1:] > tempo_step[:-1], True) & (tempo_step < lines[-1])
        tempo_step, tempo = tempo_step[kept], events.tempo_ids(score.tempos)[kept]
        tempo_step, tempo = tempo_step[firsts(tempo)], tempo[firsts(tempo)]

        # Notes are most of the stream, so they are laid out first and the rest is put in between.
        longest = len(self.blocks[DURATION])
        more, rest = np.divmod(notes.end - notes.start - 1, longest)
        moved = firsts(notes.start)
        named = (moved | firsts(notes.row)).nonzero()[0]
        instrument, part = players[notes.row[named]].T
        size = more + 3
        size[named] += 1 + (part >= 0)
        after = size.cumsum()
        check_tokens(int(after.max(initial=0)))
        body = np.full(after.max(initial=0), first[DURATION] + longest - 1, np.int32)
        body[(after - size)[named] + 1] = part  # where there is none, the pitch writes over it
        body[(after - size)[named]] = instrument
        body[after - more - 3] = notes.pitch + first[PITCH]
        body[after - more - 2] = np.maximum((notes.velocity + 2) >> 2, 1) + (first[VELOCITY] - 1)
        body[after - 1] = rest + first[DURATION]

        positions = np.sort(np.append(notes.start[moved], tempo_step), kind="stable")
        positions = positions[firsts(positions)]
        bar_starts = lines[lines.searchsorted(positions, side="right") - 1]
        step = np.concatenate([lines[1:], lines[:-1], lines[:-1], positions, tempo_step])
        bars = np.zeros_like(cut)
        ids = [cut, bars, meter, positions - bar_starts + first[POSITION], tempo + first[TEMPO]]
        marks = np.concatenate(ids)
        order = step.argsort(kind="stable")
        order = order[marks[order] >= 0]
        before = np.append(0, after)[notes.start.searchsorted(step[order])]
        stream = np.insert(body, before, marks[order])
        return np.concatenate([players[players >= 0], stream], dtype=np.int32), groups

    def dropped(self, encoded: Encoded) -> int:
        """There is a pitch for each note, which saves decoding."""
        assert encoded.source is not None
        return encoded.source.note_count - count(self.kinds.take(np.asarray(encoded)) == PITCH)

    def to_score(self, array: Array, metadata: Metadata) -> Decoded:
        grid = metadata.grid(self.options.resolution, whole_bars=False)
        kind = np.concatenate([self.kinds.take(array), np.full(2, 255, np.uint8)])
        value = np.append(self.values.take(array), 0)
        bars, meters, positions, cuts, tempos, named, pitches = (
            (kind == each).nonzero()[0]
            for each in (BAR, METER, POSITION, CUT, TEMPO, INSTRUMENT, PITCH)
        )
        opened = len(bars)
        if not opened or (len(positions) and positions[0] < bars[0]):  # it starts inside a bar
            bars = np.append(-1, bars)

        meters = meters[kind[meters - 1] == BAR]
        unstated = int(events.meter_ids(grid.score.meters)[0])
        meter = events.forward_fill(meters, value[meters], bars + 2, unstated)
        steps = self._bar_steps(meter)
        cut_bar = bars.searchsorted(cuts) - 1
        fits = (cut_bar >= 0) & (value[cuts] > 0) & (value[cuts] < steps[cut_bar])
        short = np.zeros(len(bars), bool)
        steps[cut_bar[fits]], short[cut_bar[fits]] = value[cuts[fits]], True
        lines = np.append(0, steps.cumsum())

        bar = bars.searchsorted(positions) - 1
        inside = value[positions] < steps[bar]
        clock = np.zeros(len(kind), np.int64)  # each Bar and Position sets it
        clock[bars], clock[positions[inside]] = lines[:-1], (lines[bar] + value[positions])[inside]
        setters = kind == BAR
        setters[positions[inside]] = True
        now = np.append(lines[0], clock[setters])
        set_so_far = setters.cumsum()

        at = pitches[(kind[pitches + 1] == VELOCITY) & (kind[pitches + 2] == DURATION)]
        duration, lengths = value[at + 2] + 1, len(at)
        if len(long := (kind[at + 3] == DURATION).nonzero()[0]):
            others = (kind != DURATION).nonzero()[0]
            stop, total = others[others.searchsorted(at[long] + 3)], (value + 1).cumsum()
            duration[long] = total[stop - 1] - total[at[long] + 1]
            lengths += int((stop - at[long] - 3).sum())

        numbered = kind[named + 1] == PART
        player = value[named] * _PARTS + (value[named + 1] + 1) * numbered
        if len(at) and not (len(named) and named[0] < at[0]):  # a piano, until one is named
            named, player = np.append(-1, named), np.append(0, player)
        track_infos = list(dict.fromkeys(player.tolist()))
        rows = np.zeros((DRUMS + 1) * _PARTS, np.int64)
        rows[track_infos] = np.arange(len(track_infos))
        row = rows[player][named.searchsorted(at) - 1]

        start, velocity = now[set_so_far[at]], np.minimum(value[at + 1] * 4 + 4, 127)
        size = grid.score.ticks_per_quarter // grid.resolution
        restarts = firsts(meter)
        restarts[1:] |= short[:-1]
        upbeat = bool(short[0]) and not (kind[bars[1:2] + 1] == METER).any()
        restarts[1:2] &= not upbeat
        stated = Tempos(now[set_so_far[tempos]] * size, value[tempos] + events.TEMPOS[0])
        score = assemble(
            Notes(start, start + duration, value[at], velocity, row),
            metadata.track_infos([TrackInfo.of(each // _PARTS) for each in track_infos]),
            grid,
            int(lines[-1]),
            tempos=stated or grid.score.tempos,
            meters=events.meters_of(lines[:-1][restarts] * size, meter[restarts]),
            pickup=int(lines[1]) * size * upbeat,
        )
        marks = opened + len(meters) + fits.sum() + inside.sum() + len(tempos)
        used = marks + (named >= 0).sum() + numbered.sum() + 2 * len(at) + lengths
        return Decoded(score, len(array) - int(used))
