"""Alto, tenor and bass for a melody."""

from dataclasses import replace
from pathlib import Path
from typing import Any, overload

import numpy as np

from descant import formats, models
from descant.errors import DescantError, warn
from descant.files import StrPath
from descant.jobs.harmonize_warnings import report_clashes, report_own_faults
from descant.jobs.outputs import Outputs, Paths, as_score
from descant.jobs.written_voices import written_voices
from descant.models.base import Model
from descant.models.chorale.options import HarmonizeOptions
from descant.models.chorale.styles import STYLES
from descant.options import build, resolve_seed
from descant.score import (
    PAN,
    Controls,
    Key,
    Meters,
    Score,
    Tempos,
    Texts,
    parse_key,
    parse_meter,
    parse_progression,
)  # fmt: skip
from descant.score.chord import NO_CHORD
from descant.score.progression import ChordBar
from descant.score.typed import parse_notes
from descant.text import listing
from descant.theory.voice_leading import keys_at

_TYPED_TEMPO = 80
_TRIES = 6  # for a setting that differs from those before it
_BACKGROUND = 0.55  # of the other voices' velocity, in a practice file


@overload
def harmonize(
    melody: Score | StrPath | None = None, *, count: int, **options: Any
) -> list[Score]: ...
@overload
def harmonize(melody: Score | StrPath | None = None, **options: Any) -> Score: ...
def harmonize(
    melody: Score | StrPath | None = None,
    *,
    output: Paths = None,
    model: StrPath | Model | None = None,
    count: int | None = None,
    seed: int | None = None,
    piece: int | str | None = None,
    track: int | str | None = None,
    **options: Any,
) -> Score | list[Score]:
    """Set `melody`, or typed `notes`, for four voices; with `count`, in so many different ways.

    The melody's notes, and those of any other voice that is written, stay as they are. `options`
    are the fields of `HarmonizeOptions` and those of `write`.
    """
    outputs = Outputs(output, options, count=count, inputs=[melody, model])
    asked = build(HarmonizeOptions, options, "harmonize")
    if asked.practice and not any(_practice_paths(outputs.paths[0], "alto")):
        raise DescantError(
            f"--practice needs an output that ends in {listing(_audio_suffixes(), 'or')}."
        )
    if (melody is None) == (asked.notes is None):
        raise DescantError("harmonize takes one melody. Give either a file or --notes.")
    key = None if asked.key is None else parse_key(asked.key)
    style = STYLES[asked.style]
    harmonizer = models.load(model or models.PRETRAINED / style.model_file)
    if harmonizer.kind != "chorale":
        raise DescantError(
            f"a {harmonizer.kind} model cannot harmonize. Give --model a chorale one."
        )
    first = resolve_seed(seed)
    score = _melody(melody, asked, piece, first)

    choirs: list[Score] = []
    try:
        written = written_voices(score, track, asked.voice)
        if asked.chords is not None:
            score = score.replace(tracks=tuple(written.values()))
            score = score.replace(chords=_laid_out(asked.chords, score, key))
            report_clashes(score)
        for index in range(len(outputs.paths)):
            for attempt in range(_TRIES):
                choir = harmonizer.harmonize(
                    score,
                    written,
                    np.random.default_rng([first + index, attempt]),
                    temperature=asked.temperature + attempt,
                    key=key,
                    firm_chords=asked.chords is not None,
                    style=style,
                )
                if choir not in choirs:
                    break
            else:
                warn(f"setting {index + 1} is the same as an earlier one: the rules leave few.")
            choirs.append(choir)
    except DescantError as error:
        name = "the melody" if melody is None or isinstance(melody, Score) else melody
        raise DescantError(f"cannot harmonize {name}: {error}") from error
    report_own_faults(choirs[0], list(written))
    for index, choir in enumerate(choirs):
        outputs.write(choir, index)
        if asked.practice:
            _write_practice(choir, outputs.paths[index], outputs.options)
    return choirs[0] if count is None else choirs


def _melody(
    melody: Score | StrPath | None, asked: HarmonizeOptions, piece: int | str | None, seed: int
) -> Score:
    if piece is not None and (melody is None or isinstance(melody, Score)):
        raise DescantError("--piece picks from a file of several pieces. Leave it out.")
    if melody is None:
        score = parse_notes(asked.notes or "", asked.meter)
        return score.replace(tempos=Tempos.of((0, asked.tempo or _TYPED_TEMPO)))
    score = as_score(melody, piece, seed)
    if asked.meter is not None:
        score = score.replace(meters=Meters.of((0, *parse_meter(asked.meter))))
    return score.replace(tempos=Tempos.of((0, asked.tempo))) if asked.tempo else score


def _laid_out(text: str, score: Score, key: Key | None) -> Texts:
    """Typed chords as symbols, from bar 1 or from each section that has a list of its own."""
    progression = parse_progression(text, key or keys_at(score, np.array([score.end_tick]))[0])
    # A section that has no list is harmonized freely.
    progression = replace(progression, sections={"": [ChordBar((None,))]} | progression.sections)
    # A MIDI file often holds a pickup as a first bar that begins with a long rest.
    entry = min(int(track.start[0]) for track in score.tracks)
    opening = max(int(score.bar_at(entry)), 1)
    if opening < score.bars:
        middle = (score.bar_start(opening) + score.bar_start(opening + 1)) / 2
        opening += entry >= middle
    symbols = progression.symbols(score, score.bar_start(opening)).changes()
    return symbols[1:] if NO_CHORD in symbols.text[:1] else symbols


def _audio_suffixes() -> list[str]:
    from descant.formats.sound import ENCODINGS  # it loads the synthesizer

    return list(ENCODINGS)


def _practice_paths(paths: list[Path], voice: str) -> list[Path]:
    return [
        p.with_stem(f"{p.stem}-practice-{voice}")
        for p in paths
        if p.suffix.lower() in _audio_suffixes()
    ]


def _write_practice(choir: Score, paths: list[Path], options: dict[str, Any]) -> None:
    """For each voice, audio in which it is loud and to the right, and the rest soft and left."""
    synth = {name: options[name] for name in ("soundfont", "synth") if name in options}
    for front in choir.tracks:
        tracks = [
            track.replace(
                velocity=np.full(len(track), round(110 * (1 if track is front else _BACKGROUND))),
                controls=Controls.of((0, PAN, 88 if track is front else 40)),
            )
            for track in choir.tracks
        ]
        mix = choir.replace(tracks=tuple(tracks))
        formats.write_each(mix, _practice_paths(paths, front.name.lower()), **synth)
