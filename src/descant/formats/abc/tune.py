"""The lines of an ABC tune."""

import re
from copy import copy

from descant.formats.abc.fields import (
    Settings,
    form,
    multiple,
    signature,
    tempo,
    token,
)
from descant.formats.abc.voice import SYMBOL, Voice
from descant.formats.sheet import Sheet

_FIELD = re.compile(r"\s*([A-Za-z+]):(?![|:])(.*)")


class Tune:
    """Reads the lines of a tune into a sheet."""

    def __init__(self) -> None:
        self.sheet = Sheet(ticks_per_quarter=480)
        self.header = Settings()
        self.voices: dict[str, Voice] = {}
        self.declared: dict[str, list[str]] = {}  # by voice, the header's lines about it
        self.current = ""
        self.in_body = False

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
        line = re.sub(r"(?<!\\)%.*", "", re.sub(r"^\s*%%", "I:", line))
        if found := _FIELD.fullmatch(line):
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
        about_voice = tag == "V" or (self.current and text.startswith("MIDI"))
        if tag == "V":
            self.current = next(iter(text.split()), "")
        if about_voice and not self.in_body:
            self.declared.setdefault(self.current, []).append(f"{tag}:{text}")
        elif tag == "T":
            self.sheet.title = self.sheet.title or text
        elif tag == "C":
            self.sheet.authors.append(("composer", text))
        elif tag == "w" and self.in_body:
            self.voice.sing(text)
        elif tag in "IKLMPQV":
            self._setting(tag, text)

    def _setting(self, tag: str, text: str) -> None:
        settings = self.voice.settings if self.in_body else self.header
        bar, now = (self.voice.bar, self.voice.now) if self.in_body else (self.sheet.bar(0), 0.0)
        parsed = token("ABCMetadata", f"{tag}:{text}")
        if tag == "M":
            settings.unit = settings.quarters if self.in_body else settings.unit
            added = re.sub(r"\(?([0-9+]+)\)?", lambda m: str(sum(map(int, m[1].split("+")))), text)
            meter = token("ABCMetadata", f"M:{added or 'none'}").getTimeSignatureParameters()
            if meter and not (0 < meter[0] <= 999 and 0 < meter[1] <= 128):
                raise ValueError(f"a meter of {text}")
            bar.meter = settings.meter = meter and meter[:2]
        elif tag == "L":
            settings.unit = 4 * multiple(text.replace(" ", ""))
        elif tag == "Q" and (bpm := tempo(text, settings)):
            bar.tempos[now] = (bpm,)
        elif tag == "P" and self.in_body:
            bar.markers[now] = (text,)
        elif tag == "P":
            self.sheet.form = form(text)
        elif tag == "K":
            settings.read_shifts(text)
            if not self.in_body or re.match(r"(?!bass|alto|clef)[A-Ha-g]|none", text):
                named = token("ABCMetadata", "K:C") if re.match("bass|alto|clef", text) else parsed
                sharps, mode = named.getKeySignatureParameters()
                settings.signature = signature(0 if " exp" in text else sharps, text)
                sounding = sharps + 7 * settings.shifts.get("transpose", 0)
                sounding = sounding if abs(sounding) <= 7 else (sounding + 5) % 12 - 5
                bar.keys[now] = (sounding, mode in ("minor", "aeolian"))
                self.sheet.mode = mode or ""
            if not self.in_body:
                self.in_body, self.current = True, next(iter(self.declared), "")
        elif tag == "V":
            settings.read_shifts(text)
            if name := re.search(r'\b(?:name|nm)=(?:"([^"]*)"|(\S+))', text):
                self.voice.part.track = self.voice.part.track.replace(name=name[1] or name[2] or "")
        elif found := re.fullmatch(r"MIDI[ =]+(program|transpose|channel)\b.*?(-?[0-9]+)", text):
            if found[1] == "program":
                settings.program = int(found[2]) % 128
            elif found[1] == "channel":
                settings.drums = found[2] == "10"
            else:
                settings.shifts = settings.shifts | {"midi": int(found[2])}
        elif text.startswith("propagate-accidentals"):
            settings.propagation = text.split()[-1]
