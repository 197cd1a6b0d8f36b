"""A piece in another format, key, tempo or instrument, or a part of it."""

from typing import Any

import numpy as np

from descant.errors import DescantError, warn
from descant.files import StrPath
from descant.jobs.convert_options import ConvertOptions
from descant.jobs.keys import moved_to_key
from descant.jobs.outputs import Outputs, Paths, about, as_score
from descant.midi import codes
from descant.options import build
from descant.score import (
    DRUMS,
    Key,
    Score,
    Track,
    Values,
    cut,
    find_span,
    find_tracks,
    parse_instrument,
    parse_key,
    stretch,
    transpose,
)
from descant.score.typed import parse_notes
from descant.theory import find_key
from descant.theory.modes import find_mode


def convert(song: Score | StrPath | None = None, *, output: Paths = None, **options: Any) -> Score:
    """Read `song` or typed `notes`, change it as the options say, and write it to `output`.

    `options` are the fields of `ConvertOptions` and those of `write`. All speak of the piece as
    it came in: `span` in its bars or seconds, and `key` of the whole of it. `tempo` sets the
    main tempo of the result, and changes of tempo keep their proportions.
    """
    outputs = Outputs(output, options, inputs=[song])
    for name in ("track", "span", "piece", "instrument"):
        if isinstance(value := options.get(name), int | list | tuple):
            options[name] = ",".join(map(str, np.atleast_1d(value)))
    settings = build(ConvertOptions, options, "convert")
    if settings.key is not None and settings.transpose is not None:
        raise DescantError("--key and --transpose both set the pitch. Give one of them.")
    if (song is None) == (settings.notes is None):
        raise DescantError("convert takes one piece. Give either a file or --notes.")
    if song is None:
        song = parse_notes(settings.notes or "", settings.meter)
    elif settings.meter is not None:
        raise DescantError("--meter goes with --notes. A file keeps its own meter.")
    whole = as_score(song, settings.piece, settings.seed)
    with about(song):
        score = _changed(whole, settings)
    outputs.write(score)
    return score


def _changed(whole: Score, settings: ConvertOptions) -> Score:
    score = whole
    if settings.track is not None:
        score = score.replace(tracks=[whole.tracks[i] for i in find_tracks(whole, settings.track)])
    if settings.span is not None:
        score = cut(score, *find_span(whole, settings.span))
        if whole.note_count and not score.note_count:
            warn(f"no note sounds in --span {settings.span}, so the result is silent.")
    if settings.key is not None:
        source = _key_to_leave(whole, parse_key(settings.key))
        score = moved_to_key(score, source, settings.key)
    if settings.transpose:
        score = transpose(score, settings.transpose)
    if settings.tempo is not None:
        score = stretch(score, score.tempo / settings.tempo)
    if settings.instrument is not None:
        score = _rescored(score, settings.instrument)
    return _looped(score) if settings.loop else score


def _looped(score: Score) -> Score:
    """`score` as a loop of whole bars, in which a pickup completes the last.

    A note that hangs over the end by less than a quarter is cut, and adds no bar.
    """
    last_start = int(score.all_notes()[:, 0].max(initial=0))
    least = max(last_start + 1, score.end_tick - score.ticks_per_quarter + 1)
    ends = score.barlines_to(least + score.pickup) - score.pickup
    end = int(ends[ends >= least][0])
    return cut(score, 0, end).replace(end_tick=end, loop=True)


def _key_to_leave(score: Score, wanted: Key) -> Key:
    """The key of `score`, in the mode of `wanted` if its signature says so."""
    if not any(len(track) and not track.is_drum for track in score.tracks):
        raise DescantError("it has no pitched notes, and so no key. Leave out --key.")
    found, written = find_key(score), score.key
    if written and written.is_modal:
        found = written
    elif found.mode != wanted.mode:
        # Relative keys are hard to tell apart, so a signature that someone chose has the last word.
        if written and written != Key() and written == Key(found.sharps, mode=wanted.mode):
            warn(
                f"the notes suggest {found}, but the piece is moved as the {written} it is marked."
            )
            return written
        found = find_mode(score, found) or found
    return found


def _rescored(score: Score, instruments: str) -> Score:
    programs = [parse_instrument(name) for name in instruments.split(",")]
    chosen = [index for index, track in enumerate(score.tracks) if not track.is_drum]
    if len(programs) == len(score.tracks) and (len(programs) > 1 or programs == [DRUMS]):
        chosen = list(range(len(programs)))
    if not chosen:
        raise DescantError("it has only drums, which keep their kit. Leave out --instrument.")
    if len(programs) not in (1, len(chosen)):
        raise DescantError(
            f"--instrument names {len(programs)} instruments for {len(chosen)} pitched "
            f"track{'s' * (len(chosen) > 1)}. Give one for all, or one each."
        )
    tracks = list(score.tracks)
    for index, program in zip(chosen, programs * len(chosen), strict=False):
        tracks[index] = _played_by(tracks[index], program)
    return score.replace(tracks=tracks)


def _played_by(track: Track, program: int) -> Track:
    """`track` on one General MIDI instrument throughout: no changes, and no other bank."""
    if track.is_drum and program == DRUMS:
        return track
    named_for_old = track.name.strip().casefold() == track.instrument.casefold()
    return track.replace(
        name="" if named_for_old else track.name,
        program=program % DRUMS,
        is_drum=program == DRUMS,
        program_changes=Values.none(),
        controls=track.controls[~np.isin(track.controls.number, (codes.BANK, codes.BANK_FINE))],
    )
