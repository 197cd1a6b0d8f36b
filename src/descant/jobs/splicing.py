"""One track's playing in some bars, put into another track."""

import numpy as np

from descant.score import PAN, PEDAL, VOLUME, Bools, Controls, Track, Values
from descant.score.controllers import REVERB

Span = tuple[int, int]

_MIX = (VOLUME, PAN, REVERB)
_EARLY = 16  # a note within this part of a quarter before a barline belongs to the bar after


def _starts_in(track: Track, span: Span, quarter: int) -> Bools:
    early = quarter // _EARLY
    return (track.start >= span[0] - early) & (track.start < span[1] - early)


def notes_in(track: Track, span: Span, quarter: int) -> Track:
    """`track` with only the notes that are struck in the ticks of `span`, or a hair before it."""
    return track.select(_starts_in(track, span, quarter))


def _anticipates(track: Track, barline: int, quarter: int) -> Bools:
    """Whether each note is struck in the beat before `barline` for the bar after it."""
    just_before = (track.start > barline - quarter) & (track.start < barline)
    return just_before & (track.end > barline + quarter // 4) & (not track.is_drum)


def heard_in(track: Track, span: Span, quarter: int) -> Track:
    """The notes that belong to `span`, with those held into it as if struck at its start."""
    held = (track.start < span[0]) & (track.end > span[0] + quarter // 4) & (not track.is_drum)
    own = _starts_in(track, span, quarter) & ~_anticipates(track, span[1], quarter)
    part = track.select(held | own)
    return part.replace(start=np.maximum(part.start, span[0]), end=np.maximum(part.end, span[0]))


def spliced(
    old: Track,
    new: Track,
    span: Span,
    quarter: int,
    *,
    keep_before: bool = False,
    keep_after: bool = False,
) -> Track:
    """`old`, with its own instrument and mix, playing as `new` does in `span`.

    A note that is held into the span is cut there, and one that only anticipates it goes. One that
    anticipates the bar after it stays, and any other that was held into that bar is struck again
    there. With `keep_before` or `keep_after`, nothing that starts on that side changes.

    >>> held = Track.of([(0, 5760, 60, 80)])
    >>> spliced(held, Track.of([(1920, 3840, 62, 80)]), (1920, 3840), 480).notes[:, :3].tolist()
    [[0, 1920, 60], [1920, 3840, 62], [3840, 5760, 60]]
    """
    start, end = span
    inside, leads_on = _starts_in(old, span, quarter), _anticipates(old, end, quarter)
    inside &= ~leads_on & (old.start >= start * keep_before)
    enters = ~inside & (old.start < start) & (old.end > start) & (not keep_before)
    anticipates = enters & _anticipates(old, start, quarter)
    rings_on = (old.end > end + quarter // 2) & (not keep_after and not old.is_drum)
    last = int(old.start[leads_on].min(initial=end))
    kept, tails = old.notes, old.notes[(inside | enters) & rings_on]
    played = notes_in(new, (start, last), quarter).notes
    kept[enters, 1] = start
    tails[:, 0] = end
    played[:, :2] = played[:, :2].clip(start, last)
    notes = np.concatenate([kept[~inside & ~anticipates], played, tails])

    def is_played(controls: Controls) -> Bools:
        return (controls.tick >= start) & (controls.tick <= end) & ~np.isin(controls.number, _MIX)

    # At the span's end the new player lets go, and then the old one goes on.
    stays = ~is_played(old.controls) | (old.controls.tick == end)
    bends = old.bends[(old.bends.tick < start) | (old.bends.tick >= end)]
    result = old.with_notes(*notes.T).replace(
        controls=Controls.chained([new.controls[is_played(new.controls)], old.controls[stays]]),
        bends=Values.chained([new.bends.between(start, end + 1), bends]),
    )
    return _with_pedal_of(old, new, result, span)


def _with_pedal_of(old: Track, new: Track, result: Track, span: Span) -> Track:
    """`result`, with the pedal of `new` at the start of `span` and that of `old` at its end."""

    def is_down(track: Track, tick: int) -> bool:
        pedal = track.controls[track.controls.number == PEDAL]
        return bool((pedal.between(0, tick + 1).value[-1:] >= 64).any())

    for tick, player in zip(span, (new, old), strict=True):
        if (wanted := is_down(player, tick)) != is_down(result, tick):
            change = Controls.of((tick, PEDAL, 127 * wanted))
            result = result.replace(controls=Controls.chained([result.controls, change]))
    return result
