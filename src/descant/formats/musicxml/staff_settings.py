"""What MusicXML attributes say of each staff of a part: clef, transposition, tuning, % signs."""

from xml.etree.ElementTree import Element

from descant.formats.musicxml import symbols
from descant.formats.musicxml.symbols import number, words

_EVERY_STAFF = ""


class StaffSettings:
    """The settings in force. An attribute without a staff's number is for all, but a clef."""

    def __init__(self) -> None:
        self.count = 1
        self.clefs: dict[str, str] = {}
        self.transpositions: dict[str, int] = {}  # semitones from written to sounding
        self.repeated_bars: dict[str, int] = {}  # how many bars back a % sign points
        self.tuning: tuple[int, ...] = ()

    def read(self, attributes: Element) -> None:
        """Heed an `attributes` element."""
        self.count = max(self.count, round(number(attributes, "staves")))
        for clef in attributes.iterfind("clef"):
            self.clefs[clef.get("number", "1")] = words(clef, "sign").lower()
        for shift in attributes.iterfind("transpose"):
            semitones = round(number(shift, "chromatic") + 12 * number(shift, "octave-change"))
            self.transpositions = _with(self.transpositions, shift, semitones)
        for style in attributes.iterfind("measure-style"):
            for sign in style.iterfind("measure-repeat"):
                bars = 0 if sign.get("type") == "stop" else max(round(number(sign, ".")), 1)
                self.repeated_bars = _with(self.repeated_bars, style, bars)
        for details in attributes.iterfind("staff-details[staff-tuning]"):
            lines = sorted(details.iterfind("staff-tuning"), key=lambda s: int(s.get("line") or 0))
            capo = round(number(details, "capo"))
            tuning = tuple(symbols.pitch(line, "tuning-") + capo for line in lines)
            self.tuning = tuning if all(0 <= pitch <= 127 for pitch in tuning) else ()


def on_staff(table: dict[str, int], staff: str) -> int:
    """What a table of `StaffSettings` has for `staff`, or 0."""
    return table.get(staff, table.get(_EVERY_STAFF, 0))


def _with(table: dict[str, int], element: Element, value: int) -> dict[str, int]:
    staff = element.get("number")
    return table | {staff: value} if staff else {_EVERY_STAFF: value}
