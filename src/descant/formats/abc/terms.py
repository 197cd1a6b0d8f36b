"""ABC's spellings of pitches, tuplets and decorations."""

from functools import lru_cache

from descant.score import parse_pitch

PITCH = r"(\^\^?|__?|=)?([A-Ga-g])([,']*)"
ALTERATIONS = {"^^": 2, "^": 1, "=": 0, "_": -1, "__": -2}
IN_THE_TIME_OF = {2: 3, 3: 2, 4: 3, 6: 2, 8: 3}
"""The usual tuplets. The others go by the meter."""
SYMBOLS = {"H": "fermata", "L": "accent", "O": "coda", "S": "segno", ".": "staccato"}
"""The decorations that one character stands for, until a U: field says otherwise."""
NOTE_MARKS = {
    "staccato": "staccato", "dot": "staccato", "wedge": "staccatissimo", "tenuto": "tenuto",
    "accent": "accent", ">": "accent", "emphasis": "accent", "marcato": "marcato", "^": "marcato",
    "P.M.": "palm mute", "fermata": "fermata", "invertedfermata": "fermata",
}  # fmt: skip
HAIRPINS = {
    "<(": "crescendo", "crescendo(": "crescendo", ">(": "diminuendo", "diminuendo(": "diminuendo",
    "<)": "hairpin stop", "crescendo)": "hairpin stop", ">)": "hairpin stop",
    "diminuendo)": "hairpin stop",
}  # fmt: skip
PEDAL = {"ped": 127, "ped(": 127, "ped-up": 0, "ped-end": 0, "ped)": 0}


@lru_cache
def natural_pitch(letter: str, octaves: str) -> int:
    """The MIDI pitch of a letter and its octave marks.

    >>> natural_pitch("C", ","), natural_pitch("c", "'")
    (48, 84)
    """
    octave = letter.islower() + octaves.count("'") - octaves.count(",")
    return parse_pitch(f"{letter}4") + 12 * octave


def written_pitch(sign: str, letter: str, octaves: str) -> int:
    """The MIDI pitch of a note outside any key, as fields and directives name one."""
    return natural_pitch(letter, octaves) + ALTERATIONS.get(sign, 0)
