"""What every player knows of the song: its style, chords, bars and melody."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from random import Random

import numpy as np

from descant.arranging.intensity import PlannedBar
from descant.arranging.patterns import EIGHTH, QUARTER
from descant.arranging.style import Style
from descant.score import Chord, Track
from descant.score.lead_sheet import ChordSpan

HELD = 3 * EIGHTH // 2
"""A melody note of this many ticks is held: it is heard against the chord, not as passing."""
GRATING = (1, 13)
"""A semitone and a minor ninth."""


@dataclass
class Context:
    """One song, while its parts are written. Ticks are straight; swing comes later."""

    style: Style
    harmony: list[ChordSpan]
    bars: list[PlannedBar]
    melody: Track
    rng: Random
    bass_from: float = 0
    """The tick from which someone plays the bass line, so that chords can do without roots."""
    kicks: list[int] = field(default_factory=list)
    """The ticks at which the drummer's kick sounds."""

    @cached_property
    def changes(self) -> set[int]:
        """The ticks at which a chord starts."""
        return {span.start for span in self.harmony}

    @cached_property
    def barlines(self) -> set[int]:
        """The ticks at which a bar starts."""
        return {bar.start for bar in self.bars}

    @cached_property
    def _chord_starts(self) -> list[int]:
        return [span.start for span in self.harmony]

    @cached_property
    def _melody(self) -> tuple[list[int], list[int], list[int], list[int]]:
        """The melody's starts, ends and pitches, and the latest end up to each note."""
        start, end, pitch = self.melody.start, self.melody.end, self.melody.pitch
        return start.tolist(), end.tolist(), pitch.tolist(), np.maximum.accumulate(end).tolist()

    def chord_at(self, tick: int) -> ChordSpan | None:
        """The chord that sounds at `tick`."""
        index = bisect_right(self._chord_starts, tick) - 1
        return self.harmony[index] if index >= 0 and tick < self.harmony[index].end else None

    def melody_pitches(self, start: int, end: int, *, held: bool = False) -> frozenset[int]:
        """The melody's pitches between two ticks; with `held`, those of its longer notes."""
        starts, ends, pitches, reach = self._melody
        notes = range(bisect_right(reach, start), bisect_left(starts, end))
        shortest = HELD if held else 0
        return frozenset(
            pitches[n] for n in notes if ends[n] > start and ends[n] - starts[n] >= shortest
        )

    def clear_of_melody(self, pitch: int, start: int, end: int, chord: Chord) -> int:
        """`pitch`, or the nearest chord tone if it is none and grates on a held melody note."""
        tones = chord.pitch_classes
        if pitch % 12 in tones:
            return pitch
        held = self.melody_pitches(start, end, held=True)
        if not any(abs(pitch - sung) in GRATING for sung in held):
            return pitch
        nearby = sorted(range(pitch - 6, pitch + 7), key=lambda other: abs(other - pitch))
        return next(other for other in nearby if other % 12 in tones)

    def melody_gaps(self) -> list[tuple[int, int]]:
        """Where the melody rests or has settled on a long note, and so can be answered."""
        starts, _, _, reach = self._melody
        settled = [min(start + QUARTER, end) for start, end in zip(starts, reach, strict=True)]
        gaps = zip([0, *settled], starts, strict=False)
        return [(start, end) for start, end in gaps if end - start >= 2 * QUARTER]
