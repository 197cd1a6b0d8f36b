"""What fields and directives set for a voice: unit length, key, transposition and instrument."""

import re
from dataclasses import dataclass, field

from descant.formats.abc.terms import PITCH, SYMBOLS, written_pitch
from descant.score.key import signature

_DRUM_CHANNEL = 10
_MIDDLE_C, _TREBLE_C = 60, 72
_CLEF = re.compile(
    r"(?<!name=)(?:\b(?:treble|bass|baritone|alto|tenor|mezzo|soprano)|\bclef=[CFG])[1-5]?"
    r"([+-](?:8|15))?"
)
_CLEF_OCTAVES = {"+8": 12, "-8": -12, "+15": 24, "-15": -24}
_INTERVAL = re.compile(rf"\b(sound|shift|instrument)={PITCH}(?:/?{PITCH})?(?!\S)")


@dataclass
class Settings:
    """What the header gives every voice, and each may then change.

    Voices start from a shallow copy, so the tables are replaced and never changed in place.
    """

    meter: tuple[int, int] | None = None
    unit: float | None = None
    signature: dict[str, int] = field(default_factory=lambda: signature(0))
    shifts: dict[str, int] = field(default_factory=dict)
    """Semitones from written to sounding, by cause."""
    transposition: int = 0
    """Their sum."""
    program: int = 0
    channel: int | None = None
    controls: dict[int, int] = field(default_factory=dict)
    drum_map: dict[int, int] = field(default_factory=dict)
    propagation: str = "pitch"
    broken_share: float = 0.5
    """The part of its length that > adds to a note."""
    symbols: dict[str, str] = field(default_factory=SYMBOLS.copy)

    @property
    def quarters(self) -> float:
        """The unit length, which follows from the meter where no field gives it."""
        return self.unit or (0.25 if self.meter and self.meter[0] / self.meter[1] < 0.75 else 0.5)

    @property
    def bar_quarters(self) -> float | None:
        """The length of a bar, unless the meter is free."""
        return 4 * self.meter[0] / self.meter[1] if self.meter else None

    @property
    def drums(self) -> bool:
        """Whether pitches choose drums."""
        return self.channel == _DRUM_CHANNEL

    def sounding(self, written: int) -> int:
        """The pitch that a written one sounds. Drums move by octave= only."""
        if self.channel != _DRUM_CHANNEL:
            return written + self.transposition
        pitch = written + self.shifts.get("octave", 0)
        return self.drum_map.get(pitch, pitch)

    def _shift(self, cause: str, semitones: int) -> None:
        self.shifts = self.shifts | {cause: semitones}
        self.transposition = sum(self.shifts.values())

    def read_shifts(self, text: str) -> None:
        """Heed the octave, clef and transposition of a K:, V: or I: field."""
        text = re.sub(r" *= *(?=[0-9+-])", "=", re.sub(r'"[^"]*"', "", text))
        for cause, name, semitones in (("octave", "octave", 12), ("transpose", "t|transpose", 1)):
            if found := re.search(rf"\b(?:{name})=([+-]?[0-9]+)", text):
                self._shift(cause, int(found[1]) * semitones)
        if found := _CLEF.search(text):
            self._shift("clef", _CLEF_OCTAVES.get(found[1], 0))
        for name, *notes in _INTERVAL.findall(text):
            first, second = (
                written_pitch(*note) if note[1] else None for note in (notes[:3], notes[3:])
            )
            if first is not None and second is not None:
                self._shift("transpose", second - (_TREBLE_C if name == "instrument" else first))

    def read_midi(self, command: str, text: str) -> None:
        """Heed a %%MIDI directive, other than one that adds an accompaniment."""
        numbers = [int(number) for number in re.findall(r"-?[0-9]{1,4}", text)]
        if command in ("nobarlines", "barlines"):
            self.propagation = "not" if command == "nobarlines" else "pitch"
        elif not numbers:
            return
        elif command == "program":
            self.program = numbers[:2][-1] % 128
        elif command == "voice" and (found := re.search(r"instrument=([0-9]{1,3})", text)):
            self.program = (int(found[1]) - 1) % 128
        elif command == "channel" and 1 <= numbers[0] <= 16:
            self.channel = numbers[0]
        elif command in ("transpose", "rtranspose"):
            self._shift("midi", numbers[0] + (command == "rtranspose") * self.shifts.get("midi", 0))
        elif command == "c":
            self._shift("middle c", numbers[0] - _MIDDLE_C)
        elif command == "drummap" and (found := re.match(PITCH, text)):
            self.drum_map = self.drum_map | {written_pitch(*found.groups("")): numbers[0]}
        elif command == "ratio" and len(numbers) > 1 and min(numbers) > 0:
            self.broken_share = (numbers[0] - numbers[1]) / (numbers[0] + numbers[1])
        elif command == "control" and re.fullmatch(r"[0-9]+\s+[0-9]+", text) and max(numbers) < 128:
            self.controls = self.controls | {numbers[0]: numbers[1]}
