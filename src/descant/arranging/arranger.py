"""A lead sheet and a style, to a score for a band."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

import numpy as np

from descant.arranging.context import Context
from descant.arranging.feel import dotted_as_eighths, swing_table
from descant.arranging.instrumentation import (
    CHORDAL_ROLES,
    Player,
    choose_line_up,
    choose_players,
    lead_shift,
)
from descant.arranging.intensity import PlannedBar, plan_bars
from descant.arranging.lineup import LineupEntry
from descant.arranging.mix import mix
from descant.arranging.parts import Band
from descant.arranging.patterns import QUARTER
from descant.arranging.performing import perform_melody, perform_part, ritardando
from descant.arranging.sequencing import Note
from descant.arranging.style import Style
from descant.garbage import collector_paused
from descant.score import DRUMS, Floats, Ints, Score, Track, rescale, transpose
from descant.score import general_midi as gm
from descant.score.lead_sheet import LeadSheet
from descant.score.swing import apply_swing, straighten
from descant.theory.dynamics import natural_dynamics

_TRACK_ORDER = ("lead", "counter", "chords", "pad", "bass", "drums")


@dataclass(frozen=True)
class Request:
    """What a caller may decide in place of the style."""

    players: Sequence[LineupEntry] | None = None
    """The band, each with a role."""
    pairings: Floats | None = None
    """How much each program makes each other likelier in one band: (129, 129)."""
    swing: float | None = None
    """In percent."""
    swing_dotted: bool = False
    """Whether swing also takes the melody's dotted eighths and sixteenths."""
    level: int | None = None
    """One level of intensity throughout, as for a layer of a loop."""
    steady: bool = False
    """Whether the tempo must stay as it is, to the end."""
    temperature: float = 1.0


@collector_paused()
def arrange_sheet(
    score: Score, style: Style, rng: np.random.Generator, request: Request = Request()
) -> Score:
    """The lead sheet `score`, bar for bar, played by a band in `style`.

    The melody is the first track, with only its octave and swing changed. Unless the score is a
    loop, the band ends on its last chord. The same `rng` gives the same band at any level.
    """
    sheet = LeadSheet(straighten(rescale(score, QUARTER)))
    score = sheet.score
    line_up = choose_line_up(style, score.meter_at(score.pickup), score.tempo, rng)
    players = choose_players(style, line_up, score, rng, request.players, request.pairings)
    lead = players.pop(0) if len(sheet.melody) else None
    melody = _for_lead(sheet.melody, lead, style) if lead else sheet.melody
    swing = line_up.swing or style.swing
    swing = swing if request.swing is None else replace(swing, percent=request.swing)
    score = score.replace(swing=swing_table(score, swing))
    if request.swing_dotted:
        melody = dotted_as_eighths(melody, score)
    intro, ending = (str(rng.choice(kinds)) for kinds in (style.intros, style.endings))

    bars = plan_bars(sheet, style.energy, request.level)
    close = None if score.loop else closing_bar(sheet, bars)
    left_hand = _left_hand(players, style) if request.players is not None else None
    context = Context(style, sheet.harmony, bars, melody, Random(rng.random()))
    stop = close is not None and ending == "stop" and _can_stop(sheet, close)
    band = Band(
        players,
        context,
        score.tempo,
        intro=intro,
        close=close,
        stop=stop,
        following=bars[0] if score.loop else None,
        temperature=request.temperature,
    )
    score = score.replace(tracks=[melody] if lead else [], style=style.name.title())
    if close and ending == "slow" and not request.steady and close.start > bars[0].start:
        score = score.replace(tempos=ritardando(score, close.start))
    score = performed(score, players, band.write(left_hand), context, rng)
    tracks = list(score.tracks)
    if lead:
        tracks[0] = perform_melody(_with_accents(score), score, context, rng)
        players = [lead, *players]
    seats = [(player, track) for player, track in zip(players, tracks, strict=True) if len(track)]
    if request.players is None:
        seats.sort(key=lambda seat: _TRACK_ORDER.index(seat[0].role))
    players, tracks = [player for player, _ in seats], [track for _, track in seats]
    return score.replace(tracks=named(players, mix(players, tracks, style, score)), calibrated=True)


