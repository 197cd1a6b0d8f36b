"""Layer 5: the rules that only a whole track can show, since sections are written apart."""

from collections.abc import Iterator

import numpy as np

from descant.measures.copy_guard import LONGEST_COPY, CopyGuard
from descant.models.band.avoid import Avoid
from descant.models.band.grid import TICKS
from descant.models.band.stage import HELD
from descant.score import Track, compass

_LOOKAHEAD = 256


def lawful(
    track: Track, guard: CopyGuard, avoid: Avoid, *, octaves: bool = False, loop: bool = False
) -> Track:
    """`track` without any note that would complete a copy of training music, or a user's pattern.

    Such a chord is inverted. A single note is tied to the last or rests, but the final one, and
    with `octaves` any, first tries another octave. In a `loop` the first notes follow the last.
    """
    bounds = np.append(np.diff(track.start, prepend=-1).nonzero()[0], len(track)).tolist()
    tops = track.pitch[np.array(bounds[1:], np.int64) - 1]
    pitch, end, kept = track.pitch.copy(), track.end.copy(), np.ones(len(track), bool)
    line: list[int] = []
    at = 0
    if loop and avoid:
        once = lawful(track, guard, avoid, octaves=octaves)
        line = once.pitch[np.diff(once.start, append=-1) != 0][-LONGEST_COPY:].tolist()
    while at < len(tops):
        recent, ahead = line[-LONGEST_COPY:], tops[at : at + _LOOKAHEAD]
        copies = guard.copies(np.append(recent, ahead).astype(np.int64))[len(recent) :]
        for top, copied in zip(ahead.tolist(), copies.tolist(), strict=True):
            at += 1
            if not copied and not (avoid and avoid.after(line)[top]):
                line.append(top)
                continue
            notes = slice(bounds[at - 1], bounds[at])
            chord = pitch[notes].tolist()
            banned = guard.banned(line[-LONGEST_COPY:]) | avoid.after(line)
            movable = not avoid.harmonic and (len(chord) > 1 or octaves or at == len(tops))
            options = _other_octaves(chord, track.program) if movable else ()
            if other := next((each for each in options if not banned[max(each)]), None):
                pitch[notes] = other
                line.append(max(other))
            else:
                kept[notes] = False
                before = slice(bounds[max(at - 2, 0)], bounds[at - 1])
                tied = np.isin(pitch[before], chord) & (track.start[notes][0] - end[before] < TICKS)
                # A tie may not make a new held clash.
                longest = np.maximum(track.start[before] + HELD * TICKS, end[before])
                end[before][tied] = np.minimum(end[notes][0], longest)[tied]
            break
    moved = track.with_notes(track.start[kept], end[kept], pitch[kept], track.velocity[kept])
    return moved.replace(end=np.minimum(moved.end, moved.next_strike()))


def _other_octaves(chord: list[int], program: int) -> Iterator[list[int]]:
    """`chord` with one outer note moved by octaves, so that its top changes; the nearest first."""
    low, high, _ = compass(program)
    lifted = chord[0] + 12 * ((chord[-1] - chord[0]) // 12 + 1)
    options = [[*chord[:-1], chord[-1] - 12], [*chord[1:], lifted]]
    for option in options[:: 1 if chord[-1] > 43 else -1]:
        if low <= option[-1] <= high and len(set(option)) == len(option):
            yield option
