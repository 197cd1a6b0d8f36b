"""The critic's training examples: features of each piece, its corruptions and its augmentations."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from descant import audio, progress
from descant.arranging.tune import melody_index, melody_of
from descant.audio.features import resampled
from descant.audio.fonts import small_soundfont
from descant.audio.sketch import sketch
from descant.corpus.executor import mapped
from descant.errors import DescantError, warn
from descant.models.critic.audio_features import audio_features, is_audible, levelled, score_times
from descant.models.critic.corruptions import CORRUPTIONS, on_piano
from descant.models.critic.options import TrainOptions
from descant.models.critic.sample import Chosen, Songwriter, Source, generated_songs, real_pieces
from descant.models.critic.symbolic_features import symbolic_features
from descant.score import Floats, Ints, Piece, Score
from descant.theory.texture import is_lone_line

FAULTS = (*CORRUPTIONS, "aimless")
# The kinds of example are numbered: the piece, each corruption, and the two augmentations.
CLEAN, AIMLESS, ON_PIANO, IN_FULL = 0, len(FAULTS), len(FAULTS) + 1, len(FAULTS) + 2
_FULL_SECONDS = 8
_RIVAL_CORRUPTIONS = 2
_LEAST_TUNE_NOTES = 16
_LEAST_PRESENCE = 0.85  # the share of its bars in which a melody must play, to stand by itself


@dataclass(frozen=True)
class Examples:
    """A row for each version of one piece, or of its melody. The first is the piece itself."""

    name: str
    style: str | None
    source: Source
    held_out: bool
    is_line: bool
    kinds: Ints
    notes: Floats
    sound: Floats
    """It has no rows for a rival, or for a melody that was taken from a fuller piece."""


def collect(
    pieces: Iterable[Piece], options: TrainOptions, writer: Songwriter | None
) -> tuple[list[Examples], list[Piece]]:
    """The examples of a sample of `pieces` and of the songs of `writer`, and the pieces used."""
    real = real_pieces(pieces, options)
    count, songs = generated_songs(real, writer, options) if writer else (0, iter(()))
    results = mapped(_examples, chain(real, songs), jobs=options.jobs)
    found = list(progress.tracked(results, "Listening", len(real) + count))
    used = [chosen.piece for chosen, examples in zip(real, found, strict=False) if examples]
    return [each for examples in found for each in examples], used


def lone_melody(score: Score) -> Score | None:
    """The melody of `score` by itself, if it has one that seldom rests for a bar."""
    melody = melody_of(score, melody_index(score))
    if len(melody) < _LEAST_TUNE_NOTES:
        return None
    bars = np.unique(score.bar_at([melody.start, melody.end - 1]))
    tune = score.replace(tracks=[melody], end_tick=0)
    return tune if len(bars) > _LEAST_PRESENCE * np.ptp(bars) and is_lone_line(tune) else None


def _examples(chosen: Chosen) -> list[Examples]:
    """The examples of a piece, and those of its melody."""
    rng, piece = np.random.default_rng(chosen.seed), chosen.piece

    def examples(score: Score, kinds: list[int], *rows: list[Floats]) -> Examples:
        labels = piece.name, piece.style, chosen.source, piece.split == "valid"
        return Examples(*labels, is_lone_line(score), np.array(kinds), *map(np.array, rows))

    def by_notes(score: Score, corruptions: int) -> Examples:
        versions = _versions(score, chosen.source, rng, corruptions)
        return examples(score, [*versions], [*map(symbolic_features, versions.values())], [])

    try:
        if chosen.source == "rival":
            return [by_notes(piece.score, _RIVAL_CORRUPTIONS)]
        found = [examples(piece.score, *_heard(chosen, rng))]
        if not found[0].is_line and (tune := lone_melody(piece.score)):
            found.append(by_notes(tune, len(CORRUPTIONS)))
    except DescantError as error:
        warn(f"skipped {piece.name}: {error}")
        return []
    return found


def _versions(
    score: Score, source: Source, rng: np.random.Generator, corruptions: int
) -> dict[int, Score]:
    """By kind, `score` and then its copies under so many corruptions, where those change it."""
    if source == "aimless":
        return {AIMLESS: score}
    drawn = sorted(rng.permutation(len(CORRUPTIONS))[:corruptions].tolist())
    copies = {1 + index: CORRUPTIONS[FAULTS[index]](score, rng) for index in drawn}
    return {CLEAN: score} | {k: c for k, c in copies.items() if c.note_count and c != score}


def _heard(
    chosen: Chosen, rng: np.random.Generator
) -> tuple[list[int], list[Floats], list[Floats]]:
    """The kinds, symbolic features and audio features of a piece's versions, a passage a round."""
    score, kinds, notes, sounds = chosen.piece.score, [], list[Floats](), []
    teaches_style = chosen.source == "real" and chosen.piece.style is not None
    starts, seconds = score_times(score)
    for start in np.resize(rng.permutation(starts), chosen.rounds).tolist():
        versions = _versions(score, chosen.source, rng, len(CORRUPTIONS))
        if teaches_style and (disguised := on_piano(score)).note_count:
            versions[ON_PIANO] = disguised
        for kind, version in versions.items():
            (sound,) = sketch(levelled(version), [start], seconds)
            if CLEAN < kind <= AIMLESS or is_audible(sound):
                kinds.append(kind)
                sounds.append(audio_features(sound))
                # Style is learned from the sound alone.
                notes.append(notes[0] if kind == ON_PIANO and notes else symbolic_features(version))
    if not kinds or kinds[0] not in (CLEAN, AIMLESS):
        raise DescantError("it is mostly silent.")
    if teaches_style:
        length, font = min(seconds, _FULL_SECONDS), small_soundfont()
        full = audio.excerpt(score, start, length, soundfont=font).mean(axis=1)
        if is_audible(full):
            kinds.append(IN_FULL)
            sounds.append(audio_features(resampled(full, audio.RATE)))
            notes.append(notes[0])
    return kinds, notes, sounds
