"""The training song that a new song takes after.

Its line-up, pace and texture are the starting point, so that the parts suit each other, and it
weighs most in the chains. The tune, the chords and every pitch are drawn anew.
"""

import numpy as np

from descant.models.band.brief import Brief
from descant.models.band.grid import UNIT
from descant.models.band.manner import Manners
from descant.models.sampling import sample
from descant.score import DRUMS, Floats


def draw_guide(manners: Manners, brief: Brief, rng: np.random.Generator) -> int:
    """The training song to take after: one with a full band, and near to what was asked."""
    library = manners.library
    songs, passages = library.songs, library.passages
    count = len(songs.tempo)
    sections = np.bincount(library.sections.song, library.sections.bars / UNIT, count)

    def per_section(which: np.ndarray) -> Floats:
        playing = np.bincount(passages.song, which * manners.of.active, count)
        return np.asarray(playing / np.bincount(library.sections.song, minlength=count).clip(1))

    pitched, drums = per_section(passages.role > 0), per_section(passages.role == 0)
    allowed = np.bincount(passages.song, passages.role > 0, count) > 0
    if brief.style is not None and (allowed & (songs.style == brief.style)).any():
        allowed &= songs.style == brief.style
    logits = np.log(
        np.interp(pitched, [0, 1, 2], [1e-3, 0.1, 1])
        * np.interp(sections, [0.5, 2], [0.1, 1])
        * np.bincount(library.forms.song, library.forms.bars, count).clip(8, 160)
        * np.interp(per_section(passages.role == 1), [0, 0.5], [0.4, 1])
        * np.interp(songs.tempo, [40, 66, 170, 200, 240], [0.01, 1, 1, 0.15, 0.01])
    )
    named = [program for _, program in brief.instruments if program is not None]
    if named:
        # Near in sound: its passages are on these families, and it has each of them.
        families = passages.program[:, None] // 8 == np.unique(np.array(named) // 8)
        alike = np.array([per_section(family) for family in families.T])
        logits += 5 * alike.sum(0) / (pitched + drums + 1e-9) + 2 * (alike > 0.3).mean(0)
    if DRUMS in named or (brief.style is None and not named):
        # A song for a band, unless a style is named: styles count by their songs with drums.
        sizes = np.bincount(songs.style).clip(1)
        with_drums = (np.bincount(songs.style, allowed & (drums > 0.3)) / sizes)[songs.style]
        logits += np.log(with_drums**2 + 1e-6) + np.log(np.interp(drums, [0, 0.5], [0.3, 1]))
    if brief.meter:
        logits += 3 * (songs.beat == brief.meter.beat) + 3 * (songs.bar == brief.meter.bar)
    else:
        # Whoever counts bars or writes chords without naming a meter most likely means 4/4.
        counted = brief.options.bars or brief.chords or brief.form
        logits += 2 * np.isin(songs.bar, (36, 48, 72)) + (9 if counted else 1) * (songs.bar == 48)
    if brief.options.tempo:
        logits -= np.minimum((np.log2(songs.tempo / brief.options.tempo) / 0.25) ** 2, 8)
    if brief.key:
        logits += songs.minor == brief.key.minor
    return sample(logits, rng, allowed=allowed)
