"""The MIDI controllers that Descant uses, and their General MIDI defaults."""

MODULATION, VOLUME, PAN, EXPRESSION, REVERB, CHORUS = 1, 7, 10, 11, 91, 93
PEDAL, SOSTENUTO, SOFT_PEDAL = PEDALS = 64, 66, 67
RESET = 121
"""Lifts the pedals, and returns expression, modulation, bend and pressure to rest."""

PARAMETERS = (6, 38, 96, 97, 98, 99, 100, 101)
"""They choose and set a parameter, such as the bend range, and count only as a sequence."""

AT_REST = {VOLUME: 100, PAN: 64, EXPRESSION: 127, MODULATION: 0, REVERB: 40, CHORUS: 0}
AT_REST |= dict.fromkeys(PEDALS, 0)
