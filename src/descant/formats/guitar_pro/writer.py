"""A score as a song of PyGuitarPro."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise
from typing import Any

import guitarpro as gp

from descant.errors import DescantError, warn
from descant.formats.authors import authors_of
from descant.formats.guitar_pro.strings import VOICES, Played, fingered, on_strings
from descant.formats.notation import (
    QUARTER,
    Layout,
    PrintedBar,
    Stack,
    Staff,
    Value,
    lay_out,
    spell,
)
from descant.formats.notation.rhythm import VALUES
from descant.formats.notation.staves import TAB
from descant.score import PAN, VOLUME, Score, Track, chord_or_none
from descant.score.marks import PALM_MUTE, STRAIGHT
from descant.text import printable
from descant.theory.fretboard import Tuning

_MOST_PASSES = 8  # an ending's numbers are the bits of a byte
_MOST_BEATS = 127
_DRUM_CHANNEL = 9
_PITCHED_CHANNELS = [channel for channel in range(64) if channel % 16 != _DRUM_CHANNEL]
_EFFECTS = {
    PALM_MUTE: "palmMute", "staccato": "staccato", "staccatissimo": "staccato",
    "accent": "accentuatedNote", "marcato": "heavyAccentuatedNote",
}  # fmt: skip
_NO_COMMENTS = str.maketrans("[]", "()")  # in lyrics, square brackets hide their words
_SIXTEENTH = QUARTER // 4
_LEVELS = range(15, 128, 16)  # those of ppp to fff, which are all that the format has
_NEAREST_LEVEL = [min(_LEVELS, key=lambda level: abs(level - velocity)) for velocity in range(128)]


def song_of(score: Score, tuning: Tuning | None) -> Any:
    """The song, with repeats folded, and a track for each of the score's."""
    layout = lay_out(score, most_passes=_MOST_PASSES)
    score, text = layout.score, _Text()
    if len(score.tracks) > len(_PITCHED_CHANNELS):
        raise DescantError(
            f"Guitar Pro holds {len(_PITCHED_CHANNELS)} tracks. Choose some with --track."
        )
    authors = dict(reversed(authors_of(score)))
    song = gp.Song(
        title=text(score.title),
        music=text(authors.get("composer", "")),
        words=text(authors.get("lyricist", "")),
        copyright=text(score.copyright),
        tempoName="",
        tempo=_tempo(score.tempos.bpm[0]),
        key=gp.KeySignature((layout.bars[0].key.sharps, 0)),
        measureHeaders=[_header(layout, index, text) for index in range(len(layout.bars))],
        tracks=[],
    )
    channels = iter(_PITCHED_CHANNELS)
    singer = max(range(len(score.tracks)), key=lambda index: len(score.tracks[index].lyrics))
    for index, (track, part) in enumerate(zip(fingered(score, tuning), layout.parts, strict=True)):
        writer = _TrackWriter(layout, track, leads=not index)
        channel = _DRUM_CHANNEL if track.is_drum else next(channels)
        song.tracks.append(writer.written(song, text(part.label), channel))
        if index == singer and len(track.lyrics):
            song.lyrics = _lyrics(track, writer.sung, index + 1, text)
    if text.lost:
        warn(f'Guitar Pro 5 has Western letters only, so "?" stands for some in "{text.lost}".')
    return song


class _Text:
    """Turns words into those that Windows-1252 can spell, and keeps the first that it cannot."""

    def __init__(self) -> None:
        self.lost = ""

    def __call__(self, words: str) -> str:
        plain = printable(words).strip()
        written = "".join(map(self._letter, plain))
        if written.count("?") > plain.count("?"):
            self.lost = self.lost or plain[:40]
        return written

    @staticmethod
    def _letter(letter: str) -> str:
        unaccented = unicodedata.normalize("NFKD", letter)[0]
        data = letter.encode("cp1252", "ignore") or unaccented.encode("cp1252", "replace")
        return data.decode("cp1252")


def _tempo(bpm: float) -> int:
    return min(max(round(bpm), 1), 9999)


