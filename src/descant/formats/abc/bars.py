"""The bars of one ABC voice: barlines, repeat signs, endings and overlays."""

from descant.formats.repeats import check_length, ending_passes
from descant.formats.sheet import Measure, SheetBar

_DOUBLE_BARLINES = ("||", "|]", "[|")


class Bars:
    """The bars so far, and the place in them that is being written: `now` quarters into `index`."""

    def __init__(self, first: SheetBar) -> None:
        self.bars, self.measures = [first], [Measure()]
        self.bar, self.measure = first, self.measures[0]
        self.index, self.now = 0, 0.0
        self.layer = ""  # names the overlay that is being written
        self.overlay_start: tuple[int, float] | None = None  # where a (& stands
        self.ending: frozenset[int] = frozenset()
        self.section, self.opened = 0, False  # the bar to which :| goes back; whether |: is there
        self.repeats = False
        self.closed_quarters = 0.0  # the length of the bars before `index`
        self.times = 2  # as the opening sign has it

    @property
    def quarters(self) -> float:
        """How long the voice is so far, as written."""
        return self.closed_quarters + self.now

    def _go_to(self, index: int, now: float = 0) -> None:
        self.bar.length = max(self.bar.length, self.now)
        if index == len(self.bars):
            check_length(index)
            self.bars.append(SheetBar())
            self.measures.append(Measure())
        for bar in self.bars[self.index : index]:
            self.closed_quarters += bar.length
        for bar in self.bars[index : self.index]:
            self.closed_quarters -= bar.length
        self.index, self.now = index, now
        self.bar, self.measure = self.bars[index], self.measures[index]

    def close(self) -> None:
        """End the bar, unless nothing is in it yet."""
        if self.now:
            self.bar.ending = self.bar.ending or self.ending
            self._go_to(self.index + 1)
            if self.index == len(self.bars) - 1 and not self.bar.length and not self.overlay_start:
                self.layer = ""

    def finish(self) -> None:
        """End the voice."""
        self._move_jumps_back()
        self.close()

    def rest(self, quarters: float, bar_quarters: float) -> None:
        """Be silent for so long, in whole bars as far as they go."""
        while quarters > 1e-6:
            self.close()
            self.now = min(quarters, bar_quarters)
            quarters -= self.now
            self.close()

    def overlay(self, sign: str) -> None:
        """Go back to write other notes over the same time: a barline for each &, or to the (&."""
        if sign == "(&":
            self.overlay_start = (self.index, self.now)
        elif sign == "&)":
            self.overlay_start, self.layer = None, ""
        else:
            back = len(sign) - bool(self.now)
            self.bar.ending = self.bar.ending or self.ending
            self._go_to(*self.overlay_start or (max(self.index - back, 0), 0))
            self.layer = str(int(self.layer or 0) + 1)

    def place(self, sign: str, *, at_barline: bool) -> None:
        """Put a segno or coda sign on the barline that it stands beside, or else in its bar."""
        if at_barline and self.now:
            self.close()
        if sign == "segno":
            self.bar.segno = ""
        else:
            self.bar.coda = ""
            self.bars[self.index - (self.index > 0 and not self.now)].to_coda = ""

    def barline(self, line: str, passes: str | None) -> None:
        """Read a barline, with the numbers of the ending that it starts."""
        self._move_jumps_back()
        self.close()
        if self.layer and self.index < len(self.bars) - 1:
            return
        if line.startswith(":") and self.index:
            self._close_repeat(_colons(line, line.lstrip(":")))
        if line.endswith(":"):
            self.bar.opens, self.times = True, 1 + _colons(line, line.rstrip(":"))
        if passes and 1 in ending_passes(passes):
            self._open_section()
        # Without |:, a repeat goes back to the last double barline, unless that follows a pickup.
        double = line in _DOUBLE_BARLINES and not self.opened and self.index > self.section + 1
        closes_ending = self.ending and 1 not in self.ending and line in _DOUBLE_BARLINES
        if ":" in line or ((double or closes_ending) and not passes):
            self.section, self.opened = self.index, line.endswith(":")
        if passes or line not in ("|", "[|]"):
            self.ending = ending_passes(passes or "")

    def _close_repeat(self, colons: int) -> None:
        self.bars[self.index - 1].times = max(1 + colons, self.times)
        self.times, self.repeats = 2, True
        self._open_section()

    def _open_section(self) -> None:
        start = self.bars[self.section]
        start.opens |= not start.ending and self.section < self.index

    def _move_jumps_back(self) -> None:
        """Give the bar before what is written after its barline and over no note, such as D.C."""
        if self.index and not self.now and not self.bar.length:
            before, blank = self.bars[self.index - 1], SheetBar()
            for name in ("da_capo", "dal_segno", "to_coda", "fine", "after_jump"):
                if getattr(self.bar, name) != getattr(blank, name):
                    setattr(before, name, getattr(self.bar, name))
                    setattr(self.bar, name, getattr(blank, name))


def _colons(line: str, without: str) -> int:
    """How many repeats the colons at one end of a barline ask for. In :: half belong to each."""
    return (len(line) - len(without)) // (1 if without else 2)
