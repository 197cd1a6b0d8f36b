"""Copying of the melody's lyrics to the other voices."""

import numpy as np

from descant.score import Ints, Track


def with_lyrics(voice: Track, tune: Track, quarter: int, *, restrike: bool) -> Track:
    """`voice` with every verse of `tune`, unless it has words of its own.

    A syllable goes to the note that starts with it, or else to one that starts before the next
    syllable. With `restrike`, a note that is held across a syllable is sung again for it.
    """
    ticks = np.union1d(tune.lyrics.tick, tune.verses.tick)
    if len(voice.lyrics) or not len(voice) or not len(ticks):
        return voice
    slack = quarter // 10
    if restrike:
        voice = struck_at(voice, ticks, slack)
    starts = np.append(voice.start, np.iinfo(np.int64).max)

    def on_note(ticks: Ints) -> Ints:
        return starts[voice.start.searchsorted(ticks - slack)]

    def has_note(ticks: Ints) -> Ints:
        following = np.append(ticks, voice.end.max())[ticks.searchsorted(ticks, side="right")]
        return np.flatnonzero(on_note(ticks) < np.maximum(following - slack, ticks + slack))

    verses = tune.verses
    lines = [verses[verses.line == line] for line in np.unique(verses.line)]
    sung = verses.chained([verses.none(), *(line[has_note(line.tick)] for line in lines)])
    return voice.replace(
        lyrics=tune.lyrics[has_note(tune.lyrics.tick)].retimed(on_note),
        verses=sung.retimed(on_note),
    )


def struck_at(voice: Track, ticks: Ints, slack: int) -> Track:
    """`voice` with its notes divided at those of `ticks` that lie well inside one."""
    ticks = ticks[np.diff(ticks, prepend=-slack - 1) > slack]
    note = np.maximum(voice.start.searchsorted(ticks, side="right") - 1, 0)
    inside = (ticks > voice.start[note] + slack) & (ticks < voice.end[note] - slack)
    start = np.union1d(voice.start, ticks[inside])
    note = voice.start.searchsorted(start, side="right") - 1
    end = np.minimum(voice.end[note], np.append(start[1:], voice.end[-1]))
    return voice.with_notes(start, end, voice.pitch[note], voice.velocity[note])
