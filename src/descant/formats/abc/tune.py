"""The lines of an ABC tune."""

import re
from copy import copy

from descant.formats.abc import fields
from descant.formats.abc.settings import Settings
from descant.formats.abc.voice import SYMBOL, VoiceReader
from descant.formats.sheet import Sheet, SheetBar, sounding_key

FIELD = re.compile(r"\s*([A-Za-z+]):(?![|:])(.*)")
_MIDI = re.compile(r"MIDI[ =]+(\w+)\s*(.*)", re.IGNORECASE)
_SWING = re.compile(r"swing (0\.[2-8][0-9]*) (8|16)")  # a remark that `to_abc` writes
_COPYRIGHT = "abc-copyright"


class Tune:
    """Reads the lines of a tune into a sheet without bars, and into voices."""

    def __init__(self) -> None:
        self.sheet = Sheet(ticks_per_quarter=480)
        self.header, self.first_bar = Settings(), SheetBar()
        self.voices: dict[str, VoiceReader] = {}
        self.declared: dict[str, list[str]] = {}  # by voice, the header's lines about it
        self.current = ""
        self.in_body = False
        self.programs: dict[int, int] = {}  # by MIDI channel
        self.order = ""  # the header's P: field
        self.labels: set[str] = set()  # of the parts so far
        self.label: str | None = None  # of a part whose music has not begun
        self.shared_part: tuple[str, float] | None = None  # one that all voices start, and where
        self.entered: set[str] = set()  # the voices that have begun that part
        self.unsung: list[str] = []  # syllables for which there was no note

    @property
    def voice(self) -> VoiceReader:
        """The voice that is being written."""
        if self.current not in self.voices:
            voice = VoiceReader(self.sheet, copy(self.header), self.first_bar.copy())
            self.voices[self.current] = voice
            for line in self.declared.pop(self.current, []):
                self.read_line(line)
        return self.voices[self.current]

    def read_line(self, line: str) -> None:
        """Read a field, a directive or a line of music."""
        if found := FIELD.fullmatch(line):
            self._field(found[1], found[2].strip())
        elif self.in_body:
            voice = None
            for symbol in SYMBOL.finditer(line):
                if symbol.lastgroup == "field":
                    self._field(symbol["field"][0], symbol["field"][2:].strip())
                    voice = voice and self._begin_music(starts_line=voice is not self.voice)
                else:
                    voice = voice or self._begin_music(starts_line=True)
                    voice.read(symbol)

    def _begin_music(self, *, starts_line: bool) -> VoiceReader:
        """The current voice, with the part that was named before its music begun."""
        voice, bars = self.voice, self.voice.bars
        if starts_line:
            voice.start_line()
        if voice.track is None:
            channel = voice.settings.channel or list(self.voices).index(self.current) + 1
            voice.settings.program = self.programs.get(channel, voice.settings.program)
        label, self.label = self.label, None
        if self.shared_part and self.current not in self.entered:
            self.entered.add(self.current)
            label, start = self.shared_part
            bars.rest(start - bars.quarters, voice.settings.bar_quarters or 4)
        if label is not None:
            if self.order:  # a part may start with the pickup that ends the last one's bar
                bars.close()
            bars.bar.markers[bars.now] = (label,)
            self.labels.add(label)
        return voice

    def _field(self, tag: str, text: str) -> None:
        if tag in "cklpqtv" or (tag == "m" and "=" not in text):  # ABC has no such small fields
            tag = tag.upper()
        if tag == "V":
            self._change_voice(next(iter(text.split()), ""))
        if not self.in_body and (tag == "V" or (self.current and _MIDI.match(text))):
            self.declared.setdefault(self.current, []).append(f"{tag}:{text}")
        elif tag == "T":
            self.sheet.title = self.sheet.title or fields.unescaped(text)
        elif tag == "C" and text.lower().startswith("copyright:"):
            self.sheet.copyright = fields.unescaped(text.partition(":")[2].strip())
        elif tag == "C":
            self.sheet.authors += fields.authors(text)
        elif tag == "R":
            self.sheet.style = self.sheet.style or fields.unescaped(text[:1].upper() + text[1:])
        elif tag == "P" and self.in_body:
            self.label = fields.unescaped(text)
        elif tag == "P":
            self.order, self.sheet.form = fields.unescaped(text), fields.form(text)
        elif tag == "w" and self.in_body:
            self.unsung += self.voice.words.sing(text, self.voice.bars.measures)
        elif tag == "I" and text.startswith(_COPYRIGHT):
            self.sheet.copyright = fields.unescaped(text.removeprefix(_COPYRIGHT).strip())
        elif tag in "IKLMQUVr":
            self._setting(tag, text)

    def _change_voice(self, name: str) -> None:
        if name == "1" and "" in self.voices and name not in self.voices:
            self.voices[name] = self.voices.pop("")  # music before any V: is that of voice 1
        if self.label is not None and self.in_body:  # a P: before a V: starts a part of all voices
            self._share_part(self.label)
        self.current = name

    def _share_part(self, label: str) -> None:
        """Start a part at the same time in all voices, unless one voice has had it already."""
        if label not in self.labels:
            lengths = [voice.bars.quarters for voice in self.voices.values()]
            # Where one voice has repeat signs, a longer one may have them written out.
            repeats = [voice.bars.quarters for voice in self.voices.values() if voice.bars.repeats]
            self.shared_part = (label, max(repeats or lengths, default=0))
            self.entered, self.label = set(), None

    def _setting(self, tag: str, text: str) -> None:
        # Until a voice is named or has music, the body's fields still count for all voices.
        own = self.voices or tag == "V" or _MIDI.match(text)
        voice = self.voice if self.in_body and own else None
        settings = voice.settings if voice else self.header
        bar, now = (voice.bars.bar, voice.bars.now) if voice else (self.first_bar, 0.0)
        if tag == "M":
            if voice and now and now == settings.bar_quarters:
                voice.bars.close()
                bar = voice.bars.bar
            settings.unit = settings.quarters if self.in_body else settings.unit
            bar.meter = settings.meter = fields.meter(text)
        elif tag == "L":
            settings.unit = 4 * fields.multiple(text.replace(" ", ""))
        elif tag == "Q" and (bpm := fields.tempo(text, settings.quarters)):
            bar.tempos[now] = (bpm,)
        elif tag == "K":
            settings.read_shifts(text)
            if named := fields.key(text) or (not self.in_body and fields.key("C")):
                sharps, mode, settings.signature = named
                if not settings.drums:
                    self.sheet.mode = mode
                    bar.keys[now] = sounding_key(sharps, mode, settings.transposition)
            else:
                settings.signature = settings.signature | fields.accidentals(text)
            if not self.in_body:
                self.in_body, self.current = True, next(iter(self.declared), "")
        elif tag == "V" and voice:
            self._transposing(settings, bar, now, text.removeprefix(self.current))
            if name := re.search(r'\b(?:name|nm)=(?:"([^"]*)"|(\S+))', text):
                voice.name = fields.unescaped(name[1] or name[2] or "")
        elif tag == "U" and (found := re.fullmatch(r'(\S) *= *[!+"](.*)[!+"]', text)):
            settings.symbols = settings.symbols | {found[1]: found[2]}
        elif tag == "r" and (found := _SWING.fullmatch(text)):
            bar.swing[now] = (float(found[1]), int(found[2]))
        elif tag == "I":
            self._instruction(text, voice, bar, now)

    def _transposing(self, settings: Settings, bar: SheetBar, now: float, text: str) -> None:
        """Heed a change of transposition, which moves a key signature at the same place too."""
        before = settings.transposition
        if midi := _MIDI.fullmatch(text):
            settings.read_midi(midi[1].lower(), midi[2])
        else:
            settings.read_shifts(text)
        if now in bar.keys:
            sharps, minor = bar.keys[now]
            moved = settings.transposition - before
            bar.keys[now] = sounding_key(sharps, "minor" if minor else "major", moved)

    def _instruction(self, text: str, voice: VoiceReader | None, bar: SheetBar, now: float) -> None:
        settings = voice.settings if voice else self.header
        if found := re.fullmatch(r"MIDI[ =]+program +([0-9]{1,2}) +([0-9]{1,3})", text):
            self.programs[int(found[1])] = int(found[2]) % 128
            if voice is None or voice.track is None:
                return
        if _MIDI.fullmatch(text) or text.startswith("octave"):
            program = settings.program
            self._transposing(settings, bar, now, text)
            if voice and voice.track is not None and settings.program != program:
                voice.bars.measure.programs.append((now, settings.program))
        elif text.startswith("propagate-accidentals"):
            settings.propagation = text.split()[-1]
