"""The band of a song that is being edited: a new one, more of it, or the same on new chords."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

import numpy as np

from descant.arranging import tune as tunes
from descant.arranging.arranger import Request, arrange_sheet
from descant.arranging.catalog import load_style, suitable_style
from descant.arranging.learning import learn_song
from descant.arranging.moods import with_mood
from descant.arranging.style import STRAIGHT, Style
from descant.corpus.executor import caught_warnings
from descant.errors import DescantError
from descant.files import StrPath
from descant.jobs.accompany import accompany
from descant.jobs.authorship import Authorship
from descant.jobs.band_parts import follow_chords
from descant.jobs.editing import with_tempo
from descant.jobs.outputs import about, as_score
from descant.jobs.splicing import Span, heard_in, notes_in, spliced
from descant.options import resolve_seed
from descant.score import Score, Texts, Track, cut, find_span, rescale
from descant.score.lead_sheet import LeadSheet
from descant.score.swing import apply_swing, straighten
from descant.theory import find_roles

_MELODY = "Melody"
_BAND_NAMES = ("chords", "pad", "bass", "drums", "counter-line")
_ENERGIES = (0.2, 0.5, 0.8)  # a song does not say with which it was arranged
_LEARNED_TRIES = 2
_STEPS = 12  # to a quarter, on which two rhythms are compared
_PITCH_COST = 0.02  # for each semitone between two parts' mean pitches, beside a share of onsets


def find_players(score: Score, authorship: Authorship) -> tuple[int | None, list[int]]:
    """The index of the melody's track, if there is one, and those of the band's tracks."""
    sources = authorship.sources
    soloists = [
        track if source in (None, "hand") and track.name.lower() not in _BAND_NAMES else Track.of()
        for track, source in zip(score.tracks, sources, strict=True)
    ]
    pitched = [index for index, track in enumerate(soloists) if len(track) and not track.is_drum]
    clues = (
        [index for index in pitched if soloists[index].name == _MELODY],
        [index for index in pitched if len(soloists[index].lyrics)],
        [index for index in pitched if sources[index] == "hand"],
    )
    melody = next((found[0] for found in clues if found), None)
    if melody is None and pitched:
        melody = tunes.melody_index(score.replace(tracks=soloists))
        is_alone = sum(len(track) > 0 for track in score.tracks) == 1
        if melody is not None and not is_alone and find_roles(score)[melody] == "bass":
            melody = None  # a backing track, whose bass is named after its instrument
    band = [n for n, source in enumerate(sources) if n != melody and source in (None, "band")]
    return melody, band


def arranged_authorship(song: Score) -> Authorship:
    """That of a song straight from the arranger, where all but the melody is the band."""
    sources = tuple(None if track.name == _MELODY else "band" for track in song.tracks)
    return Authorship(((),) * len(sources), sources, ())


def arrange_in_place(
    score: Score,
    authorship: Authorship,
    *,
    count: int,
    span: str | None = None,
    style: Style | StrPath | None = None,
    like: Score | StrPath | None = None,
    mood: str | None = None,
    energy: float | None = None,
    fit_tempo: bool = False,
    seed: int | None = None,
) -> list[Score]:
    """Return `count` takes of `score` with a new band, bar for bar, throughout or in `span`.

    The melody and the user's own tracks stay. Throughout, they take the style's swing, and with
    `fit_tempo` the song takes its tempo. A song without chord symbols gets some.
    """
    lead, band = find_players(score, authorship)
    melody = tunes.melody_of(score, lead)
    sheet = score.replace(chords=tunes.chord_symbols(score), end_tick=int(score.barlines[-1]))
    if not len(sheet.chords) and not len(score.all_notes(drums=False)):
        raise DescantError("there is no tune to arrange, and no chords. Add some of either first.")
    sheet = tunes.with_found_key(sheet, melody)
    if not len(score.keys):
        score = score.with_key(LeadSheet(sheet).key)
    if like is not None:
        with about(like):
            chosen = learn_song(as_score(like), "")
    else:
        chosen = suitable_style(sheet, score.tempo) if style is None else load_style(style)
    if not len(sheet.chords):
        sheet = sheet.replace(chords=tunes.found_chords(sheet, chosen))
        score = score.replace(chords=sheet.chords)
    chosen = with_mood(chosen, mood, energy)
    whole = (0, sheet.end_tick)
    ticks = whole if span is None else find_span(score, span)
    if ticks[0] <= score.pickup and ticks[1] >= score.end_tick:
        ticks = whole
    if fit_tempo and ticks == whole:
        score, sheet = (with_tempo(each, round(np.mean(chosen.tempo))) for each in (score, sheet))
    row = score.swing.row_at(ticks[0])
    own_swing = 100 * float(score.swing.share[row]) if row >= 0 else STRAIGHT
    request = Request(swing=None if ticks == whole else own_swing, steady=True)
    sheet = sheet.replace(tracks=[melody] * bool(len(melody)))

    def take(seed: int) -> Score:
        song = arrange_sheet(sheet, chosen, np.random.default_rng(seed), request)
        song = rescale(song, score.ticks_per_quarter)
        parts, result = song.tracks[len(sheet.tracks) :], score
        if ticks == whole:
            if song.swing != score.swing:
                result = apply_swing(straighten(score).replace(swing=song.swing))
            result = result.replace(style=song.style, calibrated=song.calibrated)
        return _with_band(result, band, parts, ticks, throughout=ticks == whole)

    first = resolve_seed(seed)
    return [take(first + number) for number in range(count)]


def _with_band(
    score: Score, band: list[int], parts: Sequence[Track], span: Span, *, throughout: bool
) -> Score:
    """`score` with `parts` in place of `band` in `span`, each in the track of its kind if any."""
    quarter, tracks, free = score.ticks_per_quarter, list(score.tracks), list(band)
    for part in parts:
        if not len(notes_in(part, span, quarter)):
            continue
        same = [n for n in free if tracks[n].instrument == part.instrument]
        namesakes = [n for n in free if tracks[n].name == part.name]
        fitting = [n for n in same if n in namesakes] or (namesakes if throughout else same)
        if fitting:
            free.remove(index := fitting[0])
            tracks[index] = part if throughout else spliced(tracks[index], part, span, quarter)
        else:
            name = part.instrument if part.name in (t.name for t in tracks) else part.name
            silent = part.select(slice(0)).replace(name=name, controls=part.controls.between(0, 1))
            tracks.append(part if throughout else spliced(silent, part, span, quarter))
    for index in free:
        tracks[index] = spliced(tracks[index], Track.of(), span, quarter)
    return score.replace(tracks=tracks)


def accompany_in_place(
    score: Score,
    authorship: Authorship,
    *,
    count: int,
    span: str | None = None,
    add: str | None = None,
    **options: Any,
) -> list[Score]:
    """`accompany`, where the band's tracks that rest in `span` go on before any is added."""
    ticks = (0, score.end_tick) if span is None else find_span(score, span)
    quarter, roles = score.ticks_per_quarter, find_roles(score)
    resting = [
        index
        for index in find_players(score, authorship)[1]
        if len(score.tracks[index]) and not len(notes_in(score.tracks[index], ticks, quarter))
    ]
    playing = [track for index, track in enumerate(score.tracks) if index not in resting]
    wanted = add or ", ".join(score.tracks[index].instrument for index in resting) or None
    takes = accompany(score.replace(tracks=playing), count=count, span=span, add=wanted, **options)

    def gone_on(take: Score) -> Score:
        tracks, free = list(score.tracks), list(resting)
        for part, role in list(zip(take.tracks, find_roles(take), strict=True))[len(playing) :]:
            same = [n for n in free if tracks[n].instrument == part.instrument]
            if fitting := same or [n for n in free if roles[n] == role == part.name.lower()]:
                free.remove(index := fitting[0])
                tracks[index] = spliced(tracks[index], part, ticks, quarter)
            else:
                tracks.append(part)
        return take.replace(tracks=tracks)

    return list(map(gone_on, takes))


