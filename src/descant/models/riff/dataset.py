"""The training data: each song's guitar and bass sequences, and its chord counts."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from descant import progress
from descant.errors import DescantError
from descant.measures.copy_guard import guarded_runs
from descant.measures.fingerprint import Hashes
from descant.models.model_file import Content
from descant.models.neural import validation
from descant.models.riff.fields import BASS, GUITAR, ROOT, STRIKE, RiffSequence, sequence_of
from descant.score import Piece
from descant.theory import find_key
from descant.theory.strings import basses, guitars

_MOST_GUITARS = 4


@dataclass(frozen=True)
class TrainingSong:
    """A sequence of each guitar with the bass, the rhythm guitar's first."""

    sequences: list[RiffSequence]
    runs: Hashes
    tempo: float
    notes: int
    credit: str | None


def read_songs(
    pieces: Iterable[Piece], parent: Content | None = None
) -> tuple[list[TrainingSong], list[TrainingSong]]:
    """The songs to train and to validate on: those of `pieces` that have a guitar and a bass."""
    found, count = [], 0
    for piece in pieces:
        score, count = piece.score, count + 1
        track_groups, bass = guitars(score)[:_MOST_GUITARS], basses(score)[:1]
        if track_groups and bass:
            key = find_key(score)
            sequences = [
                sequence_of(score, [[i], bass], key, rhythm=i == track_groups[0])
                for i in track_groups
            ]
            notes = sum(len(score.tracks[index]) for index in track_groups + bass)
            song = TrainingSong(sequences, guarded_runs(score), score.tempo, notes, piece.credit)
            found.append((song, piece))
    if all(piece.split == "valid" for _, piece in found):
        raise DescantError(
            "no song to learn from has both a guitar and a bass. Give songs with a track of each: "
            "General MIDI programs 24-31 and 32-39, counted from 0."
        )
    progress.note(f"{len(found)} of {count} pieces have a guitar and a bass")
    return validation.split(found, parent)


def chord_counts(songs: Iterable[TrainingSong]) -> Counter[tuple[int, ...]]:
    """How often the rhythm guitars strike each chord of two notes or more."""
    counts: Counter[tuple[int, ...]] = Counter()
    for fields in (song.sequences[0].fields for song in songs):
        struck = fields[(fields[:, GUITAR] == STRIKE) & (fields[:, ROOT + 1] > 0), ROOT:BASS]
        for chord, count in zip(*np.unique(struck, axis=0, return_counts=True), strict=True):
            counts[tuple(np.unique(chord.cumsum()).tolist())] += int(count)
    return counts
