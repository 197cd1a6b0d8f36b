"""Which release ends which note."""

import numpy as np

from descant.midi import codes
from descant.midi.messages import Messages
from descant.score.columns import Bools, Ints


def pair_notes(messages: Messages, channel: Ints, last_tick: int) -> tuple[Ints, Ints]:
    """The row of every note-on, and the tick at which its note ends.

    Within a track, releases of a key end its notes first in, first out. A note that has no
    release of its own ends at the next event of its key in any track, or else at `last_tick`.
    `channel` counts on through the ports.
    """
    rows = (messages.status < codes.KEY_PRESSURE).nonzero()[0]
    key = (messages.track << 11 | (messages.status & 15) << 7 | messages.first)[rows]
    order = (key.astype(np.uint16) if key.max(initial=0) < 2**16 else key).argsort(kind="stable")
    rows, key = rows[order], key[order]
    on = (messages.status[rows] >= codes.NOTE_ON) & (messages.second[rows] > 0)
    on_rows, off_rows = rows[on], rows[~on]

    if np.array_equal(key[on], key[~on]) and (on_rows < off_rows).all():
        end = messages.tick[off_rows]
    else:
        stray, lost = unmatched(key, on)
        end = np.empty(len(on_rows), np.int64)
        end[~lost[on]] = messages.tick[rows[~on & ~stray]]
        if lost.any():
            sounding_key = channel[rows] * 128 + messages.first[rows]
            end[lost[on]] = _next_event(sounding_key, messages.tick[rows], lost, last_tick)
    return on_rows, _silenced(messages, channel, on_rows, end)


def unmatched(key: Ints, on: Bools) -> tuple[Bools, Bools]:
    """Of events sorted by key: releases with no note to end, and notes with no release."""
    step = on * 2 - 1
    fresh = np.append(True, key[1:] != key[:-1])
    group = fresh.cumsum() - 1
    apart = group * 2 * (len(key) + 1)  # keeps the running minima of different keys apart
    total = step.cumsum()
    balance = total - (total - step)[fresh][group]
    floor = np.minimum.accumulate(np.minimum(balance, 0) - apart) + apart
    stray = floor < np.where(fresh, 0, np.roll(floor, 1))
    held = balance - floor + apart
    return stray, on & (np.minimum.accumulate(held[::-1])[::-1] == held)


def _next_event(key: Ints, tick: Ints, asked: Bools, last_tick: int) -> Ints:
    """For each `asked` event, the next later tick at which its key is struck or released."""
    ticks, rank = np.unique(tick, return_inverse=True)
    place = key * len(ticks) + rank
    ordered = np.append(np.sort(place), -1)
    following = ordered[ordered[:-1].searchsorted(place[asked], side="right")]
    same_key = following // len(ticks) == key[asked]
    return np.where(same_key, ticks[following % len(ticks)], np.maximum(last_tick, tick[asked]))


def _silenced(messages: Messages, channel: Ints, on_rows: Ints, end: Ints) -> Ints:
    """`end`, brought forward where an all-notes-off message comes first."""
    modes = (messages.first >= codes.SOUND_OFF).nonzero()[0]
    modes = modes[messages.status[modes] & 0xF0 == codes.CONTROL]
    offs = modes[np.isin(messages.first[modes], codes.ALL_OFF)] if len(modes) else modes
    for number in set(channel[offs].tolist()):
        ticks = np.append(np.sort(messages.tick[offs[channel[offs] == number]]), end.max(initial=0))
        notes = channel[on_rows] == number
        after = ticks[ticks[:-1].searchsorted(messages.tick[on_rows[notes]], side="right")]
        end[notes] = np.minimum(end[notes], after)
    return end