def follow_edits(
    score: Score, authorship: Authorship, seed: int | None = None
) -> tuple[Score, bool]:
    """Return `score` with its band on the chords of the stale bars, and whether any was left out.

    A bar of a track that was edited by hand stays. So do drums under a chord that has changed. Of
    several ways to play the bars, each player takes the one most like what it played there.
    """
    lead, band = find_players(score, authorship)
    melody = tunes.melody_of(score, lead).replace(name=_MELODY)
    lines, quarter = score.barlines.tolist(), score.ticks_per_quarter
    sections = LeadSheet(score).sections

    def bars_of(ticks: Sequence[int]) -> set[int]:
        return set((score.barlines.searchsorted(ticks, side="right") - 1).tolist())

    def is_empty(bar: int, players: list[int]) -> bool:
        span = lines[bar], lines[bar + 1]
        return not any(len(heard_in(score.tracks[index], span, quarter)) for index in players)

    def setting(bar: int) -> tuple[bool, int]:
        return is_empty(bar, chord_players), sum(
            section.start <= lines[bar] for section in sections
        )

    stale = sorted(bars_of(authorship.stale) & set(range(1 - score.first_bar, len(lines) - 1)))
    is_partial = len(stale) < score.bars
    # Bars in which only drums play had no chords before, so the others come in as in empty ones.
    chord_players = [n for n in band if not (is_partial and score.tracks[n].is_drum)] or band
    fills = bars_of([section.end - 1 for section in sections])
    tracks, left_alone, seed = list(score.tracks), False, resolve_seed(seed)
    for run in _runs(stale, setting):
        span = lines[run[0]], lines[run[-1] + 1]
        players = [tracks[index] for index in band]
        if is_new := is_empty(run[0], chord_players):
            players = [spliced(player, Track.of(), span, quarter) for player in players]
        song = score.replace(tracks=[melody, *players])
        ways = list(_ways_to_follow(song, span, seed, is_new=is_new))
        for place, index in enumerate(band, 1):
            old, by_hand = tracks[index], bars_of(authorship.edited[index])
            new = _most_like(old, [way.tracks[place] for way in ways], span, quarter)
            left_alone |= not old.is_drum and not by_hand.isdisjoint(run)
            stays = set(by_hand)
            if old.is_drum and is_partial:
                stays |= {bar for bar in run if bar not in fills and not is_empty(bar, [index])}
            for bars in _runs([bar for bar in run if bar not in stays], lambda bar: None):
                ticks = lines[bars[0]], lines[bars[-1] + 1]
                edges = {
                    "keep_before": bars[0] - 1 in by_hand,
                    "keep_after": bars[-1] + 1 in by_hand,
                }
                tracks[index] = spliced(tracks[index], new, ticks, quarter, **edges)
    return score.replace(tracks=tracks), left_alone


