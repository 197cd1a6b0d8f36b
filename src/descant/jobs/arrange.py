"""A tune, chords or both, as a song for a band."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, overload

import numpy as np

from descant import limits, progress
from descant.arranging import tune as tunes
from descant.arranging.arranger import Request, arrange_sheet
from descant.arranging.catalog import load_style, suitable_style, tempo_range
from descant.arranging.lineup import LineupEntry, assign_roles, parse_lineup
from descant.arranging.moods import pace, with_mood
from descant.arranging.patterns import QUARTER
from descant.arranging.song_form import song_form
from descant.arranging.style import Style
from descant.errors import DescantError, warn
from descant.files import StrPath
from descant.jobs.arrange_options import ArrangeOptions
from descant.jobs.keys import moved_to_key
from descant.jobs.outputs import Outputs, Paths, about, as_score
from descant.options import build, resolve_seed
from descant.score import Key, Meter, Meters, Score, Tempos, Texts, Track, rescale
from descant.score.form import FormSection, parse_form
from descant.score.key import parse_key
from descant.score.meter import parse_meter
from descant.score.modes import change_mode
from descant.score.progression import foreignness, parse_progression
from descant.score.swing import straighten
from descant.score.typed import parse_notes
from descant.theory.grid import has_grid

_SHORTEST_SECTION = 8  # bars; a shorter list of chords repeats within its section
_USUAL_TEMPOS = (0.3, 0.7)  # the part of a style's range from which a tempo is drawn


@overload
def arrange(tune: Score | StrPath | None = None, *, count: int, **options: Any) -> list[Score]: ...
@overload
def arrange(tune: Score | StrPath | None = None, **options: Any) -> Score: ...
def arrange(
    tune: Score | StrPath | None = None,
    *,
    output: Paths = None,
    style: Style | StrPath | None = None,
    like: Score | StrPath | None = None,
    count: int | None = None,
    resume: bool = False,
    seed: int | None = None,
    piece: int | str | None = None,
    **options: Any,
) -> Score | list[Score]:
    """Arrange the melody and chords of `tune`, or typed `notes` and `chords`, as a whole song.

    The band plays in `style`, or like that of the song `like`. `options` are the fields of
    `ArrangeOptions` and those of `write`. With `count` there are so many, from seeds that count up.

    >>> song = arrange(chords="Am F C G", style="folk", form="verse ending", seed=1)
    >>> list(song.markers.text), song.chords.text[-1]
    (['Verse', 'Ending'], 'Am')
    """
    outputs = Outputs(output, options, count=count, resume=resume, inputs=[tune, style, like])
    if isinstance(options.get("track"), int):
        options["track"] = str(options["track"])
    if isinstance(options.get("instruments"), list | tuple):
        options["instruments"] = ",".join(map(str, options["instruments"]))
    asked = build(ArrangeOptions, options, "arrange")
    if tune is not None and asked.notes is not None:
        raise DescantError("arrange takes one melody. Give either a file or --notes.")
    if tune is None and asked.notes is None and asked.chords is None:
        raise DescantError(
            "arrange needs a melody or chords: a file, --notes or --chords. "
            "For a new song, use `descant generate`."
        )
    if style is not None and like is not None:
        raise DescantError("--style and --like both choose the band. Give one of them.")
    form = None if asked.form is None else parse_form(asked.form)
    players = None if asked.instruments is None else _players(asked.instruments)
    chosen = _learned(like) if like is not None else None if style is None else load_style(style)
    first = resolve_seed(seed)
    source = None if tune is None else as_score(tune, piece, first)

    with about(Score() if tune is None else tune):
        score, melody = _tune(source, asked, form, chosen)
        own_tempo = None if source is None or source.tempo_is_assumed else score.tempo
        if chosen is None:
            chosen = suitable_style(score, asked.tempo or own_tempo)
            progress.note(f"style {chosen.name}; --style picks another")
        elif like is None and asked.meter is None:
            _remark_on_meter(score, chosen)
        is_harmonized = not len(score.chords)
        if is_harmonized:
            score = score.replace(chords=tunes.found_chords(score, chosen))
        elif asked.chords is None:
            score = score.replace(chords=tunes.with_opening_chords(score, melody, chosen))
            score = score.replace(chords=tunes.with_final_tonic(score, melody))
        chosen = with_mood(chosen, asked.mood, asked.energy)
        moved = _in_key(score.replace(tracks=[melody] * bool(len(melody))), asked, chosen)
        score = moved.replace(chords=tunes.without_new_diminished(moved, score.chords))
    request = Request(
        players=players, swing=asked.swing, steady=asked.tempo is not None, swing_dotted=True
    )

    def make(seed: int) -> Score:
        rng = np.random.default_rng(seed)
        drawn = np.interp(rng.uniform(*_USUAL_TEMPOS), (0, 1), tempo_range(chosen, score))
        kept = own_tempo and own_tempo * pace(asked.mood, asked.energy)
        timed = score.replace(
            tempos=Tempos.of((0, asked.tempo or round(kept or drawn, bool(kept))))
        )
        with about(Score() if tune is None else tune):
            sheet = song_form(timed, chosen, rng, form, turnarounds=is_harmonized)
        return arrange_sheet(sheet, chosen, rng, request)

    return outputs.series(make, first, "Arranging")


def _players(text: str) -> list[LineupEntry]:
    players = assign_roles(parse_lineup(text))
    if len(players) > limits.BAND_PLAYERS:
        raise DescantError(
            f"--instruments names {len(players)} players, and a band has up to "
            f"{limits.BAND_PLAYERS}. Give fewer."
        )
    return players


def _remark_on_meter(score: Score, style: Style) -> None:
    """Say so if a style that is known by its meter, as a waltz is, has to play in another."""
    own, usual = score.meter_at(score.pickup), style.meters[0]
    if usual != Meter() and own.beats != usual.beats and own not in style.meters:
        progress.note(f"{style.name} is usually in {usual}; the tune keeps its {own}")


def _learned(song: Score | StrPath) -> Style:
    from descant.arranging.learning import learn_song

    score = as_score(song)
    with about(song):
        return learn_song(score, "like" if isinstance(song, Score) else Path(song).stem)


def _tune(
    source: Score | None,
    asked: ArrangeOptions,
    form: Sequence[FormSection] | None,
    style: Style | None,
) -> tuple[Score, Track]:
    """The score in straight time, with its key and any chords that were given, and its melody."""
    meter = None if asked.meter is None else parse_meter(asked.meter)
    if source is None and asked.notes is None:
        return _chart(asked, meter or (style.meters[0] if style else Meter()), form), Track.of()
    score = parse_notes(asked.notes or "", asked.meter) if source is None else source
    if meter and meter != (own := score.meter_at(score.pickup)):
        raise DescantError(
            f"it is in {own}, and a tune keeps its meter. Leave out --meter {meter}."
        )
    if not has_grid(score):
        from descant.theory.pulse import follow_pulse

        warn("the tune was played without a click, so its beat and barlines are a guess.")
        score = follow_pulse(score)
    score = straighten(rescale(score, QUARTER))
    index = tunes.melody_index(score, asked.track)
    melody = tunes.melody_of(score, index)
    score = score.replace(chords=tunes.chord_symbols(score))
    if not len(score.all_notes(drums=False)) and not len(score.chords) and asked.chords is None:
        raise DescantError(
            "it has neither a melody nor chords. Add --chords, or for a new song use "
            "`descant generate`."
        )
    if asked.track is None and sum(len(track) > 0 for track in score.tracks) > 1:
        found = "no track has a melody" if index is None else f"the melody is track {index + 1}"
        label = "" if index is None else f" {score.tracks[index].label}"
        progress.note(f"{found}{label}; --track picks {'one' if index is None else 'another'}")
    if asked.chords is not None:
        numerals_key = tunes.with_found_key(score.replace(chords=Texts.none()), melody).key
        score = score.replace(chords=_typed_chords(score, melody, asked.chords, numerals_key))
    return tunes.with_found_key(score, melody), melody


def _typed_chords(score: Score, melody: Track, text: str, key: Key | None) -> Texts:
    """Typed chords from the melody's first whole bar, for which a late entry is too short."""
    entry = int(melody.start[0]) if len(melody) else 0
    bar = int(score.barlines.searchsorted(entry, side="right")) - 1
    start, following = score.barlines[bar : bar + 2].tolist()
    is_pickup = 2 * (entry - start) >= following - start and following < score.end_tick
    start = 0 if len(score.markers) > 1 else following if is_pickup else start
    return parse_progression(text, key).symbols(score, start)


