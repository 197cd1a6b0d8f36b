"""The numbers of the MIDI specification that reader and writer share."""

NOTE_OFF, NOTE_ON, KEY_PRESSURE, CONTROL = 0x80, 0x90, 0xA0, 0xB0
PROGRAM, PRESSURE, BEND = 0xC0, 0xD0, 0xE0
SYSEX, ESCAPE, META = 0xF0, 0xF7, 0xFF

TEXT, COPYRIGHT, NAME, INSTRUMENT, LYRIC, MARKER, CUE, DEVICE = 1, 2, 3, 4, 5, 6, 7, 9
PORT, END_OF_TRACK, TEMPO, METER, KEY, PRIVATE = 0x21, 0x2F, 0x51, 0x58, 0x59, 0x7F

BANK, BANK_FINE, SOUND_OFF, NOTES_OFF = 0, 32, 120, 123
ALL_OFF = (SOUND_OFF, NOTES_OFF, 124, 125, 126, 127)  # a change of mode ends the notes too
DRUM_CHANNEL = 9
LONGEST_DELTA = 2**28 - 1

# What MIDI has no message for goes into sequencer-specific events, which other programs skip.
# 7D is the manufacturer id set aside for non-commercial use.
CHORD, FERMATA, LOOP, ONE_PART, FILLER = (b"\x7dDescant" + bytes([tag]) for tag in b"cflp_")
EXACT_LENGTH, CALIBRATED = b"\x7dDescantx", b"\x7dDescantv"
NOTATION = b"\x7dDescantn"
