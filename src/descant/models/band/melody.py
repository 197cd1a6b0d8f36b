"""Layer 4: the chain over intervals, given where the last note lies in the chord."""

from typing import Any

import numpy as np

from descant.models.band.grid import STEPS
from descant.models.band.library import MINOR_QUALITIES, Library
from descant.models.chain.backoff import Chain, contexts, history
from descant.score import Floats, Ints
from descant.theory import ROLES

WIDEST = 24
SYMBOLS = 2 * WIDEST + 1


def keys(
    degree: Any, minor: Any, changed: Any, place: Any, gap: Any, moves: list[Any]
) -> list[Any]:
    """The contexts of a note, or of columns of notes.

    `degree` is the note before, in semitones above this note's chord root; `changed` whether the
    chord is new; `place` the step in the bar; `gap` the steps to the next note; `moves` the last
    three intervals, latest first.
    """
    accent = 2 * (place == 0) + (place % STEPS == 0)
    return contexts([degree, minor], [changed], [accent, gap >= STEPS], *([move] for move in moves))


def intervals(library: Library, passages: Ints) -> tuple[list[Any], Ints, Ints]:
    """The contexts and symbols of all steps from note to note in `passages`, and whose each is.

    A chord counts as its lowest note, but in a lead as its highest.
    """
    onsets = library.onsets(passages)
    passage = passages[onsets.owner]
    pitch = np.where(library.passages.role[passage] == ROLES.index("lead"), onsets.top, onsets.low)
    root, quality = library.chords_at(passage, onsets.step)
    move = (pitch - np.roll(pitch, 1)).clip(-WIDEST, WIDEST)
    columns = keys(
        (np.roll(pitch, 1) - root) % 12,
        np.isin(quality, MINOR_QUALITIES),
        root != np.roll(root, 1),
        onsets.step % library.passages.bar[passage],
        onsets.gap,
        [history(move, back, onsets.position - 1, missing=99) for back in (1, 2, 3)],
    )
    follows = onsets.position > 0
    return [column[follows] for column in columns], move[follows] + WIDEST, onsets.owner[follows]


class Lines:
    """The chain of intervals in `passages`, each counted by its weight."""

    def __init__(self, library: Library, passages: Ints, weights: Floats) -> None:
        contexts_, symbols, owner = intervals(library, passages)
        # A figure that one passage repeats all through it is still one piece of evidence.
        seen = np.unique((contexts_[-1] * SYMBOLS + symbols) * 1009 + owner, return_inverse=True)[1]
        share = weights[owner] / np.sqrt(np.bincount(seen)[seen])
        self.chain = Chain.count(contexts_, symbols, SYMBOLS, share, smoothing=1.5)
        overall = np.bincount(symbols, share, SYMBOLS) + np.exp(
            -np.abs(np.arange(SYMBOLS) - WIDEST) / 3
        )
        self.overall = overall / overall.sum()

    def next_pitch(self, last: int, context: list[int]) -> Floats:
        """The probability of each of the 128 pitches after `last`."""
        chances = np.zeros(128 + 2 * WIDEST)
        chances[last : last + SYMBOLS] = self.chain.probabilities(context, self.overall)
        return chances[WIDEST:-WIDEST]
