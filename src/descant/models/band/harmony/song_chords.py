"""The chords of every bar of a song: the user's, the style's own, or drawn section by section."""

from collections.abc import Sequence
from itertools import cycle, groupby, islice, takewhile

import numpy as np

from descant.arranging.songwriting import TUNELESS
from descant.models.band.form import Section
from descant.models.band.grid import PERIOD, PHRASE, QUARTER, ChordBar
from descant.models.band.harmony.sampler import ChordRequest, ChordSampler
from descant.models.band.plan import Plan
from descant.models.band.request import Request
from descant.score import Chord, Key, parse_progression
from descant.score.modes import chord_in_mode

Bars = tuple[ChordBar, ...]
_APPROACH_DEGREES = (7, 10, 5, 1)  # from which a song can step onto its last chord
_TWO_FIVE_DEGREES = (7, 0, 9, 4)  # the dominants of I, IV, ii and vi
_SHORT_BAR_SECONDS = 1.6
_TAG = 0.7  # how often an ending that has room for one repeats the last line
_CLOSED_VERSE = 0.5  # how often a verse closes, in a style of closed cadences, before a chorus
_CLOSED_CHORUS = 0.3  # how often the last section closes, in other styles, before a short ending
_OWN_SECOND_PERIOD = 0.35  # how often a long section ends its second period anew


