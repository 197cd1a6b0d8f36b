"""The scale that goes with a chord in a key, and what each note is to the chord."""

from functools import lru_cache

from descant.score import Chord, Key
from descant.score.key import PENTATONIC_SCALES

ROOT, THIRD, FIFTH, OTHER_CHORD_TONE, TENSION, AVOID_NOTE, CHROMATIC = range(7)
"""The functions of a note over a chord. A tension is a scale note that can be held, and an avoid
note one that lies a semitone above a chord tone."""
_MINOR_PENTATONIC = PENTATONIC_SCALES[True]


@lru_cache(maxsize=4096)
def chord_scale(chord: Chord, key: Key) -> tuple[int, ...]:
    """The pitch classes of `key`, with the degrees that `chord` alters replaced by its own tones.

    >>> chord_scale(Chord(4, "7"), Key()), chord_scale(Chord(5, "m"), Key())
    ((0, 2, 4, 5, 8, 9, 11), (0, 2, 4, 5, 7, 8, 11))
    """
    tones = set(chord.pitch_classes)
    scale = set(key.scale)
    for tone in tones - scale:
        interval = (tone - chord.root) % 12
        if "diminished" in chord.family:
            raised = interval == 0
        else:
            raised = interval in (4, 8, 9, 11) or (interval == 7 and chord.root in key.scale)
        scale -= {(tone + (-1 if raised else 1)) % 12}
    return tuple(sorted(scale | tones))


@lru_cache(maxsize=4096)
def note_functions(chord: Chord, key: Key, blues: bool = False) -> tuple[int, ...]:
    """The function over `chord` of each of the 12 pitch classes.

    With `blues` the scale is the tonic's minor pentatonic, whatever the chord.

    >>> note_functions(Chord(0), Key())[2:6] == (TENSION, CHROMATIC, THIRD, AVOID_NOTE)
    True
    """
    tones = chord.pitch_classes
    scale = [(key.tonic + n) % 12 for n in _MINOR_PENTATONIC] if blues else chord_scale(chord, key)
    named = {0: ROOT, chord.third: THIRD, chord.fifth: FIFTH}

    def function(note: int) -> int:
        if note in tones:
            return named.get((note - chord.root) % 12, OTHER_CHORD_TONE)
        if note not in scale:
            return CHROMATIC
        return AVOID_NOTE if (note - 1) % 12 in tones else TENSION

    return tuple(function(note) for note in range(12))
