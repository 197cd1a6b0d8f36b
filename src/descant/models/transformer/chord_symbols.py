"""Chord symbols to condition on: typed by the user, detected in the notes, or repeated."""

from itertools import cycle, pairwise

import numpy as np

from descant.models.transformer.quantized import chord_rows
from descant.models.transformer.step_grid import StepGrid
from descant.score import Ints, Key, Score, Texts, chord_or_none, cut, parse_progression
from descant.theory import TRIADS, find_chords, find_key, find_roles
from descant.theory.chords import with_heard_thirds
from descant.theory.texture import is_line
from descant.theory.tune_chords import chords_under, tune_key

_FORM = 16  # the most bars of chords that come round again


def key_of(score: Score) -> Key | None:
    """The key of a song: the mode that it names, or else the key of its notes, if it has any."""
    if score.mode or not len(score.all_notes(drums=False)):
        return score.key
    return tune_key(score) if is_unaccompanied(score) else find_key(score)


def with_chords(score: Score, text: str, key: Key | None, start: int, end: int) -> Score:
    """`score` with the chords of `text` as its symbols from tick `start` up to `end`.

    Roman numerals count in `key`, or else in the song's own.
    """
    return parse_progression(text, key or key_of(score)).written_into(score, start, end)


def with_chords_repeated(score: Score, start: int, end: int) -> Score:
    """`score` with the chord symbols before tick `start` coming round again up to `end`.

    What returns is the longest stretch that has just been played twice, or else all of a short
    song, or else its last eight bars.
    """
    own, lines = score.chords, score.barlines.tolist()
    bars = []
    for low, high in list(pairwise(n for n in lines if score.pickup <= n <= start))[-2 * _FORM :]:
        row = own.row_at(low)
        held = [(low, own.text[row])] if row >= 0 else []
        if symbols := [*held, *own.between(low + 1, high)]:
            bars.append([((tick - low) / (high - low), text) for tick, text in symbols])
    twice = (n for n in range(_FORM, 3, -1) if bars[-n:] == bars[-2 * n : -n])
    form = bars[-next(twice, _FORM if len(bars) <= _FORM else _FORM // 2) :]
    new = zip(pairwise(n for n in lines if start <= n <= end), cycle(form), strict=False)
    again = [(a + int(at * (b - a)), text) for (a, b), bar in new for at, text in bar]
    return score.replace(chords=own.of(*own, *again))


def chords_of(score: Score, grid: StepGrid) -> Ints:
    """The chord symbols of `score` as `QuantizedScore.chords`."""
    symbols = {text: chord_or_none(text) for text in set(score.chords.text)}
    steps = grid.steps(np.asarray(score.chords.tick))
    return chord_rows(steps, [symbols[text] for text in score.chords.text])


def is_unaccompanied(score: Score) -> bool:
    """Whether `score` is a tune with nothing under it, drums apart."""
    pitched = [n for n, track in enumerate(score.tracks) if len(track) and not track.is_drum]
    if len(pitched) != 1 or not is_line(score.tracks[pitched[0]]):
        return False
    return find_roles(score)[pitched[0]] != "bass"


def with_detected_chords(score: Score, start: int, end: int, key: Key | None = None) -> Score:
    """`score` with symbols for the chords that its notes suggest from tick `start` up to `end`."""
    passage = cut(score, start, end)
    if not len(passage.all_notes(drums=False)):
        return score
    if is_unaccompanied(passage):
        return score.replace(
            chords=chords_under(passage, key, "triads").retimed(lambda tick: tick + start)
        )
    found = with_heard_thirds(find_chords(passage, key=key, vocabulary=TRIADS), passage)
    return score.replace(chords=Texts(found.tick + start, [*map(str, found.chords())]))
