"""What a view prints of a score: its bars, folded where they repeat, and its parts on staves."""

from dataclasses import dataclass, replace

import numpy as np

from descant import limits
from descant.errors import DescantError
from descant.formats.notation import views
from descant.formats.notation.choir import with_voice_names, with_words_for_all
from descant.formats.notation.folding import fold
from descant.formats.notation.fretting import fretted_tracks, tuning_names
from descant.formats.notation.grid import QUARTER, BeatGrid, PrintedBar, bars_of
from descant.formats.notation.staves import (
    BASS,
    TREBLE,
    Staff,
    shared_staff,
    staves_of,
    tune_staff,
    with_tablature,
)
from descant.score import Key, Keys, Score, Swings, Texts, Track, rescale, transpose
from descant.score.articulation import marks_give_velocities
from descant.score.swing import straighten
from descant.theory import find_key, has_grid
from descant.theory.fretboard import Tuning
from descant.theory.pulse import follow_pulse
from descant.theory.swing import find_swing

# By General MIDI program, the semitones from written to sounding pitch. Guitars and basses have
# an octave in their clefs instead.
_TRANSPOSITIONS = {
    8: 12, 9: 24, 13: 12, 56: -2, 59: -2, 60: -7, 64: -2, 65: -9, 66: -14, 67: -21, 69: -7, 71: -2,
    72: 12,
}  # fmt: skip
_POPULAR_VIEWS = ("lead", "chart", "tab")


@dataclass(frozen=True)
class PrintedPart:
    """One player's staves. `track` has their notes, words and marks."""

    track: Track
    label: str
    staves: list[Staff]
    velocities_marked: bool = False
    """Whether the marks say how loud each note is, in every pass of a repeat."""
    transposition: int = 0
    """Semitones from the written pitches, which `track` has, to the sounding ones."""


@dataclass(frozen=True)
class Layout:
    """Printed music. `score` has `QUARTER` ticks a quarter, no swing in its notes, and each
    repeated passage once, with the words of later passes as further verses.
    """

    score: Score
    bars: list[PrintedBar]
    parts: list[PrintedPart]
    view: str = "staff"
    """One of the views, or "part" for one player's own page."""
    remarks: tuple[str, ...] = ()
    """Lines for the head of the page, such as a tuning."""


def lay_out(
    score: Score, view: str = "staff", tuning: Tuning | None = None, most_passes: int | None = None
) -> Layout:
    """`score` as `view` prints it: "staff", "hymn", "lead", "chart" or "tab".

    Notes move to the nearest place that can be written, and a free performance is given a beat
    first. Empty bars at the end are left out.
    """
    beats, unit = score.meters.numerator.max(), score.meters.denominator.max()
    if beats > limits.WRITTEN_BEATS or unit > limits.WRITTEN_UNIT:
        raise DescantError(
            f"a meter is past the limit in notation, {limits.WRITTEN_BEATS}/{limits.WRITTEN_UNIT}. "
            "Give the song another meter."
        )
    score = with_voice_names(score) if view == "staff" else score
    if view in _POPULAR_VIEWS and not len(score.swing):
        score = score.replace(swing=find_swing(score))
    score = straighten(rescale(score, QUARTER)) if len(score.swing) else score
    played = not has_grid(score)
    score = follow_pulse(score) if played else rescale(score, QUARTER)
    score = score.replace(swing=Swings.none()) if played else score
    remarks = [views.FOUND_CHORDS] * (view in ("lead", "chart") and not len(score.chords))
    score = views.with_chords(score) if remarks else score
    grid = BeatGrid(_with_keys(score, bars_of(score)))
    last_sound = _last_sound(score)

    score = grid.fitted(score.replace(tracks=views.tracks_in(view, score)))
    if view == "tab":
        score = score.replace(tracks=fretted_tracks(score, tuning))
    if view in ("lead", "chart"):
        names = [name[:1].upper() + name[1:] for name in score.markers.text]
        score = score.replace(markers=Texts(score.markers.tick, names))
    marked = [marks_give_velocities(track, QUARTER) for track in score.tracks]
    score, bars = fold(score, grid.bars, last_sound, most_passes)

    if view == "hymn":
        return Layout(score, bars, _hymn_parts(score), view)
    parts = [
        PrintedPart(track, label, _staves(track, view, played), own)
        for track, label, own in zip(score.tracks, views.labels(score.tracks), marked, strict=True)
    ]
    if view == "tab":
        names = [part.label for part in parts] if len(parts) > 1 else ["Tuning"]
        remarks = [_tuned(name, part.track) for name, part in zip(names, parts, strict=True)]
    return Layout(score, bars, parts, view, tuple(dict.fromkeys(remarks)))


