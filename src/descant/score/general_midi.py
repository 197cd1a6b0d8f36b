"""General MIDI: families of programs, their ranges, and the drum map. Programs count from 0.

Every group is a range or a tuple, so that both `in` and `numpy.isin` take it.
"""

from functools import cache

DRUMS = 128
"""Stands for the drum kit where a program number is expected."""

PROGRAM_NAMES = (
    "Acoustic Grand Piano", "Bright Acoustic Piano", "Electric Grand Piano", "Honky-tonk Piano",
    "Electric Piano 1", "Electric Piano 2", "Harpsichord", "Clavinet", "Celesta", "Glockenspiel",
    "Music Box", "Vibraphone", "Marimba", "Xylophone", "Tubular Bells", "Dulcimer", "Drawbar Organ",
    "Percussive Organ", "Rock Organ", "Church Organ", "Reed Organ", "Accordion", "Harmonica",
    "Tango Accordion", "Acoustic Guitar (nylon)", "Acoustic Guitar (steel)",
    "Electric Guitar (jazz)", "Electric Guitar (clean)", "Electric Guitar (muted)",
    "Overdriven Guitar", "Distortion Guitar", "Guitar Harmonics", "Acoustic Bass",
    "Electric Bass (finger)", "Electric Bass (pick)", "Fretless Bass", "Slap Bass 1", "Slap Bass 2",
    "Synth Bass 1", "Synth Bass 2", "Violin", "Viola", "Cello", "Contrabass", "Tremolo Strings",
    "Pizzicato Strings", "Orchestral Harp", "Timpani", "String Ensemble 1", "String Ensemble 2",
    "Synth Strings 1", "Synth Strings 2", "Choir Aahs", "Voice Oohs", "Synth Choir",
    "Orchestra Hit", "Trumpet", "Trombone", "Tuba", "Muted Trumpet", "French Horn", "Brass Section",
    "Synth Brass 1", "Synth Brass 2", "Soprano Sax", "Alto Sax", "Tenor Sax", "Baritone Sax",
    "Oboe", "English Horn", "Bassoon", "Clarinet", "Piccolo", "Flute", "Recorder", "Pan Flute",
    "Blown bottle", "Shakuhachi", "Whistle", "Ocarina", "Lead 1 (square)", "Lead 2 (sawtooth)",
    "Lead 3 (calliope)", "Lead 4 chiff", "Lead 5 (charang)", "Lead 6 (voice)", "Lead 7 (fifths)",
    "Lead 8 (bass + lead)", "Pad 1 (new age)", "Pad 2 (warm)", "Pad 3 (polysynth)", "Pad 4 (choir)",
    "Pad 5 (bowed)", "Pad 6 (metallic)", "Pad 7 (halo)", "Pad 8 (sweep)", "FX 1 (rain)",
    "FX 2 (soundtrack)", "FX 3 (crystal)", "FX 4 (atmosphere)", "FX 5 (brightness)",
    "FX 6 (goblins)", "FX 7 (echoes)", "FX 8 (sci-fi)", "Sitar", "Banjo", "Shamisen", "Koto",
    "Kalimba", "Bagpipe", "Fiddle", "Shanai", "Tinkle Bell", "Agogo", "Steel Drums", "Woodblock",
    "Taiko Drum", "Melodic Tom", "Synth Drum", "Reverse Cymbal", "Guitar Fret Noise",
    "Breath Noise", "Seashore", "Bird Tweet", "Telephone Ring", "Helicopter", "Applause", "Gunshot",
)  # fmt: skip

PIANOS = range(8)
"""With the electric pianos, the harpsichord and the clavinet."""
ORGANS = range(16, 21)
ACCORDIONS = (21, 23)
KEYBOARDS = (*PIANOS, 8, *ORGANS, *ACCORDIONS)
"""What two hands play on keys. 8 is the celesta."""
GUITARS = range(24, 32)
ELECTRIC_GUITARS = range(26, 32)
DISTORTED_GUITARS = (29, 30)
BASSES = range(32, 40)
"""Bass guitars, the plucked double bass and synth basses."""
VIOLIN, VIOLA, CELLO, CONTRABASS = SOLO_STRINGS = range(40, 44)
HARP, TIMPANI = 46, 47
STRING_ENSEMBLES = (44, 45, *range(48, 52))
VOICES = range(52, 55)
TUBA = 58
BRASS = range(56, 62)
SYNTH_BRASS = (62, 63)
REEDS = range(64, 72)
PIPES = range(72, 80)
WINDS = (22, *BRASS, *REEDS, *PIPES, 111)
"""What is blown, and so needs breath. 22 is the harmonica and 111 the shanai."""
SYNTH_LEADS = range(80, 88)
SYNTH_PADS = range(88, 104)
"""With the synth effects, which are held in the same way."""
SYNTH_EFFECTS = range(96, 104)
BANJO = 105
EFFECTS = range(112, 128)
"""Percussion and sound effects, whose pitches follow no chord."""

