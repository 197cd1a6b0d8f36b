"""What each General MIDI instrument can play."""

FAMILIES = (
    "pianos", "mallets", "organs", "guitars", "basses", "strings", "ensembles", "brass", "reeds",
    "pipes", "synth leads", "synth pads", "synth effects", "folk", "percussion", "sound effects",
)  # fmt: skip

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


def compass(program: int) -> tuple[int, int, int]:
    """The lowest and highest comfortable pitch of `program`, and how many notes it holds."""
    return _COMPASS[max(first for first in _COMPASS if first <= program)]
