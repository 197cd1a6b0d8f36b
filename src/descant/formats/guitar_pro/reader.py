"""A song of PyGuitarPro as a sheet."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from descant import limits
from descant.formats.sheet import (
    FINE_RESOLUTION,
    Measure,
    Sheet,
    SheetBar,
    SheetNote,
    SheetPart,
    checked_meter,
    sounding_key,
)
from descant.score import PAN, VOLUME, Controls, Track, chord_or_none
from descant.score.marks import PALM_MUTE, STRAIGHT
from descant.text import detect_encoding

_FEELS = {"none": (STRAIGHT, 8), "eighth": (2 / 3, 8), "sixteenth": (2 / 3, 16)}
_MARKS = {
    "palmMute": PALM_MUTE, "staccato": "staccato", "accentuatedNote": "accent",
    "heavyAccentuatedNote": "marcato",
}  # fmt: skip
# By fret, the semitones from the open string to its natural harmonic.
_HARMONICS = {2: 36, 3: 31, 4: 28, 5: 24, 7: 19, 9: 28, 12: 12, 16: 28, 19: 19, 24: 24}
_NATURAL_HARMONIC = 1
_GHOST_SHARE = 0.6  # of the velocity
_SYLLABLE = re.compile(r"[^\s-]+-?")

Decode = Callable[[str], str]


def sheet_of(song: Any) -> Sheet:
    """What `song` says, whose text was read as Latin-1. An impossible value is a ValueError."""
    if not (song.measureHeaders and song.tracks):
        raise ValueError("no bars or no tracks")
    decode = _decoder(song)
    sheet = Sheet(
        bars=_bars(song, decode),
        title=decode(song.title),
        copyright=decode(song.copyright),
        authors=[("composer", decode(song.music or song.artist))],
    )
    if song.words != song.music:  # versions 3 and 4 have one name for both
        sheet.authors.append(("lyricist", decode(song.words)))
    for track in song.tracks:
        reader = _TrackReader(track, sheet, decode)
        sheet.parts.append(reader.part)
        if song.lyrics and song.lyrics.trackChoice == track.number:
            reader.sing(song.lyrics.lines)
    if len(sheet.bars) > 1 and sheet.bars[0].length < sheet.bars[1].length:
        sheet.bars[0].meter = sheet.bars[1].meter  # a pickup is written in a meter of its own
    return sheet


def _decoder(song: Any) -> Decode:
    """Guitar Pro saves text in its computer's own encoding, and does not name it."""
    texts = [
        song.title,
        song.artist,
        song.music,
        song.words,
        song.copyright,
        str(song.lyrics or ""),
    ]
    texts += [track.name for track in song.tracks]
    texts += [header.marker.title for header in song.measureHeaders if header.marker]
    encoding = detect_encoding("\n".join(texts).replace("\0", "").encode("latin-1")) or "cp1252"
    return lambda text: text.encode("latin-1").decode(encoding, "replace").strip()


def _bars(song: Any, decode: Decode) -> list[SheetBar]:
    bars = []
    swung = any(header.tripletFeel.name != "none" for header in song.measureHeaders)
    keyed = any(header.keySignature.value != (0, 0) for header in song.measureHeaders)
    for header in song.measureHeaders:
        signature = header.timeSignature
        beats, unit = checked_meter(signature.numerator, signature.denominator.value)
        sharps, minor = (header.keySignature if keyed else song.key).value
        bar = SheetBar(length=4 * beats / unit, meter=(beats, unit), opens=header.isRepeatOpen)
        bar.keys[0] = sounding_key(sharps, "minor" * minor, 0)
        bar.times = header.repeatClose + 1 if header.repeatClose > 0 else None
        bar.ending = frozenset(n + 1 for n in range(8) if header.repeatAlternative >> n & 1)
        bar.swing |= {0: _FEELS[header.tripletFeel.name]} if swung else {}
        if header.marker and (name := decode(header.marker.title)):
            bar.markers[0] = (name,)
        _add_directions(bar, header)
        bars.append(bar)
    bars[0].tempos[0] = (song.tempo if song.tempo > 0 else 120,)
    first_ending = None  # only its first bar need be marked
    for index, bar in enumerate(bars):
        first_ending = (
            index if 1 in bar.ending else None if bar.opens or bar.ending else first_ending
        )
        if bar.times and first_ending is not None:
            for inside in bars[first_ending : index + 1]:
                inside.ending = bars[first_ending].ending
            first_ending = None
    return bars


def _add_directions(bar: SheetBar, header: Any) -> None:
    """Heed signs such as "Segno Segno", and jumps such as "Da Segno Segno al Double Coda"."""
    sign = header.direction.name if header.direction else ""
    jump = header.fromDirection.name.partition(" al ")[0] if header.fromDirection else ""
    target = jump.removeprefix("Da ")
    bar.fine, bar.da_capo = sign == "Fine", target == "Capo"
    bar.segno, bar.coda = (sign if word in sign else None for word in ("Segno", "Coda"))
    bar.dal_segno, bar.to_coda = (target if word in target else None for word in ("Segno", "Coda"))


def _quarters(duration: Any) -> float:
    plain = 4 / duration.value * (1.5 if duration.isDotted else 1)
    return float(plain * duration.tuplet.times / duration.tuplet.enters)