def _chart(asked: ArrangeOptions, meter: Meter, form: Sequence[FormSection] | None) -> Score:
    """Typed chords alone, with a section for each list."""
    wanted = None if asked.key is None else parse_key(asked.key)
    progression = parse_progression(asked.chords or "")
    if wanted:
        in_key = parse_progression(asked.chords or "", wanted)
        # Numerals count in the key, and chords that lie in it already are only named by it.
        outside, least = (
            sum(foreignness(chord, key) for chord in in_key.chords)
            for key in (wanted, progression.key)
        )
        if outside <= least or in_key.chords != progression.chords:
            progression = in_key
    lists = {name: len(bars) for name, bars in progression.sections.items() if name}
    if bars := len(progression.sections.get("", ())):
        unlisted = [s.name.lower() for s in form or () if s.kind not in ("intro", "ending")]
        names = unlisted if lists and unlisted else ["verse" if "verse" not in lists else "chorus"]
        lists = dict.fromkeys(names, bars) | lists
    markers, tick = [], 0
    for name, bars in lists.items():
        markers.append((tick, name.title()))
        rounds = 1 if name in ("intro", "ending") else max(_SHORTEST_SECTION // bars, 1)
        tick += rounds * bars * meter.bar_length(QUARTER)
    chart = Score(meters=Meters.of((0, *meter)), markers=Texts.of(*markers), end_tick=tick)
    chart = chart.with_key(progression.key)
    return chart.replace(chords=progression.symbols(chart))


def _in_key(score: Score, asked: ArrangeOptions, style: Style) -> Score:
    """`score` in the key that was asked for, or else in the mode of the mood."""
    key = score.key or Key()
    if asked.key is not None:
        return moved_to_key(score, key, asked.key)
    if asked.mood is None or key.mode == style.modes[0]:
        return score
    if key.mode in style.modes and key.is_modal:
        return score
    progress.note(f"turning {key} into {key.parallel(style.modes[0])}; --key keeps or picks a mode")
    return change_mode(score, key, style.modes[0])
