"""The lines of an ABC tune."""

import re
from copy import copy

from descant.formats.abc import fields
from descant.formats.abc.fields import Settings
from descant.formats.abc.voice import SYMBOL, Voice
from descant.formats.sheet import Sheet, sounding_key

FIELD = re.compile(r"\s*([A-Za-z+]):(?![|:])(.*)")


class Tune:
    """Reads the lines of a tune into a sheet."""

    def __init__(self) -> None:
        self.sheet = Sheet(ticks_per_quarter=480)
        self.header = Settings()
        self.voices: dict[str, Voice] = {}
        self.declared: dict[str, list[str]] = {}  # by voice, the header's lines about it
        self.current = ""
        self.in_body = False
        self.unsung: list[str] = []  # syllables for which there was no note

    @property
    def voice(self) -> Voice:
        """The voice that is being written."""
        if self.current not in self.voices:
            self.voices[self.current] = Voice(self.sheet, copy(self.header))
            for line in self.declared.pop(self.current, []):
                self.read_line(line)
        return self.voices[self.current]

    def read_line(self, line: str) -> None:
        """Read a field, a directive or a line of music."""
        if found := FIELD.fullmatch(line):
            self._field(found[1], found[2].strip())
        elif self.in_body:
            fresh = True
            for symbol in SYMBOL.finditer(line):
                if symbol["field"]:
                    self._field(symbol["field"][0], symbol["field"][2:].strip())
                else:
                    self.voice.read(symbol, starts_line=fresh)
                    fresh = False

    def _field(self, tag: str, text: str) -> None:
        if tag in "cklpqtv" or (tag == "m" and "=" not in text):  # ABC has no such small fields
            tag = tag.upper()
        about_voice = tag == "V" or (self.current and text.startswith("MIDI"))
        if tag == "V":
            self.current = next(iter(text.split()), "")
        if about_voice and not self.in_body:
            self.declared.setdefault(self.current, []).append(f"{tag}:{text}")
        elif tag == "T":
            self.sheet.title = self.sheet.title or fields.unescaped(text)
        elif tag == "C":
            self.sheet.authors.append(("composer", fields.unescaped(text)))
        elif tag == "w" and self.in_body:
            self.unsung += self.voice.sing(fields.unescaped(text))
        elif tag in "IKLMPQV":
            self._setting(tag, text)

    def _setting(self, tag: str, text: str) -> None:
        settings = self.voice.settings if self.in_body else self.header
        bar, now = (self.voice.bar, self.voice.now) if self.in_body else (self.sheet.bar(0), 0.0)
        if tag == "M":
            settings.unit = settings.quarters if self.in_body else settings.unit
            bar.meter = settings.meter = fields.meter(text)
        elif tag == "L":
            settings.unit = 4 * fields.multiple(text.replace(" ", ""))
        elif tag == "Q" and (bpm := fields.tempo(text, settings)):
            bar.tempos[now] = (bpm,)
        elif tag == "P" and self.in_body:
            bar.markers[now] = (text,)
        elif tag == "P":
            self.sheet.form = fields.form(text)
        elif tag == "K":
            settings.read_shifts(text)
            if named := fields.key(text) or (not self.in_body and fields.key("C")):
                sharps, self.sheet.mode, settings.signature = named
                bar.keys[now] = sounding_key(
                    sharps, self.sheet.mode, settings.shifts.get("transpose", 0)
                )
            if not self.in_body:
                self.in_body, self.current = True, next(iter(self.declared), "")
        elif tag == "V":
            settings.read_shifts(text.removeprefix(self.current))
            if name := re.search(r'\b(?:name|nm)=(?:"([^"]*)"|(\S+))', text):
                part = self.voice.part
                part.track = part.track.replace(name=fields.unescaped(name[1] or name[2] or ""))
        elif found := re.fullmatch(r"MIDI[ =]+(program|transpose|channel)\b.*?(-?[0-9]+)", text):
            if found[1] == "program":
                settings.program = int(found[2]) % 128
                if self.in_body and self.voice.index:
                    self.voice.part.measures[-1].programs.append((now, settings.program))
            elif found[1] == "channel":
                settings.drums = found[2] == "10"
            else:
                settings.shifts = settings.shifts | {"midi": int(found[2])}
        elif text.startswith("propagate-accidentals"):
            settings.propagation = text.split()[-1]
