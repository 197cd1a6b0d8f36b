"""A lead sheet: a form of named sections, with chords and perhaps a melody."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from descant.score.chord import Chord, chord_or_none
from descant.score.form import section_kinds
from descant.score.key import Key
from descant.score.score import Score
from descant.score.track import Track


class ChordSpan(NamedTuple):
    """A chord from tick `start` up to `end`, and the key in force there."""

    start: int
    end: int
    chord: Chord
    key: Key


class SheetSection(NamedTuple):
    """A section from tick `start` up to `end`. Its kind is one of `SECTION_KINDS`."""

    start: int
    end: int
    name: str
    kind: str


@dataclass(frozen=True)
class LeadSheet:
    """A view of a score whose first track, if it has one, is the melody.

    The chords are the score's symbols, and the sections its markers.
    """

    score: Score

    @property
    def key(self) -> Key:
        """The opening key; C major if the score names none."""
        return self.score.key or Key()

    @property
    def melody(self) -> Track:
        """The melody, which is empty in a chord chart."""
        return self.score.tracks[0] if self.score.tracks else Track.of()

    @cached_property
    def harmony(self) -> list[ChordSpan]:
        """Each chord, up to the next symbol or the end. Under "N.C." there is none."""
        score = self.score
        symbols = score.chords.between(0, score.end_tick).changes()
        chords = {text: chord_or_none(text) for text in set(symbols.text)}
        keys = [Key(sharps, minor, score.mode) for _, sharps, minor in score.keys] or [self.key]
        ends = [*symbols.tick[1:].tolist(), score.end_tick]
        key_rows = score.keys.row_at(symbols.tick).clip(0).tolist()
        return [
            ChordSpan(start, end, chord, keys[row])
            for (start, text), end, row in zip(symbols, ends, key_rows, strict=False)
            if (chord := chords[text])
        ]

    @cached_property
    def sections(self) -> list[SheetSection]:
        """The sections, each from its marker's nearest barline. Unmarked music is a verse."""
        score = self.score
        lines = score.barlines[1 - score.first_bar :]
        names = {int(lines[abs(lines - tick).argmin()]): name for tick, name in score.markers}
        names.pop(int(lines[-1]), None)
        names = {int(lines[0]): "Intro" if names else "Verse"} | names
        starts = list(names)
        ends = [*starts[1:], int(lines[-1])]
        kinds = section_kinds(list(names.values()))
        return list(map(SheetSection, starts, ends, names.values(), kinds))
