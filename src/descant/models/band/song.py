"""A whole song: a lead sheet, arranged and held to the user's promises."""

import numpy as np

from descant.arranging import arranger
from descant.arranging.moods import with_mood
from descant.arranging.style import Style
from descant.models.band.constraints import constrained
from descant.models.band.corpora import Corpora
from descant.models.band.grid import QUARTER
from descant.models.band.pairings import pairings
from descant.models.band.plan import draw_plan
from descant.models.band.request import Request
from descant.models.band.sheet import compose_sheet
from descant.score import Score, Track
from descant.score.form import section_kinds

_OWN_MOOD = 0.5  # the share of a style's songs that have one of its moods, if it names any
_LEAST_SHARE, _LEAST_BARS = 0.25, 8  # of the bars, in which a second line must play to be kept
_DECAY_SECONDS = 1.5  # from the last release to the end of a cue of exact length
_LEAST_HOLD = 0.4  # the share of its time to the end for which the last chord is held


def write_sheet(
    request: Request, style: Style, corpora: Corpora, rng: np.random.Generator
) -> tuple[Score, Style]:
    """The lead sheet that `request` asks for, and the style as its mood and line-up leave it."""
    options = request.options
    mood, own = options.mood, style.song.moods
    if own and not (mood or request.key or options.energy is not None) and rng.random() < _OWN_MOOD:
        mood = own[rng.integers(len(own))]
    style = with_mood(style, mood, options.energy)
    plan = draw_plan(request, style, rng)
    return compose_sheet(request, plan, corpora, rng), plan.style


def write_song(request: Request, style: Style, corpora: Corpora, rng: np.random.Generator) -> Score:
    """The song that `request` asks for."""
    options = request.options
    sheet, style = write_sheet(request, style, corpora, rng)
    band = arranger.Request(
        players=request.players,
        pairings=pairings(corpora.bands, options.pairings),
        level=options.intensity,
        steady=bool(options.tempo or options.seconds),
        temperature=options.temperature,
    )
    song = arranger.arrange_sheet(sheet, style, rng, band)
    song = constrained(song, corpora.guard, request.avoid)
    if not request.players and "solo" not in section_kinds(song.markers.text.tolist()):
        song = song.replace(tracks=[track for track in song.tracks if _plays_enough(track, song)])
    if options.seconds and not options.loop:
        return with_exact_length(song, options.seconds)
    return song


def _plays_enough(track: Track, song: Score) -> bool:
    """False for a second line with a stray answer or two, whose stem would be nearly silent."""
    bars = np.unique(song.bar_at(track.start))
    return not track.name.startswith("Counter") or len(bars) >= min(
        _LEAST_SHARE * song.bars, _LEAST_BARS
    )


def with_exact_length(song: Score, seconds: float) -> Score:
    """`song`, which has one tempo, lasting `seconds` with the decay of its last notes inside."""
    ticks_a_second = song.tempo / 60 * QUARTER
    end = max(round(seconds * ticks_a_second), song.end_tick)
    last_start = int(song.all_notes()[:, 0].max(initial=0))
    release = max(
        end - _DECAY_SECONDS * ticks_a_second, last_start + _LEAST_HOLD * (end - last_start)
    )
    release = int(release) + 1
    tracks = [
        track.replace(
            end=np.minimum(track.end, release),
            controls=track.controls.retimed(lambda tick: np.minimum(tick, release)),
        )
        for track in song.tracks
    ]
    return song.replace(tracks=tracks, end_tick=end, exact_length=True)