def _header(layout: Layout, index: int, text: _Text) -> Any:
    """A bar that is not whole, such as a pickup, gets a meter of its own."""
    bar, score = layout.bars[index], layout.score
    wholes = Fraction(bar.end - bar.start, 4 * QUARTER)
    unit = max(wholes.denominator, min(bar.counted[1], 32))
    if wholes * unit > _MOST_BEATS:
        raise DescantError(
            f"bar {bar.number} has more than the {_MOST_BEATS} beats that Guitar Pro can hold. "
            "Give the song another meter."
        )
    header = gp.MeasureHeader(
        number=index + 1,
        keySignature=gp.KeySignature((bar.key.sharps, int(bar.key.minor))),
        timeSignature=gp.TimeSignature(int(wholes * unit), gp.Duration(unit)),
        isRepeatOpen=bar.signs.opens,
        repeatAlternative=sum(1 << (turn - 1) for turn in bar.signs.ending),
        repeatClose=bar.signs.times - 1 if bar.signs.times else -1,
    )
    for _, name in score.markers.between(bar.start, bar.end)[:1]:
        header.marker = gp.Marker(text(name))
    row = score.swing.row_at(bar.start)
    if row >= 0 and score.swing.share[row] > STRAIGHT:
        header.tripletFeel = gp.TripletFeel(1 if score.swing.unit[row] == 8 else 2)
    return header


def _lyrics(track: Track, beats: list[int], number: int, text: _Text) -> Any:
    """Guitar Pro puts a syllable under each beat that sounds. An underscore holds the place."""
    verses: dict[int, dict[int, str]] = defaultdict(dict)
    for tick, verse, words in [*((t, 1, words) for t, words in track.lyrics), *track.verses]:
        plain = text(words.lstrip("/\\"))
        stem = re.sub(r"[\s-]+", "+", plain.removesuffix("-").translate(_NO_COMMENTS))
        verses[verse][tick] = stem and stem + "-" * plain.endswith("-")
    lyrics = gp.Lyrics(trackChoice=number)
    for line, verse in zip(lyrics.lines, sorted(verses), strict=False):
        syllables = (verses[verse].get(tick) or "_" for tick in beats)
        line.lyrics = "".join(s if s.endswith("-") else f"{s} " for s in syllables).rstrip("_ ")
    return lyrics