class SongChords:
    """Gives the sections of one song their bars, and says where those quote another section."""

    def __init__(
        self,
        request: Request,
        plan: Plan,
        sections: list[Section],
        sampler: ChordSampler,
        rng: np.random.Generator,
    ) -> None:
        self.request, self.plan, self.sections = request, plan, sections
        self.sampler, self.rng = sampler, rng
        self.tuned = [section for section in sections if section.kind not in TUNELESS]
        self.materials: dict[tuple[str, int], Bars] = {}
        self.quotes: dict[int, tuple[Section, int, int]] = {}
        """For the index of an intro or ending, the section that it quotes, from which bar, and
        for how many."""
        self.bars: list[Bars] = []
        for index, section in enumerate(sections):
            self.bars.append(self._given(index) or self._own(index, section))
        self._come_home()

    @property
    def home(self) -> Chord:
        """The tonic chord, as the user or the style's progression has it."""
        key, typed = self.plan.key, self.request.chords.chords if self.request.chords else []
        if self.plan.progression:
            typed = [chord for bar in self._progression() for _, chord in bar if chord]
        tonics = [
            c for c in typed if (c.root, c.bass) == (key.tonic, None) and c.family != "suspended"
        ]
        if self.request.chords and not tonics:
            return Chord(key.tonic, "m" * key.minor)
        return tonics[0] if tonics else self.sampler.tonic.transposed(key.tonic)

    def _given(self, index: int) -> Bars:
        """The user's chords. The list without a name runs on from section to section."""
        if not self.request.chords:
            return ()
        lists, section = self.request.chords.sections, self.sections[index]
        typed, played = lists.get(section.name.lower()), 0
        if typed is None:
            typed = lists.get("", [])
            before = reversed(self.sections[:index])
            played = sum(s.bars for s in takewhile(lambda s: s.name.lower() not in lists, before))
        bars = islice(cycle(typed), played, played + section.bars)
        return tuple(tuple(bar.placed(self.plan.meter, QUARTER)) for bar in bars)

    def _own(self, index: int, section: Section) -> Bars:
        if section.kind == "intro":
            return self._intro(index, section.bars)
        if section.kind == "ending":
            return self._ending(index, section.bars)
        if section.kind == "solo" and self.tuned:
            # Solos in a row go through the song from its start, as in jazz.
            before = reversed(self.sections[:index])
            order = sum(1 for _ in takewhile(lambda s: s.kind == "solo", before))
            chorus = [each for each in self.tuned if each.kind != "pre-chorus"] or self.tuned
            return _cycled(self._of(chorus[order % len(chorus)]), section.bars)
        if section.kind == "interlude" and self.tuned:
            return _cycled(self._of(self.tuned[0])[:PHRASE], section.bars)
        return self._of(section)

    def _of(self, section: Section) -> Bars:
        """The chords of a section that has a tune."""
        if given := self._given(self.sections.index(section)):
            return given
        if (section.material, section.bars) not in self.materials:
            self.materials[section.material, section.bars] = self._new(section)
        return self.materials[section.material, section.bars]

    def _new(self, section: Section) -> Bars:
        if self.plan.progression and section.kind != "bridge":
            whole, rest = divmod(section.bars, len(own := self._progression()))
            return own * whole + own[len(own) - rest :]  # the last line, which has the cadence
        cadence = self._cadence(section)
        same = [bars for (name, _), bars in self.materials.items() if name == section.material]
        if section.bars <= PERIOD and not same:
            return self._drawn(section.kind, section.bars, cadence)
        period = same[0][:PERIOD] if same else self._drawn(section.kind, PERIOD, cadence)
        bars = _cycled(period, section.bars)
        last = min(section.bars % PHRASE or PHRASE, section.bars)
        if section.bars % len(period) or self.rng.random() < _OWN_SECOND_PERIOD:
            closing = "leading" if cadence == "any" else cadence
            return bars[:-last] + self._drawn("bridge" if last > 1 else "verse", last, closing)
        return bars

    def _cadence(self, section: Section) -> str:
        if section.kind in ("pre-chorus", "bridge"):
            return "leading"
        closed_style = self.plan.style.song.cadence == "closed"
        is_last = section.material == self.tuned[-1].material if self.tuned else True
        after = self.sections[-1]
        if is_last and self.request.options.loop:
            return "leading"
        if is_last and after.kind != "ending":
            return "closed"
        if is_last and len(self.tuned) < 2 and section.bars <= PHRASE:
            return "leading"  # a sting, which closes in its ending
        if closed_style:
            return "closed" if is_last or self.rng.random() < _CLOSED_VERSE else "leading"
        if is_last and after.bars <= 2:
            return "closed" if self.rng.random() < _CLOSED_CHORUS else "leading"
        return "any"

    def _drawn(self, kind: str, bars: int, cadence: str) -> Bars:
        hurried = self.plan.meter.beats % 2 == 1 or self.plan.bar_seconds < _SHORT_BAR_SECONDS
        halves = self.sampler.draw(ChordRequest(kind, bars, cadence, hurried))
        if self.plan.style.song.vocabulary == "jazz":
            halves = self._with_two_fives(halves)
        return tuple(self._bar(*halves[n : n + 2]) for n in range(0, len(halves), 2))

    def _with_two_fives(self, halves: list[Chord]) -> list[Chord]:
        """`halves` with the first half of a dominant given to its ii, where it falls a fifth."""
        runs = [(chord, len(list(run))) for chord, run in groupby(halves)]
        result: list[Chord] = []
        for (chord, length), (target, _) in zip(
            runs, [*runs[1:], (self.sampler.tonic, 0)], strict=True
        ):
            root = (chord.root + 7) % 12
            two = Chord(root, "m7b5" if target.third == 3 else "m7")
            resolves = chord.quality == "7" and target.root == (chord.root + 5) % 12
            is_prepared = bool(result) and result[-1].root == root and result[-1].third == 3
            has_room = length in (2, 4) and len(result) % 2 == 0 and bool(result)
            usual = chord.root in _TWO_FIVE_DEGREES and target.family != "dominant"
            if resolves and has_room and usual and not is_prepared and self.sampler.is_allowed(two):
                result += [two] * (length // 2)
                length //= 2
            result += [chord] * length
        return result

    def _bar(self, *chords: Chord) -> ChordBar:
        """A bar of one or two `chords` whose tonic is C, in the song's key."""
        ticks = self.plan.meter.divide(2, QUARTER)
        moved = [chord.transposed(self.plan.key.tonic) for chord in dict.fromkeys(chords)]
        return tuple(zip(ticks, moved, strict=False))

    def _progression(self) -> Bars:
        assert self.plan.progression
        key = self.plan.key
        plain = key.major_or_minor
        typed = parse_progression(self.plan.progression, plain).sections[""]
        return tuple(
            tuple(
                (tick, _in_mode(chord, plain, key))
                for tick, chord in bar.placed(self.plan.meter, QUARTER)
            )
            for bar in typed
        )

    def _intro(self, index: int, bars: int) -> Bars:
        """The end of the chorus, its hook, the start of the verse, or a vamp on two bars."""
        if not self.tuned:
            return _cycled(self._drawn("verse", min(bars, PERIOD), "any"), bars)
        first = self.tuned[0]
        chorus = next((each for each in self.tuned if each.kind == "chorus"), first)
        kind = self.rng.choice(["turnaround", "turnaround", "hook", "verse", "vamp"])
        if kind == "hook" and chorus.material != first.material and PHRASE <= bars <= chorus.bars:
            self.quotes[index] = (chorus, 0, bars)
            return self._of(chorus)[:bars]
        opening = _cycled(self._of(first)[: 2 if kind == "vamp" and bars <= PHRASE else bars], bars)
        is_static = len({chord for bar in opening for _, chord in bar}) < 2
        if kind in ("turnaround", "hook") or self.plan.progression or is_static:
            return _cycled(self._of(chorus)[::-1], bars)[::-1]
        return opening

    def _ending(self, index: int, bars: int) -> Bars:
        """A last chord, after nothing, a tag, a plagal or modal cadence, or a drawn one."""
        before, last = bars - 1, self.sections[index - 1]
        home = ((0, self.home),)
        if not before:
            return (home,)
        lead_in = self.bars[-1] if index else (home,)
        final = lead_in[-1][-1][1]
        leads_home = final and (final.root - self.plan.key.tonic) % 12 in (0, *_APPROACH_DEGREES)
        if leads_home and before == 1:
            return (home, home)
        if leads_home and last in self.tuned and (tag := self._tag(lead_in, before)):
            self.quotes[index] = (last, last.bars - tag[0], tag[1])
            return (*lead_in[-tag[0] :][: tag[1]], *[home] * (bars - tag[1]))
        ends_open = leads_home and final and final.root != self.plan.key.tonic
        if self.plan.progression or (ends_open and before % PHRASE == 0):
            if last in self.tuned and not self.plan.progression and before <= last.bars:
                self.quotes[index] = (last, last.bars - before, before)
            return (*_cycled(lead_in[::-1], before)[::-1], home)  # the last line again
        stock = [pair for pair in self._stock_cadences() if None not in pair]
        if before == 2 and stock:
            chords = stock[self.rng.integers(len(stock))]
            return (*(self._bar(chord) for chord in chords if chord), home)
        drawn = self._drawn("verse", min(before, PERIOD), "leading")
        return (*_cycled(drawn[::-1], before)[::-1], home)

    def _tag(self, last: Bars, room: int) -> tuple[int, int] | None:
        """How far from its end a tag takes up the `last` section, and for how many bars.

        It is the last phrase or half of it, up to the tonic, which may then ring for two bars.
        """
        tonic = self.plan.key.tonic
        at_home = [chord is not None and chord.root == tonic for (_, chord), *_ in last[::-1]]
        if self.plan.progression and len(at_home) > 2:
            at_home[0] = at_home[0] or at_home[1]  # the turnaround
        arrived = sum(1 for _ in takewhile(bool, at_home))
        if self.plan.progression or self.rng.random() < _TAG:
            for back in (PHRASE, 2):
                if back <= len(last) and back - arrived >= 2 and back - arrived in (room, room - 1):
                    return back, back - arrived
        return None

    def _stock_cadences(self) -> list[tuple[Chord | None, Chord | None]]:
        """Two chords before the last, of those that the style has: ii V, IV V, IV iv, bVI bVII."""
        find, minor = self.sampler.find, self.plan.key.minor
        return [
            (None if minor else find(2, minor=True), find(7)),
            (find(5, minor=minor), find(7)),
            (find(5), find(5, minor=True)),
            (find(8), find(10)),
        ]

    def _come_home(self) -> None:
        """After whole rounds of given chords, the last bar is the tonic's."""
        options = self.request.options
        decided = options.bars or options.seconds or options.loop
        if self.request.round_of(self.sections[-1].name) and not decided:
            self.bars[-1] = (*self.bars[-1][:-1], ((0, self.home),))

    def turnaround(self, ticks: int) -> ChordBar:
        """Chords that lead back to the tonic in the last `ticks` of a bar, if the style has any."""
        dominant, two = self.sampler.find(7), self.sampler.find(2, minor=True)
        bar = self.plan.meter.bar_length(QUARTER)
        if not dominant:
            return ()
        if ticks < bar:
            return ((bar - ticks, dominant.transposed(self.plan.key.tonic)),)
        in_two = two and self.plan.style.song.vocabulary == "jazz" and not self.plan.key.minor
        return self._bar(two, dominant) if two and in_two else self._bar(dominant)


def _cycled(bars: Sequence[ChordBar], count: int) -> Bars:
    return tuple(islice(cycle(bars), count))


def _in_mode(chord: Chord | None, source: Key, key: Key) -> Chord | None:
    return chord and chord_in_mode(chord, source, key.mode)