def lay_out_parts(score: Score, view: str = "staff", tuning: Tuning | None = None) -> list[Layout]:
    """A page for each track that plays, at written pitch, and all with the same repeat signs.

    In the view "tab", they are the guitars and basses.
    """
    if view == "tab":
        whole = lay_out(score, view, tuning)
    else:
        whole = lay_out(with_words_for_all(with_voice_names(score)))
    pages = []
    for part in (part for part in whole.parts if len(part.track)):
        track, remark = part.track, part.label
        if track.program and not track.is_drum and track.instrument.lower() not in remark.lower():
            remark += f" · {track.instrument}"
        sung = track.is_drum or len(track.lyrics) or view == "tab"
        semitones = 0 if sung else _TRANSPOSITIONS.get(track.program, 0)
        own, bars = whole.score.replace(tracks=[track]), whole.bars
        if semitones and 0 <= track.pitch.min() - semitones <= track.pitch.max() - semitones < 128:
            keys = Keys.of((0, bars[0].key.sharps, bars[0].key.minor))
            own = transpose(own.replace(keys=keys), -semitones)
            bars = [replace(bar, key=bar.key.transposed(-semitones)) for bar in bars]
            staves = staves_of(own.tracks[0], played=False, clef=TREBLE)
            part = replace(part, track=own.tracks[0], staves=staves, transposition=semitones)
            remark += f" in {Key().spell(semitones % 12).replace('b', '♭')}" * bool(semitones % 12)
        if view == "tab":
            remark = _tuned(remark, track)
        pages.append(Layout(own, bars, [part], "part", (remark,)))
    return pages


def _tuned(name: str, track: Track) -> str:
    return f"{name}: {' '.join(tuning_names(track.tuning))}"


def _last_sound(score: Score) -> int:
    """Where the page may end. The tail of a note that just reaches into a bar does not count."""
    sounding = [track for track in score.tracks if len(track)]
    if not sounding or score.loop:
        return score.end_tick
    struck = max(int(track.start[-1]) for track in sounding)
    held = max(int((t.start if t.is_drum else t.end).max()) for t in sounding)
    return max(struck + 1, held - QUARTER // 8 + 1, *(score.chords.tick[-1:] + 1).tolist())


def _with_keys(score: Score, bars: list[PrintedBar]) -> list[PrintedBar]:
    """`bars` with their keys. A lone C major, which many programs write anyway, has to fit."""
    written = [Key(sharps, minor) for _, sharps, minor in score.keys]
    if len(written) > 1:
        rows = score.keys.row_at([(bar.start + bar.end) // 2 for bar in bars]).clip(0)
        return [replace(bar, key=written[row]) for bar, row in zip(bars, rows, strict=True)]
    key = find_key(score)
    if written and written[0].sharps != key.sharps:
        classes = score.all_notes(drums=False)[:, 2] % 12
        foreign = [np.isin(classes, k.scale, invert=True).sum() for k in (written[0], key)]
        key = key if written[0] == Key() and foreign[0] > 2 * foreign[1] + 3 else written[0]
    elif written and written[0].minor:
        key = written[0]
    return [replace(bar, key=key) for bar in bars]


def _staves(track: Track, view: str, played: bool) -> list[Staff]:
    if view == "tab":
        return with_tablature(track)
    return [tune_staff(track)] if view == "lead" else staves_of(track, played)


def _hymn_parts(score: Score) -> list[PrintedPart]:
    soprano, alto, tenor, bass = (track.replace(tuning=()) for track in score.tracks)
    parts = []
    for label, clef, high, low in (
        ("Soprano and alto", TREBLE, soprano, alto),
        ("Tenor and bass", BASS, tenor, bass),
    ):
        both = high.with_notes(*np.concatenate([high.notes, low.notes]).T)
        parts.append(PrintedPart(both, label, [shared_staff(clef, high, low)]))
    return parts