class _TrackWriter:
    """Writes a track as beats that change wherever a note starts or ends. Held strings are tied.

    The track that `leads` also has the tempos and chord names.
    """

    def __init__(self, layout: Layout, track: Track, *, leads: bool) -> None:
        self.bars, self.track = layout.bars, track
        self.tuning, self.notes = on_strings(track)
        self.marks: dict[tuple[int, int], dict[str, bool]] = defaultdict(dict)
        for tick, pitch, _, name in track.marks.named(*_EFFECTS):
            self.marks[tick, pitch][_EFFECTS[name]] = True
        changes = [(tick, "instrument", value) for tick, value in track.program_changes]
        if leads:
            score = layout.score
            tempos = [(tick, "tempo", _tempo(bpm)) for tick, bpm in score.tempos]
            changes += [row for before, row in pairwise(tempos) if row[2] != before[2]]
            changes += [(t, "chord", name) for t, name in score.chords if chord_or_none(name)]
        self.changes = sorted(changes, key=lambda row: row[0])[::-1]
        self.sung: list[int] = []  # the start of each beat of the first voice that sounds

    def written(self, song: Any, name: str, channel: int) -> Any:
        """The track of `song`."""
        track = self.track
        mix = {control: value for _, control, value in track.controls.between(0, 1)}
        frets = (note.pitch - self.tuning[note.string] for note in self.notes)
        written = gp.Track(
            song,
            number=len(song.tracks) + 1,
            name=name,
            fretCount=max(24, max(frets, default=0)),
            isPercussionTrack=track.is_drum,
            strings=[gp.GuitarString(n, pitch) for n, pitch in enumerate(self.tuning[::-1], 1)],
            port=channel // 16 + 1,
            # The file holds these two in steps of 8, and the library rounds down.
            channel=gp.MidiChannel(
                channel, channel, track.program, mix.get(VOLUME, 100) + 4, mix.get(PAN, 64) + 4
            ),
        )
        for number in range(VOICES):
            slices = self._slices([note for note in self.notes if note.voice == number], number)
            stacks = [stack for stack, _ in slices]
            sounding = {stack.start: notes for stack, notes in slices}
            bars = spell(Staff(TAB, [stacks]), self.bars) if stacks or not number else ()
            for measure, bar, voices in zip(written.measures, self.bars, bars, strict=False):
                voice = measure.voices[number]
                for value in voices[0] or (() if number else _whole_rest(bar)):
                    notes = sounding[value.stack.start] if value.stack else []
                    voice.beats.append(self._beat(voice, value, notes, first_voice=not number))
        for voice in (voice for measure in written.measures for voice in measure.voices):
            voice.beats += [gp.Beat(voice)] * voice.isEmpty  # as Guitar Pro itself saves it
        return written

    def _slices(self, notes: list[Played], voice: int) -> list[tuple[Stack, list[Played]]]:
        """Each stretch in which nothing changes, with the notes that sound in it."""
        starting: dict[int, list[Played]] = defaultdict(list)
        for note in notes:
            starting[note.start].append(note)
        edges = {*starting, *(note.end for note in notes)}
        in_tuplets = {tick // QUARTER for tick in edges if tick % (_SIXTEENTH // 4)}
        changes = {
            tick
            for tick, *_ in (() if voice else self.changes)
            if not tick % _SIXTEENTH and (tick // QUARTER not in in_tuplets or not tick % QUARTER)
        }
        slices, sounding = [], list[Played]()
        for start, end in pairwise(sorted({*edges, *changes, self.bars[-1].end})):
            held = [] if self.track.is_drum else [note for note in sounding if note.end > start]
            sounding = held + starting.get(start, [])
            if sounding or start in changes:
                slices.append((Stack(start, end, {}), sounding))
        return slices

    def _beat(self, voice: Any, value: Value, notes: list[Played], *, first_voice: bool) -> Any:
        plain, dotted = VALUES[value.written]
        tuplet = gp.Tuplet(*value.tuplet[2:]) if value.tuplet else gp.Tuplet()
        beat = gp.Beat(voice, duration=gp.Duration(4 * QUARTER // plain, dotted, tuplet))
        for note in notes:
            struck = note.start == value.start
            if struck or not self.track.is_drum:
                effect = gp.NoteEffect(
                    **self.marks.get((note.start, note.pitch), {}) if struck else {}
                )
                beat.notes.append(
                    gp.Note(
                        beat,
                        value=note.pitch - self.tuning[note.string],
                        velocity=_NEAREST_LEVEL[note.velocity],
                        string=len(self.tuning) - note.string,
                        effect=effect,
                        type=gp.NoteType.normal if struck else gp.NoteType.tie,
                    )
                )
        beat.status = gp.BeatStatus.normal if beat.notes else gp.BeatStatus.rest
        if first_voice:
            self.sung += [value.start] * bool(beat.notes)
            while self.changes and 2 * self.changes[-1][0] < value.start + value.end:
                self._change(beat.effect, *self.changes.pop()[1:])
        return beat

    def _change(self, effect: Any, kind: str, value: Any) -> None:
        if kind == "chord":
            name = _Text()(value.replace("♯", "#").replace("♭", "b"))
            effect.chord = gp.Chord(
                len(self.tuning),
                True,
                name=name,
                add=False,
                firstFret=1,
                show=False,
                newFormat=True,
            )
        else:
            effect.mixTableChange = effect.mixTableChange or gp.MixTableChange()
            setattr(effect.mixTableChange, kind, gp.MixTableItem(value))


def _whole_rest(bar: PrintedBar) -> Iterator[Value]:
    """Rests that fill `bar`."""
    start = bar.start
    while start < bar.end:
        length = max(ticks for ticks in VALUES if ticks <= min(bar.end - start, 6 * QUARTER))
        yield Value(start, start + length, None)
        start += length
