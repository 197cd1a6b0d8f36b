"""The melody of a whole song: a register and a tune for each section, and the joins between."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from descant.arranging.songwriting import TUNELESS
from descant.models.band.form import Section
from descant.models.band.grid import PERIOD, PHRASE, ChordBar
from descant.models.band.harmony.song_chords import Bars, SongChords
from descant.models.band.melody.pitch import FAR_RANGING
from descant.models.band.melody.rhythm import DENSITIES, Motion
from descant.models.band.melody.variation import with_other_syllables
from descant.models.band.melody.writer import Register, Tune, TuneRequest, TuneWriter
from descant.models.sampling import sample_weighted
from descant.score import Ints

# In semitones from the foot of the verse's register, the song's `base`. With its peak, a sung tune
# spans an octave and a fifth at most.
_REGISTERS = {
    "verse": Register(-5, 1, 9),
    "pre-chorus": Register(-4, 3, 9),
    "chorus": Register(-4, 5, 10),
    "bridge": Register(-4, 4, 10),
    "solo": Register(-4, 4, 10),
}
_PLAYED_MARGIN = 2  # what an instrument adds at each end
_BASES = np.arange(-2, 6)  # above the tonic, so that every register has a tonic to close on
_USUAL_BASE = 64  # for a range from about B3 to E5
_DENSITY_STEPS = {
    "verse": (0,),
    "pre-chorus": (-1, 0, 1),
    "chorus": (-1, 0, 0, 0, 1),
    "bridge": (-1, 0, 1),
    "solo": (1, 2),
}
_STING_DENSITY = 2  # classes above the song's
_SHORTEST_CODA = 3  # bars, up to and with the last chord's first
_FASTEST_VARIED = 180  # quarters a minute, for an extra syllable on an eighth
_SHORTEST_CLOSE = 240  # ticks, for a last note that is cut short by a pickup


class SongTunes:
    """Writes the melody over the chords of a song."""

    def __init__(self, writer: TuneWriter, chords: SongChords, density: int, *, sung: bool) -> None:
        self.writer, self.chords, self.density = writer, chords, density
        self.sections, self.bar_ticks = chords.sections, writer.rhythms.pulses.bar
        self.margin = 0 if sung else _PLAYED_MARGIN
        bases = writer.rules.key.tonic + 12 * np.arange(4, 7)[:, None] + _BASES
        distance = np.abs(bases.ravel() - _USUAL_BASE) + writer.rng.uniform(0, 2, bases.size)
        self.base = int(bases.ravel()[distance.argmin()])
        kinds = [section.kind for section in chords.tuned]
        self.peak_kind = next((k for k in ("chorus", "bridge", "verse") if k in kinds), None)
        self.periods: dict[str, list[Tune]] = {}
        self.classes: dict[str, tuple[Motion, int]] = {}

    def notes(self, *, loop: bool, solos: bool) -> Ints:
        """Rows of start, end and pitch. With `solos`, the lead plays those too."""
        sections, bars = self.sections, self.chords.bars
        starts = np.cumsum([0, *(section.bars for section in sections)]) * self.bar_ticks
        is_one_phrase = len(sections) == 2 and sections[0].bars <= PHRASE
        if is_one_phrase and sections[1].kind == "ending" and len(self._coda_bars) < _SHORTEST_CODA:
            return _joined([self._sting(bars[0] + bars[1][:1])], int(starts[-1]), loop=False)
        written = {
            index: self._section(index)
            for index, section in enumerate(sections)
            if section.kind not in TUNELESS or (solos and section.kind == "solo")
        }
        for index, (source, first_bar, count) in self.chords.quotes.items():
            quoted = max(n for n in written if sections[n] == source)
            leads_on = sections[index].kind == "ending"
            written[index] = self._quote(written[quoted], first_bar, first_bar + count, leads_on)
        for index in self._later_verses():
            written[index] = with_other_syllables(written[index], self.writer.rng)
        parts = [_moved(written[index], starts[index]) for index in sorted(written)]
        has_coda = len(self._coda_bars) >= _SHORTEST_CODA and len(sections) - 1 not in written
        if has_coda and self.chords.tuned:
            parts.append(_moved(self._coda(), starts[-2]))
        elif parts and sections[-1].bars and not loop:
            parts += self._last_note(parts, int(starts[-1]))
        return _joined(parts, int(starts[-1]), loop=loop)

    def _section(self, index: int) -> Ints:
        section, bars = self.sections[index], self.chords.bars[index]
        following = self.sections[index + 1 :][:1]
        if not following and len(bars) > PERIOD and len(bars) % PHRASE == 1:
            bars = bars[:-1]  # the bar at home after given chords has only the last note
        goes_on = any(each.material == section.material for each in following)
        plan = self.chords.plan
        song = plan.style.song
        closed_style = song.cadence == "closed" or song.scale == "blues" or bool(plan.progression)
        if section.kind == "solo":  # no solo is played twice
            section = section._replace(material=f"solo {index}")
        closes = section.kind == "chorus" or (section.kind == "verse" and closed_style)
        closes = (closes or not following) and not (goes_on and len(bars) <= PERIOD)
        cuts = _periods(len(bars), blues=self.writer.rules.scale == "blues")
        parts = []
        for first, stop in pairwise(cuts):
            is_last = stop == cuts[-1]
            request = TuneRequest(
                bars[first:stop],
                self._register(section.kind),
                *self._classes(section),
                closed=closes and is_last,
                hook=section.kind == "chorus",
                answers=first > 0 and stop - first == PERIOD,
                peak=section.kind == self.peak_kind
                and is_last
                and self.writer.rules.scale != "blues",
            )
            parts.append(_moved(_rows(self._period(section, request)), first * self.bar_ticks))
        return _joined(parts, None, loop=False)

    def _period(self, section: Section, request: TuneRequest) -> Tune:
        """The tune that the section has over such chords, varied if need be, or a new one."""
        known = self.periods.setdefault(section.material, [])
        if same := next((tune for tune in known if tune.request == request), None):
            return same
        alike = [tune for tune in known if _open_alike(tune.request.chords, request.chords)]
        if section.name == "climax" and not known:  # a cue has room for one motif
            alike = self.periods.get("theme", [])[:1]
        tune = (
            self.writer.vary(alike[-1 if request.answers else 0], request)
            if alike
            else self.writer.write(request)
        )
        known.append(tune)
        return tune

    def _sting(self, bars: Bars) -> Ints:
        motion = self._motion(_STING_DENSITY * (len(bars) <= 3))
        request = TuneRequest(
            bars, self._register("chorus"), motion, self._character(), closed=True, runs_on=True
        )
        rules = self.writer.rules
        plain = replace(rules, chromatic=rules.chromatic and rules.scale == "blues")
        return _rows(replace(self.writer, rules=plain).write(request))

    @property
    def _coda_bars(self) -> Bars:
        """The bars of the ending, if any, without one in which the last chord only rings on."""
        bars = self.chords.bars[-1] if self.sections[-1].kind == "ending" else ()
        return bars[:-1] if len(bars) > 1 and bars[-1] == bars[-2] else bars

    def _coda(self) -> Ints:
        """The ending's tune: the last section's opening over the ending's chords, led home."""
        opening = self.periods[self.chords.tuned[-1].material][0]
        request = replace(opening.request, chords=self._coda_bars, closed=True, peak=False)
        notes = _rows(self.writer.vary(opening, request))
        notes[-1, 1] = self.sections[-1].bars * self.bar_ticks
        return notes

    def _later_verses(self) -> list[int]:
        """The verses of a sung tune that return after other music, and so have other words."""
        plan = self.chords.plan
        if not plan.style.song.sung or plan.tempo > _FASTEST_VARIED or self.chords.request.avoid:
            return []
        verses = [index for index, section in enumerate(self.sections) if section.kind == "verse"]
        in_a_row = 1 if plan.progression else 2  # that have one tune, note for note
        return [index for index in verses if index >= verses[0] + in_a_row]

    def _register(self, kind: str) -> Register:
        low, centre, high = _REGISTERS[kind]
        if kind == self.peak_kind == "verse":
            centre, high = centre + 1, high + 1
        return Register(
            self.base + low - self.margin, self.base + centre, self.base + high + self.margin
        )

    def _classes(self, section: Section) -> tuple[Motion, int]:
        """The motion and the character of the section's tune."""
        if section.material not in self.classes:
            step = self.writer.rng.choice(_DENSITY_STEPS[section.kind])
            self.classes[section.material] = self._motion(step), self._character(section.kind)
        return self.classes[section.material]

    def _motion(self, step: int) -> Motion:
        """A motion that is `step` classes denser than the song's."""
        density = int(np.clip(self.density + step, 0, len(DENSITIES) - 1))
        counted = self.writer.counts.motions[int(self.writer.rhythms.pulses.dotted[0]), density]
        return Motion(density, sample_weighted(counted + 1, self.writer.rng))

    def _character(self, kind: str = "chorus") -> int:
        weights = self.writer.counts.characters + 1e-9
        return sample_weighted(weights * (FAR_RANGING if kind == "solo" else 1), self.writer.rng)

    def _quote(self, notes: Ints, first_bar: int, last_bar: int, leads_on: bool) -> Ints:
        """The `notes` of some bars, from tick 0; unless it `leads_on`, without a last pickup."""
        low, high = first_bar * self.bar_ticks, last_bar * self.bar_ticks
        early = self.bar_ticks // 8  # for an anticipated downbeat
        quoted = notes[
            (notes[:, 0] >= low - early) & (notes[:, 0] < high - early * (1 if leads_on else 3))
        ]
        return np.column_stack(
            [quoted[:, 0] - low, np.minimum(quoted[:, 1], high) - low, quoted[:, 2]]
        )

    def _last_note(self, parts: list[Ints], end: int) -> list[Ints]:
        """The tonic, or else a tone of the last chord, with the last chord, if the tune is over."""
        bars = [bar for section in self.chords.bars for bar in section]
        rings_on = (
            self.sections[-1].kind == "ending"
            and self.sections[-1].bars >= 2
            and bars[-1] == bars[-2]
        )
        start = end - self.bar_ticks * (1 + rings_on) + bars[-1][-1][0]
        notes, chord, tonic = np.concatenate(parts), bars[-1][-1][1], self.writer.rules.key.tonic
        over = self.sections[-1].kind == "ending" or self.sections[-1].bars % PHRASE == 1
        if not chord or not len(notes) or notes[-1, 0] >= start or not over:
            return []
        low, _, high = self._register("chorus")
        low = min(low, int(notes[:, 2].min()))  # a low verse need not leap up to its last note
        tones = (tonic,) if tonic in chord.pitch_classes[:3] else chord.pitch_classes[:3]
        pitches = [pitch for pitch in range(low, high + 1) if pitch % 12 in tones]
        return [np.array([[start, end, min(pitches, key=lambda pitch: abs(pitch - notes[-1, 2]))]])]