class _TrackReader:
    """Reads a track into a part. Its tempos and chord names go into the sheet's bars."""

    def __init__(self, track: Any, sheet: Sheet, decode: Decode) -> None:
        self.sheet, self.decode, self.drums = sheet, decode, bool(track.isPercussionTrack)
        self.tuning = tuple(string.value + track.offset for string in reversed(track.strings))
        if not self.drums and not all(0 <= pitch <= 127 for pitch in self.tuning):
            raise ValueError(f"a string of track {track.number} that no pitch is tuned to")
        instrument = Track.of(
            name=decode(track.name), is_drum=self.drums, tuning=() if self.drums else self.tuning
        )
        if channel := track.channel:
            mix = ((VOLUME, channel.volume), (PAN, channel.balance))
            instrument = instrument.replace(
                program=channel.instrument % 128,
                controls=Controls.of(*((0, control, min(level, 127)) for control, level in mix)),
            )
        self.part = SheetPart(instrument)
        self.last: dict[tuple[str, int], tuple[list[SheetNote], int]] = {}  # by voice and string
        self.sung: list[tuple[int, float]] = []  # the bar and time of each beat that takes a word
        for measure, bar in zip(track.measures, sheet.bars, strict=True):
            self.part.measures.append(Measure())
            for number, voice in enumerate(measure.voices):
                self._voice(voice, str(number), bar)

    def _voice(self, voice: Any, name: str, bar: SheetBar) -> None:
        now, measure = 0.0, self.part.measures[-1]
        for beat in voice.beats:
            self._changes(beat.effect, now, bar)
            if beat.status.name == "empty":
                continue
            length = _quarters(beat.duration)
            if beat.duration.tuplet.enters > 6:
                self.sheet.ticks_per_quarter = FINE_RESOLUTION
            for note in beat.notes:
                measure.notes += self._notes(note, SheetNote(now, length, 0, voice=name))
            if beat.notes and name == "0":
                self.sung.append((len(self.part.measures) - 1, now))
            now += length

    def _changes(self, effect: Any, now: float, bar: SheetBar) -> None:
        if effect.chord and chord_or_none(symbol := self.decode(effect.chord.name)):
            bar.chords.setdefault(now, (symbol,))
        if change := effect.mixTableChange:
            if change.tempo and change.tempo.value > 0:
                bar.tempos[now] = (change.tempo.value,)
            if change.instrument and not self.drums:
                self.part.measures[-1].programs.append((now, change.instrument.value))

    def _notes(self, note: Any, beat: SheetNote) -> Iterator[SheetNote]:
        """What one written note sounds: nothing, itself, a grace note too, or a tremolo."""
        effect, kind, notes = note.effect, note.type.name, self.part.measures[-1].notes
        string = len(self.tuning) - note.string
        open_pitch = 0 if self.drums else self.tuning[string]
        before = self.last.pop((beat.voice, string), None)
        if kind == "rest" or (kind, self.drums) in (("dead", False), ("tie", True)):
            return
        pitch = open_pitch + note.value
        if kind == "tie" and before:
            earlier, row = before
            earlier[row] = earlier[row]._replace(tied=True)
            pitch = earlier[row].pitch
        elif effect.harmonic and not self.drums:
            natural = effect.harmonic.type == _NATURAL_HARMONIC and note.value in _HARMONICS
            pitch = open_pitch + _HARMONICS[note.value] if natural else pitch + 12
        if not 0 <= pitch <= 127:
            raise ValueError(f"a note of MIDI number {pitch}")
        velocity = min(
            max(round(note.velocity * (_GHOST_SHARE if effect.ghostNote else 1)), 1), 127
        )
        played = beat._replace(
            pitch=pitch,
            velocity=velocity,
            held=kind == "tie",
            marks=tuple(mark for name, mark in _MARKS.items() if getattr(effect, name)),
            string=None if self.drums else string,
        )
        sounds = [played]
        if effect.tremoloPicking and effect.tremoloPicking.duration.value:  # None for a wrong byte
            strokes = round(beat.length / _quarters(effect.tremoloPicking.duration))
            if 1 < strokes <= limits.TREMOLO_STROKES:
                stroke = played._replace(length=beat.length / strokes)
                sounds = [
                    stroke._replace(start=beat.start + n * stroke.length) for n in range(strokes)
                ]
        if (grace := effect.grace) and not grace.isDead and 0 <= open_pitch + grace.fret <= 127:
            sounds.insert(
                0, played._replace(length=0, pitch=open_pitch + grace.fret, grace=1, held=False)
            )
        self.last[beat.voice, string] = (notes, len(notes) + len(sounds) - 1)
        yield from sounds

    def sing(self, lines: list[Any]) -> None:
        """Put each line's syllables under the beats from its first bar on."""
        for verse, line in enumerate(lines, 1):
            text = re.sub(r"\[[^\[\]]*\]", " ", self.decode(line.lyrics))  # a comment
            beats = (beat for beat in self.sung if beat[0] >= line.startingMeasure - 1)
            for (index, time), syllable in zip(beats, _SYLLABLE.findall(text), strict=False):
                if words := syllable.strip("_").replace("+", " "):
                    self.part.measures[index].verses.setdefault(verse, []).append((time, words))
