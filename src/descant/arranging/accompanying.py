"""Parts for a score whose own notes stay as they are."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from descant.arranging.arranger import closing_bar, performed
from descant.arranging.context import Context
from descant.arranging.feel import has_sixteenths, played_swing, swing_table
from descant.arranging.instrumentation import Player, choose_line_up, choose_players
from descant.arranging.intensity import plan_bars
from descant.arranging.lineup import LineupEntry
from descant.arranging.mix import mix
from descant.arranging.parts import Band
from descant.arranging.patterns import EIGHTH, QUARTER
from descant.arranging.sequencing import Note
from descant.arranging.style import STRAIGHT, Style, Swing
from descant.score import Key, Score, Track, rescale
from descant.score.lead_sheet import LeadSheet
from descant.score.swing import straighten


@dataclass(frozen=True)
class Limits:
    """What the new notes must keep to."""

    range: tuple[int, int] | None = None
    polyphony: int | None = None
    density: float | None = None
    key: Key | None = None
    """With a key, a note lies in its scale or in a chord of `given_chords`."""
    given_chords: bool = True
    temperature: float = 1.0


def new_parts(
    score: Score,
    melody: Track,
    entries: Sequence[LineupEntry],
    style: Style,
    rng: np.random.Generator,
    span: tuple[int, int],
    limits: Limits = Limits(),
    *,
    always: Sequence[bool] | None = None,
) -> list[tuple[Player, Track]]:
    """A player and a track for each of `entries`, on the symbols of `score` within `span`.

    The band takes its swing from the score. Players not `always` in rest where the style says.
    """
    own = score.ticks_per_quarter
    start, end = (tick * QUARTER // own for tick in span)
    swung = rescale(score.replace(tracks=[melody]), QUARTER)
    line_up = choose_line_up(style, swung.meter_at(start), score.tempo, rng)
    if not len(swung.swing):
        swing = _shared_swing(rescale(score, QUARTER), line_up.swing or style.swing)
        swung = swung.replace(swing=swing_table(swung, swing))
    sheet = LeadSheet(straighten(swung))
    chosen = choose_players(style, line_up, swung.replace(tracks=()), rng, entries)
    players = [
        replace(
            player,
            part=replace(player.part, polyphony=limits.polyphony or player.part.polyphony),
            limits=limits.range,
            always=always is None or always[index],
        )
        for index, player in enumerate(chosen)
    ]
    style = replace(style, chromatic=style.chromatic and limits.key is None)
    harmony = [
        each._replace(start=max(each.start, start), end=min(each.end, end))
        for each in sheet.harmony
        if each.start < end and each.end > start
    ]
    plan = plan_bars(sheet, style.energy)
    bars = [bar for bar in plan if bar.start < end and bar.end > start]
    close = None if score.loop or limits.density else closing_bar(sheet, plan)
    if close not in bars or (close and sheet.melody.start.max(initial=0) > close.start):
        close = None
    context = Context(style, harmony, bars, sheet.melody, Random(rng.random()))
    following = next((bar for bar in plan if bar.start >= end), plan[0] if score.loop else None)
    band = Band(
        players,
        context,
        score.tempo,
        close=close,
        following=following,
        temperature=limits.temperature,
        density=limits.density,
    )
    parts = [
        _within(notes, (start, end), limits, context, pitched=player.role != "drums")
        for player, notes in zip(
            players, band.write() if bars else [[]] * len(players), strict=True
        )
    ]
    played = performed(sheet.score.replace(tracks=()), players, parts, context, rng)
    tracks = mix(players, played.tracks, style, played)
    tracks = list(rescale(played.replace(tracks=tracks), own).tracks)
    ends = (track.replace(end=np.minimum(track.end, span[1])) for track in tracks)
    return list(zip(players, ends, strict=True))


def _shared_swing(score: Score, usual: Swing) -> Swing:
    """The swing of `score`, or the style's `usual` one if no note contradicts that."""
    own = played_swing(score)
    if own and own.percent != STRAIGHT:
        return own
    contradicts = own is not None if usual.unit == 8 else has_sixteenths(score)
    return Swing() if contradicts else usual


def _within(
    notes: list[Note], span: tuple[int, int], limits: Limits, context: Context, *, pitched: bool
) -> list[Note]:
    """`notes` in `span`, moved into the key and the range, with no more at once than allowed."""
    kept: list[Note] = []
    sounding: list[int] = []  # indexes into `kept`
    for note in sorted(
        notes, key=lambda note: (note.start, -note.pitch if pitched else note.pitch)
    ):
        if not span[0] <= note.start < span[1] - EIGHTH // 8:
            continue
        if pitched and (pitch := _allowed_pitch(note, limits, context)) != note.pitch:
            note = note._replace(pitch=pitch)
        if not limits.polyphony:
            kept.append(note)
            continue
        sounding = [index for index in sounding if kept[index].end > note.start]
        if len(sounding) >= limits.polyphony:
            if kept[oldest := sounding[0]].start == note.start:
                continue
            kept[oldest] = kept[oldest]._replace(end=note.start)
            sounding.remove(oldest)
        sounding.append(len(kept))
        kept.append(note)
    return kept


def _allowed_pitch(note: Note, limits: Limits, context: Context) -> int:
    """The note's pitch or its nearest octave; failing that, the nearest that the limits allow."""
    if limits.key is None and limits.range is None:
        return note.pitch
    low, high = limits.range or (0, 127)
    span = context.chord_at(note.start + EIGHTH * (note.end - note.start > EIGHTH))
    chord = set(span.chord.pitch_classes if span else ())
    allowed = set(limits.key.scale if limits.key else range(12))
    if limits.given_chords:
        own = context.chord_at(note.start)
        allowed |= set(own.chord.pitch_classes if own else ())

    def misfit(pitch: int) -> tuple[bool, bool, bool, int]:
        tone = pitch % 12
        return (
            tone not in allowed,
            tone != note.pitch % 12,
            tone not in chord,
            abs(pitch - note.pitch),
        )

    return min(range(low, high + 1), key=misfit)
