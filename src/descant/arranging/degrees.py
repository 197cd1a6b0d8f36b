"""The pitches of a pattern's degrees over a chord, the notes of a line, and colours to add."""

from functools import lru_cache

from descant.score import Chord, Key
from descant.score.key import PENTATONIC_SCALES
from descant.theory.chord_scales import chord_scale

# For a degree that the chord lacks: its sizes in semitones, the usual one first.
_SIZES = {1: (0,), 2: (2, 1, 3), 3: (4, 3), 4: (5, 6), 5: (7, 6), 6: (9, 8), 7: (10, 11)}
# The raised fourth and the major seventh, by step and size; a figure takes the degree below.
_HARSH_DEGREES = ((3, 6), (6, 11))
_PRIMARY_ROOTS = (0, 5, 7)  # I, IV and V, on which the blues has dominant sevenths


@lru_cache(maxsize=4096)
def _degree_sizes(chord: Chord, key: Key) -> tuple[int, ...]:
    """The semitones of degrees 1 to 7 over `chord`: its own tones, and between them the key's.

    >>> _degree_sizes(Chord(4, "7"), Key(0, minor=True))
    (0, 1, 4, 5, 7, 8, 10)
    """
    own = {(degree - 1) % 7 + 1: size for degree, size in chord.degrees.items()}
    scale = chord_scale(chord, key)
    return tuple(
        own.get(degree, next((s for s in sizes if (chord.root + s) % 12 in scale), sizes[0]))
        for degree, sizes in _SIZES.items()
    )


@lru_cache(maxsize=8192)
def degree_interval(symbol: str, chord: Chord, key: Key, *, chromatic: bool) -> int:
    """The semitones above the chord's bass note of a pattern's degree, such as "5," or "b7".

    An altered degree is played as written only if `chromatic`, and never against the chord's own
    seventh. Over an inversion, each degree is the chord tone nearest to it.

    >>> [degree_interval(s, Chord(2, "m"), Key(), chromatic=False) for s in ("3", "5,", "10")]
    [3, -5, 15]
    """
    octave, step = divmod(int(symbol.strip("b#,")) - 1, 7)
    scale = _degree_sizes(chord, key)
    size = scale[step]
    if step == 5 and size == 8:  # a minor sixth grates on the fifth, and is no note to walk through
        size = scale[6] if scale[6] == 10 else scale[4]
    elif size not in chord.intervals and (step, size) in _HARSH_DEGREES:
        size = scale[step - 1]
    if chromatic and symbol[0] in "b#" and not (step == 6 and chord.seventh):
        size = max(_SIZES[step + 1][0], 11 * (step == 6)) + (1 if symbol[0] == "#" else -1)
    elif (chord.root + size) % 12 not in (*key.scale, *chord.pitch_classes):
        size = min(chord.intervals, key=lambda tone: abs(tone - size))
    if chord.lowest != chord.root and step:
        above = [(tone - chord.lowest) % 12 for tone in chord.pitch_classes]
        size = min(above, key=lambda tone: (abs(tone - size), -tone))
    return size + 12 * (octave - symbol.endswith(","))


@lru_cache(maxsize=4096)
def line_tones(chord: Chord, key: Key, scale: str = "chord") -> frozenset[int]:
    """The pitch classes through which a line may move over `chord`, by one of `SCALES`."""
    tones = set(chord.pitch_classes)
    if scale == "chord":
        return frozenset(chord_scale(chord, key))
    others = {(key.tonic + size) % 12 for size in PENTATONIC_SCALES[key.minor or scale == "blues"]}
    if scale == "blues":
        return frozenset(others | {chord.root})
    return frozenset(tones | (others & set(chord_scale(chord, key))))


@lru_cache(maxsize=8192)
def colour_tones(
    chord: Chord, key: Key, colours: tuple[str, ...], held: frozenset[int]
) -> tuple[int, ...]:
    """The pitch classes of `colours` that can be added to `chord` and leave its quality.

    They lie in `key`, but for "b7" on I, IV and V, and none lies a semitone from a pitch class
    that the melody holds. A major seventh that would becomes a sixth.

    >>> colour_tones(Chord(0), Key(), ("7", "9"), frozenset({0}))
    (9, 2)
    """
    family = chord.family
    if family not in ("major", "minor", "dominant") and chord.quality != "7sus4":
        return ()

    def fits(size: int, *, in_key: bool = True) -> bool:
        tone = (chord.root + size) % 12
        grates = {(tone + 1) % 12, (tone - 1) % 12} & (held | {chord.lowest} - {chord.root})
        return not grates and (tone in key.scale or not in_key)

    added: list[int] = []
    if chord.seventh is None and chord.sixth is None and not chord.tensions:
        is_primary = family == "major" and (chord.root - key.tonic) % 12 in _PRIMARY_ROOTS
        if "b7" in colours and fits(10, in_key=not is_primary):
            added = [10]
        elif "7" in colours:
            sizes = (10,) if family == "minor" else (10, 11, 9)
            # A dominant seventh on the tonic would send it away from home.
            unrestful = (10, key.tonic) if family == "major" else None
            added = [s for s in sizes if fits(s) and (s, chord.root) != unrestful][:1]
        elif "6" in colours and family == "major" and fits(9):
            added = [9]
    if not chord.tensions and chord.fifth == 7:
        added += [2] * ("9" in colours and fits(2))
        added += [9] * ("13" in colours and family == "dominant" and fits(9))
    return tuple((chord.root + size) % 12 for size in added)
