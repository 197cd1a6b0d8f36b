"""What a style says about new songs: where their form, harmony and tunes come from."""

from dataclasses import dataclass

VOCABULARIES = ("songbook", "triads", "sevenths", "jazz")
TUNE_SCALES = ("diatonic", "pentatonic", "blues")
TUNELESS = ("intro", "ending", "solo", "interlude")
"""The kinds of section for which no tune is written."""
CADENCES = ("open", "closed")


@dataclass(frozen=True)
class Songwriting:
    """The settings under a style's `[song]` heading. docs/styles.md explains each.

    `harmony`, `tunes` and `forms` name counts of the band model. One name of each is drawn for a
    song, so a name that is given twice is twice as likely.
    """

    harmony: tuple[str, ...] = ()
    tunes: tuple[str, ...] = ()
    forms: tuple[str, ...] = ()
    form: tuple[str, ...] = ()
    """Forms written out, which take the place of counted ones."""
    progression: tuple[str, ...] = ()
    """Roman numerals for a verse, which take the place of counted harmony."""
    moods: tuple[str, ...] = ()
    """Those that some songs have unasked."""
    small_band: tuple[str, ...] = ()
    """The only roles that play in some songs, such as the lead and the chords."""
    vocabulary: str = "songbook"
    """Whether chords keep their counted quality, or become "triads" or "sevenths". "jazz" is
    sevenths, with ii before V where there is room."""
    cadence: str = "open"
    """Whether a verse or chorus may end on any chord, or is "closed" by the tonic."""
    scale: str = "diatonic"
    pace: float = 2.0
    """About how many notes the tune has in a second."""
    syncopation: float = 0.0
    """The probability that a note on a beat is played an eighth early."""
    sung: bool = True
    """Whether the tune keeps to the range and the speed of an untrained voice."""