def _runs(bars: list[int], key: Callable[[int], object]) -> Iterator[list[int]]:
    """The stretches of consecutive `bars` that have the same `key`."""
    for _, run in groupby(enumerate(bars), lambda pair: (pair[1] - pair[0], key(pair[1]))):
        yield [bar for _, bar in run]


def _ways_to_follow(song: Score, span: Span, seed: int, *, is_new: bool) -> Iterator[Score]:
    """`follow_chords` in the song's style, and in one learned from the section as it is played."""
    for number, energy in enumerate((None,) if is_new and song.style else _ENERGIES):
        yield follow_chords(song, span, seed=seed + number, energy=energy)
    around = next(each for each in LeadSheet(song).sections if span[0] < each.end)
    played = song if is_new else cut(song, around.start, around.end)
    with suppress(DescantError), caught_warnings():  # too little is played there to learn from
        if not (is_new and song.style):
            learned = learn_song(played.replace(chords=Texts.none()), "")
            for number in range(_LEARNED_TRIES):
                yield follow_chords(song, span, seed=seed + number, style=learned)


def _most_like(old: Track, ways: list[Track], span: Span, quarter: int) -> Track:
    """The one of `ways` nearest to `old` in rhythm and register in `span`, at its loudness.

    Where `old` rests it is the last, which is in the learned style if there is one.
    """
    before = heard_in(old, span, quarter)
    if not len(before):
        return ways[-1]

    def onsets(part: Track) -> set[int]:
        return set(np.rint(part.start * _STEPS / quarter).tolist())

    def distance(way: Track) -> float:
        if not len(part := notes_in(way, span, quarter)):
            return np.inf
        unshared = len(onsets(part) ^ onsets(before)) / len(onsets(part) | onsets(before))
        thickness = abs(np.log(len(part) / len(before))) / 2
        return float(
            unshared + thickness + _PITCH_COST * abs(part.pitch.mean() - before.pitch.mean())
        )

    best = min(ways, key=distance)
    if not len(part := notes_in(best, span, quarter)):
        return best
    louder = round(before.velocity.mean() - part.velocity.mean())
    return best.replace(velocity=(best.velocity + louder).clip(1, 127))