BASS_INSTRUMENTS = (*BASSES, CONTRABASS, TUBA)
"""What always plays the bass line."""
PADS = (*range(48, 55), *SYNTH_PADS)
"""What holds chords: string ensembles, choirs and synth pads."""
COMPING_INSTRUMENTS = (*PIANOS, *ORGANS, *ACCORDIONS, *GUITARS, HARP, BANJO)
"""What plays chords in rhythm."""

KICK, SIDE_STICK, SNARE, CLAP, ELECTRIC_SNARE = range(36, 41)
CLOSED_HI_HAT, PEDAL_HI_HAT, OPEN_HI_HAT = 42, 44, 46
LOW_FLOOR_TOM, FLOOR_TOM, LOW_TOM, MID_TOM, HIGH_MID_TOM, HIGH_TOM = TOMS = 41, 43, 45, 47, 48, 50
CRASH, RIDE, RIDE_BELL = 49, 51, 53
TAMBOURINE, COWBELL, MARACAS, CLAVES = 54, 56, 70, 75

KICKS = (35, KICK)
SNARES = (SNARE, ELECTRIC_SNARE)
HI_HATS = (CLOSED_HI_HAT, PEDAL_HI_HAT, OPEN_HI_HAT)
CRASHES = (CRASH, 52, 55, 57)
"""With the china and the splash."""
RIDES = (RIDE, RIDE_BELL, 59)
CYMBALS = tuple(sorted(CRASHES + RIDES))
FOOT_DRUMS = (*KICKS, PEDAL_HI_HAT)
HAND_DRUMS = (SIDE_STICK, *SNARES, CLOSED_HI_HAT, OPEN_HI_HAT, *TOMS, *CYMBALS)
"""What a kit's drummer strikes with a stick. Claps and shakers are a second player's."""
KIT_RANGE = (35, 59)
"""The lowest and highest pitch of the kit, without the Latin percussion above it."""
ROLAND_DRUMS = {22: CLOSED_HI_HAT, 26: OPEN_HI_HAT, 58: FLOOR_TOM}
"""The General MIDI drum for what Roland's kits send for a hi-hat's edge or a tom's rim."""

# From each program up to the next listed: lowest pitch, highest pitch, and notes at once.
_COMPASS = {
    0: (28, 100, 6), 6: (29, 89, 6), 8: (60, 105, 4), 9: (72, 105, 2), 10: (60, 100, 3),
    11: (53, 89, 4), 12: (45, 96, 4), 13: (65, 105, 2), 14: (60, 77, 2), 15: (50, 88, 2),
    16: (36, 96, 6), 21: (41, 89, 5), 22: (60, 96, 1), 23: (41, 89, 5), 24: (40, 84, 6),
    29: (40, 86, 4), 32: (28, 60, 1), 38: (24, 60, 1), 40: (55, 98, 1), 41: (48, 86, 1),
    42: (36, 76, 1), 43: (28, 60, 1), 44: (28, 96, 5), 46: (24, 100, 6), 47: (38, 57, 1),
    48: (28, 96, 5), 52: (43, 81, 4), 55: (48, 72, 2), 56: (54, 84, 1), 57: (40, 72, 1),
    58: (28, 58, 1), 59: (54, 82, 1), 60: (41, 77, 1), 61: (36, 84, 4), 64: (56, 87, 1),
    65: (49, 80, 1), 66: (44, 75, 1), 67: (36, 68, 1), 68: (58, 89, 1), 69: (52, 81, 1),
    70: (34, 72, 1), 71: (50, 91, 1), 72: (74, 105, 1), 73: (60, 96, 1), 74: (60, 91, 1),
    80: (28, 96, 4), 88: (36, 96, 5), 104: (48, 84, 3), 108: (60, 86, 2), 109: (60, 81, 1),
    110: (55, 93, 1), 111: (58, 84, 1), 112: (48, 84, 2),
}  # fmt: skip


@cache
def compass(program: int) -> tuple[int, int, int]:
    """The lowest and highest comfortable pitch of `program`, and how many notes it holds."""
    return _COMPASS[max(first for first in _COMPASS if first <= program)]
