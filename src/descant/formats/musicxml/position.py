"""The time in a MusicXML measure, as notes, `backup` and `forward` move it."""

from xml.etree.ElementTree import Element

from descant import limits
from descant.formats.musicxml.symbols import number, words
from descant.formats.musicxml.terms import NOTE_TYPES

_DIGITS = 6


class Position:
    """Counts quarters from the barline, with rounded tuplets at their true length.

    An exporter's own count then drifts from ours, and it may go back by either.
    """

    def __init__(self, divisions: float) -> None:
        self.divisions = divisions
        self.start_measure()

    def start_measure(self) -> None:
        """Go to the barline."""
        self.now = self.drift = 0.0
        self.drifts = {0.0: 0.0}  # by each time that has been passed

    def duration(self, element: Element) -> float:
        """The quarters that the file states for `element`."""
        length = float(element.findtext("duration") or 0) / self.divisions
        if not 0 <= length < limits.BAR_QUARTERS:
            raise ValueError(f"a length of {length:g} quarters")
        return length

    def tuplet_length(self, note: Element, stated: float) -> float:
        """The length of a note in a tuplet, if the `stated` one is that but for rounding."""
        actual = number(note, "time-modification/actual-notes")
        if actual < 1:
            return stated
        if plain := NOTE_TYPES.get(words(note, "type")):
            dotted = plain * (2 - 0.5 ** len(note.findall("dot")))
            exact = dotted * number(note, "time-modification/normal-notes") / actual
        else:
            exact = round(stated * actual * 8) / (actual * 8)
        # The last note of a tuplet may take up the rounding of all the others.
        slack = max(1 / self.divisions, min(actual / self.divisions, exact / 4))
        return exact if exact > 0 and abs(exact - stated) < slack else stated

    def advance(self, length: float, stated: float) -> None:
        """Pass a note or rest."""
        self.now += length
        self.drift += stated - length
        self.drifts[round(self.now, _DIGITS)] = self.drift

    def move(self, quarters: float) -> None:
        """Go forward or back, to a time that has been passed if either count leads to one."""
        target, counted = self.now + quarters, self.now + self.drift + quarters
        if self.drift and round(target, _DIGITS) not in self.drifts:
            near = (
                time for time, drift in self.drifts.items() if abs(time + drift - counted) < 1e-5
            )
            target = next(near, target)
        self.now = max(target, 0)
        self.drift = self.drifts.get(round(self.now, _DIGITS), 0)
