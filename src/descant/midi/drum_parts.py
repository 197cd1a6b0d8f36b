"""Which notes are drums: those of channel 10, unless a GS, XG or GM2 message says otherwise."""

import re

import numpy as np

from descant.midi import codes
from descant.midi.messages import Messages
from descant.score.columns import Bools, Ints, Texts, Values

_XG_ON, _GM2_ON = re.compile("431.4c00007e"), re.compile("7e..0903")
_GS_PART = re.compile("41..4212401(.)15(..)")
_XG_PART = re.compile("431.4c080(.)07(..)")
_GS_CHANNELS = (9, 0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 11, 12, 13, 14, 15)


def switches_part(message: str) -> bool:
    """Whether a system-exclusive message turns a channel into drums, or out of them."""
    return bool(_GS_PART.match(message) or _XG_PART.match(message))


def drum_notes(messages: Messages, channel: Ints, on_rows: Ints, sysex: Texts) -> Bools:
    """Whether each note-on of `on_rows` plays a drum."""
    drums: Bools = channel[on_rows] % 16 == codes.DRUM_CHANNEL
    if not len(sysex):
        return drums
    switches: list[tuple[int, int, bool]] = []
    banks: dict[int, bool] = {}
    for tick, message in sysex:
        if found := _GS_PART.match(message):
            switches.append((_GS_CHANNELS[int(found[1], 16)], tick, found[2] != "00"))
        elif found := _XG_PART.match(message):
            switches.append((int(found[1], 16), tick, found[2] != "00"))
        elif _XG_ON.match(message):
            banks |= {126: True, 127: True}
        elif _GM2_ON.match(message):
            banks |= {120: True, 121: False}
    selects = (messages.status & 0xF0 == codes.CONTROL) & (messages.first == codes.BANK)
    columns = (column[selects].tolist() for column in (channel, messages.tick, messages.second))
    for number, tick, bank in zip(*columns, strict=True) if banks else ():
        switches.append((number, tick, banks.get(bank, number % 16 == codes.DRUM_CHANNEL)))

    for number in {switch[0] for switch in switches}:
        states = Values.of(*(switch[1:] for switch in switches if switch[0] == number))
        notes = channel[on_rows] == number
        choices = np.append(number % 16 == codes.DRUM_CHANNEL, states.value)
        drums[notes] = choices[states.row_at(messages.tick[on_rows[notes]]) + 1]
    return drums