def _periods(bars: int, *, blues: bool) -> list[int]:
    """The bars at which a section's periods start, and its end. A short rest joins the last."""
    size = 12 if blues and bars % 12 == 0 else PERIOD
    return [*range(0, max(bars - PHRASE + 1, 1), size), bars]


def _open_alike(one: tuple[ChordBar, ...], other: tuple[ChordBar, ...]) -> bool:
    return one[:2] == other[:2] and len(one) > 2


def _rows(tune: Tune) -> Ints:
    return np.column_stack([tune.phrasing.start, tune.phrasing.end, tune.pitch])


def _moved(notes: Ints, ticks: int) -> Ints:
    return np.asarray(notes + np.array([ticks, ticks, 0]))


def _joined(parts: list[Ints], end: int | None, *, loop: bool) -> Ints:
    """`parts` as one line, in which a pickup cuts the note before it short, or is left out.

    With an `end` the line is a whole song's. Its opening pickup moves to the end of a loop.
    """
    parts = [part for part in parts if len(part)]
    if not parts:
        return np.zeros((0, 3), np.int64)
    if end is not None:
        first = parts[0]
        early = first[:, 0] < 0
        anticipates = early & (first[:, 1] > 0)
        parts[0] = np.maximum(first[~early | anticipates], 0)
        if loop:
            parts.append(_moved(first[early & ~anticipates], end))
    line = parts[0]
    for part in parts[1:]:
        part = part[part[:, 0] >= line[-1, 0] + _SHORTEST_CLOSE] if len(line) else part
        line = np.concatenate([line, part])
    line[:-1, 1] = np.minimum(line[:-1, 1], line[1:, 0])
    return line
