"""Edits of a whole song's frame: the order of its bars, its meter and its key."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from descant import limits
from descant.errors import DescantError
from descant.score import (
    NO_CHORD,
    Ints,
    Key,
    Meter,
    Meters,
    Repeats,
    Score,
    Tempos,
    Texts,
    Track,
    Values,
    change_mode,
    chord_or_none,
    cut,
    join,
    key_of_chords,
    retime,
    transpose,
)
from descant.theory import find_key
from descant.theory.texture import is_lone_line
from descant.theory.tune_chords import tune_key

_NOTES_TO_DOUBT_C = 50  # fewer say too little to overrule a signature


@dataclass(frozen=True)
class Passage:
    """A number of `bars` from the bar `first` of a song, or with None so many empty ones."""

    first: int | None
    bars: int
    name: str = ""
    """Makes it a section of that name."""


@dataclass(frozen=True)
class Reordered:
    """A song in a new order, and where its passages went."""

    score: Score
    moves: list[tuple[int, int, int]]
    """The old start, old end and new start of each passage that is not empty, in ticks."""
    unsettled: list[int]
    """The start of each bar that is empty or now leads into other music than before."""

    def follow(self, ticks: Sequence[int]) -> tuple[int, ...]:
        """Where `ticks` of the old song are now: each once, several times or nowhere."""
        return tuple(
            tick - start + to
            for start, end, to in self.moves
            for tick in ticks
            if start <= tick < end
        )


def reordered(score: Score, passages: Sequence[Passage]) -> Reordered:
    """Return `score` with `passages` in place of its bars. A pickup stays at the start.

    A note belongs to the bar that it starts in, and is cut short where other music now follows.

    >>> song = Score([Track.of([(0, 480, 60, 80), (1920, 2400, 62, 80)])])
    >>> order = [Passage(2, 1), Passage(None, 1), Passage(1, 1)]
    >>> reordered(song, order).score.tracks[0].notes[:, [0, 2]].tolist()
    [[0, 62], [3840, 60]]
    """
    if not passages:
        raise DescantError("a song needs at least one bar.")
    if min(each.bars for each in passages) < 1 or sum(each.bars for each in passages) > limits.BARS:
        raise DescantError(f"a song and each of its sections must have 1 to {limits.BARS:,} bars.")
    markers = score.markers.retimed(lambda tick: np.maximum(tick, score.pickup))
    whole = score.replace(end_tick=int(score.barlines[-1]), markers=markers)
    spans = [(0, whole.pickup)] if whole.pickup else []
    names = [""] * len(spans)
    blanks = {}
    for each in passages:
        if each.first is None:
            blanks[len(spans)] = each.bars
            near = max(spans[-1][1] - 1, whole.pickup) if spans else 0
            spans.append((whole.bar_start(int(whole.bar_at(near))), -1))
            names.append(each.name)
            continue
        start, end = whole.bar_start(each.first), whole.bar_start(each.first + each.bars)
        if spans and spans[-1][1] == start and not each.name:
            spans[-1] = (spans[-1][0], end)
        else:
            spans.append((start, end))
            names.append(each.name)

    parts: list[Score] = []
    moves, unsettled, at = [], [], 0
    for index, ((start, end), name) in enumerate(zip(spans, names, strict=True)):
        if index in blanks:
            part = _blank(whole, start, blanks[index])
            unsettled += (at + part.barlines[:-1]).tolist()
        else:
            part = _excerpt(whole, start, end, is_first=not parts)
            moves.append((start, end, at))
            if end != (spans[index + 1][0] if index + 1 < len(spans) else whole.end_tick):
                unsettled.append(at + int(part.barlines[-2]))
        parts.append(_named(part, name))
        at += part.end_tick
    return Reordered(join(parts).replace(loop=score.loop), moves, unsettled)


def _excerpt(score: Score, start: int, end: int, is_first: bool) -> Score:
    """`cut`, without notes that ring in from before, and with tracks that `join` will match."""
    part = cut(score.replace(tracks=[t.select(t.start >= start) for t in score.tracks]), start, end)
    tracks = [
        track.replace(
            program=whole.program,
            program_changes=Values.chained([Values.of((0, track.program)), track.program_changes]),
        )
        if track.program != whole.program
        else track
        for track, whole in zip(part.tracks, score.tracks, strict=True)
    ]
    chords = part.chords
    if not is_first and len(score.chords) and chords.row_at(0) < 0:
        chords = Texts.chained([Texts.of((0, NO_CHORD)), chords])
    # The messages that set up a synthesizer would reset it in the middle of the song.
    own = score.sysex.between(max(start, 1), end).retimed(lambda tick: tick - start)
    return part.replace(tracks=tracks, chords=chords, sysex=part.sysex if is_first else own)


def _blank(score: Score, like: int, bars: int) -> Score:
    """Silent `bars` in the main tempo, and in the key and meter that hold at the tick `like`."""
    part = _excerpt(score, like, like + 1, is_first=False)
    return part.replace(
        tracks=[
            Track.of(
                name=track.name,
                program=track.program,
                is_drum=track.is_drum,
                channel=track.channel,
                tuning=track.tuning,
                controls=track.controls,
            )
            for track in part.tracks
        ],
        tempos=Tempos.of((0, score.tempo)),
        markers=Texts.none(),
        chords=Texts.of((0, NO_CHORD)) if len(score.chords) else Texts.none(),
        end_tick=bars * score.meter_at(like).bar_length(score.ticks_per_quarter),
    )


def _named(part: Score, name: str) -> Score:
    if not name:
        return part
    later = part.markers.between(1, part.end_tick)
    return part.replace(markers=Texts.chained([Texts.of((0, name)), later]))


def meter_change(score: Score, meter: Meter) -> Callable[[Ints], Ints]:
    """Where each tick goes if every bar of `score` is fitted into a bar of `meter`.

    Bars of one length, or whose beats pair up, are scaled evenly. In others the first beats stay,
    and the last takes up the difference: 4/4 becomes 3/4 by playing beats 3 and 4 as eighths.
    """
    quarter = score.ticks_per_quarter
    length = meter.bar_length(quarter)
    pickup = score.pickup if score.pickup < length else meter.beat_length(quarter)
    knots = [(0, 0), (score.pickup, pickup)]
    for number, (start, end) in enumerate(pairwise(score.barlines[1 - score.first_bar :].tolist())):
        old, at = score.meter_at(start), pickup + number * length
        fewer, more = sorted((old.beats, meter.beats))
        if end - start != length and more % fewer:
            kept = (
                int(old.beat_starts(quarter)[fewer - 1]),
                int(meter.beat_starts(quarter)[fewer - 1]),
            )
            knots += [(start + kept[0], at + kept[1])] * (start + kept[0] < end)
        knots.append((end, at + length))
    before, after = np.array(knots).T
    return lambda ticks: np.rint(np.interp(ticks, before, after)).astype(np.int64)


def with_meter(score: Score, meter: Meter, *, keep_bars: bool) -> Score:
    """Return `score` in `meter` throughout. Without `keep_bars`, only the barlines move.

    >>> bar = Score([Track.of([(480 * n, 480 * n + 480, 60, 80) for n in range(4)])])
    >>> with_meter(bar, Meter(3, 4), keep_bars=True).tracks[0].start.tolist()
    [0, 480, 960, 1200]
    """
    meters = Meters.of((0, *meter))
    if keep_bars:
        return retime(score, meter_change(score, meter), meters=meters)
    pickup = score.pickup % meter.bar_length(score.ticks_per_quarter)
    return score.replace(meters=meters, pickup=pickup, repeats=Repeats.none())


def song_key(score: Score) -> Key:
    """The key that `score` is marked with, or else the one that its chords or notes suggest.

    A long piece without chord symbols is not taken at its word for C major, which many programs
    write whatever the music.
    """
    chords = [chord for chord in map(chord_or_none, score.chords.text) if chord]
    doubtful = score.key == Key() and not chords and score.note_count > _NOTES_TO_DOUBT_C
    if score.key and not doubtful:
        return score.key
    if chords:
        return key_of_chords(chords)
    return tune_key(score) if is_lone_line(score) else find_key(score)


def in_key(score: Score, key: Key, *, move: bool) -> Score:
    """Return `score` marked with `key`, and if it is to `move`, transposed and in that mode.

    >>> song = Score([Track.of([(0, 480, 64, 80)])], chords=Texts.of((0, "C")))
    >>> moved = in_key(song, Key.on(2, minor=True), move=True)
    >>> moved.tracks[0].pitch.tolist(), moved.chords.text.tolist()
    ([65], ['Dm'])
    """
    if not move:
        return score.with_key(key)
    source = song_key(score)
    score = transpose(change_mode(score, source, key.mode), (key.tonic - source.tonic + 6) % 12 - 6)
    return score.with_key(key) if len(score.keys) < 2 else score