def performed(
    score: Score,
    players: Sequence[Player],
    parts: Sequence[list[Note]],
    context: Context,
    rng: np.random.Generator,
) -> Score:
    """`score` with the straight `parts` after its own tracks, swung and performed."""
    straight = [_track(player, notes) for player, notes in zip(players, parts, strict=True)]
    own = len(score.tracks)
    score = apply_swing(score.replace(tracks=[*score.tracks, *(track for track, _ in straight)]))
    tracks = [
        perform_part(player, track, delays, score, context, rng) if len(track) else track
        for player, track, (_, delays) in zip(players, score.tracks[own:], straight, strict=True)
    ]
    return score.replace(tracks=[*score.tracks[:own], *tracks])


def named(
    players: Sequence[Player], tracks: Sequence[Track], taken: Sequence[str] = ()
) -> list[Track]:
    """`tracks` under their players' labels, with a number where a label is `taken` or returns."""
    names = list(taken)
    for player in players:
        numbered = (f"{player.label} {number}" for number in range(2, len(names) + 3))
        names.append(next(name for name in (player.label, *numbered) if name not in names))
    return [t.replace(name=name) for t, name in zip(tracks, names[len(taken) :], strict=True)]


def closing_bar(sheet: LeadSheet, bars: list[PlannedBar]) -> PlannedBar | None:
    """The bar of the last chord: the last, or the one before if nothing moves after it."""
    if len(bars) < 2 or not sheet.harmony:
        return None
    last_move = max(sheet.harmony[-1].start, int(sheet.melody.start.max(initial=0)))
    rings_on = len(bars) > 2 and bars[-2].kind == "ending" and last_move <= bars[-2].start
    return bars[-2] if rings_on else bars[-1]


def _can_stop(sheet: LeadSheet, close: PlannedBar) -> bool:
    """Whether one short chord can end the song: nothing comes after it, and little silence."""
    last_move = max(sheet.harmony[-1].start, int(sheet.melody.start.max(initial=0)))
    return last_move <= close.start and close.end >= sheet.score.end_tick


def _for_lead(melody: Track, lead: Player, style: Style) -> Track:
    """`melody` on the lead's instrument and in its octave, with its words and marks."""
    shift = lead_shift(lead.program, melody.pitch, style.register)
    moved = transpose(Score((melody,)), shift).tracks[0]
    kept = {name: getattr(moved, name) for name in ("lyrics", "verses", "marks", "fermatas")}
    return Track(*moved.notes.T, program=lead.program, **kept)


def _with_accents(score: Score) -> Track:
    """The melody of `score`, with natural accents if all of its notes are equally loud."""
    melody = score.tracks[0]
    if np.ptp(melody.velocity):
        return melody
    return natural_dynamics(score.replace(tracks=[melody])).tracks[0]


def _left_hand(players: list[Player], style: Style) -> Player | None:
    """The bass part for the main keyboard, in a band that has no bass player."""
    chordal = [player for role in CHORDAL_ROLES for player in players if player.role == role]
    basses = [part for part in style.parts if part.role == "bass"]
    if not chordal or not basses or any(player.role == "bass" for player in players):
        return None
    keyboard = chordal[0].program
    has_left_hand = keyboard in (*gm.KEYBOARDS, gm.HARP)
    return Player(basses[0], keyboard, always=True, limits=(33, 54)) if has_left_hand else None


def _track(player: Player, notes: list[Note]) -> tuple[Track, Ints]:
    """The track of `notes` without doubles, and the delay of each of its notes."""
    rows = np.array(notes, np.int64).reshape(-1, len(Note._fields))
    _, first = np.unique(rows[:, 0] * 128 + rows[:, 2], return_index=True)
    start, end, pitch, velocity, delays = rows[first].T
    program, is_drum = player.program % DRUMS, player.program == DRUMS
    track = Track(start, end, pitch, velocity.clip(1, 127), program=program, is_drum=is_drum)
    return track, delays
